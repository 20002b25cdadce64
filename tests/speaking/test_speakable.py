import subprocess
import sys
from itertools import pairwise

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from voice_assistant.speaking import speakable as module
from voice_assistant.speaking.sentences import MAX_LENGTH
from voice_assistant.speaking.speakable import SentenceStream, speakable
from voice_assistant.speaking.thoughts import ThoughtFilter

CODE, TABLE = "The written version has a code block.", "The written version has a table."

UNCHANGED = [
    "2 * 3 = 6",
    "2*3*4 is 24 and 2 ** 8 is 256.",
    "Edit __init__.py, __main__ and pkg/_private.py.",
    "Call _helper from my_long_name in __post_init__.",
    "If a < b and c > d, List<int> -> Map<K, V>.",
    "tests/test_auth.py::test_expiry failed in 0.42s.",
    "Match *.py and src/**/*.ts in ~/code or C:\\Users\\me.",
    "Python 3.11.4 and v2.0 took 1,234.5 ms, e.g. in main.py.",
    "Dr. J. Smith of the U.S. Army met Mrs. Lee at 5 p.m. on Jan. 3.",
    "See No. 5, fig. 2, etc. for more.",
    'He asked "why?" and left... then came back.',
    "It read 12345678901234567890 rows of 1500000 with ed25519.",
    "TestOAuth2Base64Encoding and test_sha256_of_utf8_input failed.",
    "Run git add . first.",
    "Use grid[0][1] and [[x]] in C# for #12.",
    "-5 degrees",
    ">= 3 is needed.",
]

CASES = [
    ("One. Two! Three? four.", ["One.", "Two!", "Three?", "four."]),
    ("It took 5 ms. 3 failed. No. Try it.", ["It took 5 ms.", "3 failed.", "No.", "Try it."]),
    ("Cats, dogs, etc. Then plan B. It works.", ["Cats, dogs, etc.", "Then plan B.", "It works."]),
    ('She said "go." We went.', ['She said "go."', "We went."]),
    ("## Result\n- **3** tests fixed in `my_module`", ["Result.", "3 tests fixed in my_module."]),
    ("**Done. All pass.** _Really_, ~~no~~ __yes__.", ["Done.", "All pass.", "Really, yes."]),
    ("**/etc/x**, **src/** and **2**(ok) ✅, too", ["/etc/x, src/ and 2(ok) passed, too"]),
    ("_see this one_ and ***that***", ["see this one and that"]),
    ("Run `a. b` and `*args`. Next.", ["Run a. b and *args.", "Next."]),
    ("A stray ` tick. And [ more. End.", ["A stray tick.", "And [ more.", "End."]),
    ("\\*kept\\* &amp; <b>bold</b><br>text", ["*kept* & bold text"]),
    ("See [the docs. Now](http://a.b/c) ![a cat](c.png).", ["See the docs. Now a cat."]),
    ("At https://a.b/c_d?e=1. Or <http://x.y>, `www.z.org`.", ["At a link.", "Or a link, a link."]),
    (
        "Committed 72a3277cd7abc for job 550e8400-e29b-41d4-a716-446655440000.",
        ["Committed a hash for job an ID."],
    ),
    ("Sent `req_011CSHoEeqs5C35K2UUqR7Fy`.", ["Sent an ID."]),
    ("Try:\n```py\nx = 1. y\n\n~~~\n```\nDone.", ["Try:", CODE, "Done."]),
    ("- Run\n  ````\n  ```\n  ````\n- Stop", ["Run.", CODE, "Stop."]),
    ("Open\n```\nnever closed", ["Open.", CODE]),
    ("Look:\n\n    x = 1\n\n    y = 2\nDone.", ["Look:", CODE, "Done."]),
    ("1. First\n\n    More of it.\n2) Second", ["1: First.", "More of it.", "2: Second."]),
    ("- [x] build\n- [ ] deploy", ["Done: build.", "Not done: deploy."]),
    ("> Quoted\n\n---\nTitle\n===\n* * *", ["Quoted.", "Title."]),
    ("A line that is\nwrapped by the\nEditor.", ["A line that is wrapped by the Editor."]),
    ("test_a failed\r\ntest_b failed.", ["test_a failed.", "test_b failed."]),
    ("| File | Failed |\n|---|--:|\n| `a.py` | 2 |\nEnd.", ["File: a.py, Failed: 2.", "End."]),
    ("File | Failed\n--- | ---\na.py | 2", ["File: a.py, Failed: 2."]),
    ("| a | b |\n|-|-|\n" + "| 1 | 2 |\n" * 5 + "\nEnd.", [TABLE, "End."]),
    ("\x1b[1;31m2 failed\x1b[0m\x00 🎉👩‍💻. \x1b]0;title\x07Ok&#27;", ["2 failed.", "Ok"]),
    ("==== 3 passed in 0.1s ====", ["3 passed in 0.1s"]),
    ("... !!! ✅\n\n**\n-\n", []),
    ("测试通过了。还有两个警告！要修吗？", ["测试通过了。", "还有两个警告！", "要修吗？"]),
    ("他说：“好。”版本**3.1**好吗？！好", ["他说：“好。”", "版本3.1好吗？", "好"]),
]


def streamed(chunks):
    stream = SentenceStream()
    return [sentence for chunk in chunks for sentence in stream.feed(chunk)] + stream.finish()


@pytest.mark.parametrize(("text", "sentences"), [*CASES, *((text, [text]) for text in UNCHANGED)])
def test_text_becomes_sentences_whole_or_by_the_character(text, sentences):
    assert speakable(text) == sentences
    assert streamed(text) == sentences


def test_mentions_are_in_the_language():
    assert speakable("见https://a.b/c。\n```\nx\n```", "zh") == [
        "见一个链接。",
        "原文里有一段代码。",
    ]


@pytest.mark.parametrize(
    ("start", "sentence"),
    [
        ("It works. ", "It works."),
        ("测试通过了。", "测试通过了。"),
        ("- **It works.** ", "It works."),
        ("# Result\n", "Result."),
        ("```py\n", CODE),
    ],
)
def test_a_sentence_is_given_as_soon_as_it_is_certain(start, sentence):
    assert SentenceStream().feed(start) == [sentence]


def test_an_endless_sentence_is_cut_at_pauses_while_it_streams():
    text = "and then we did one more thing, " * 100
    stream = SentenceStream()
    early = stream.feed(text)
    assert len(early) > 10
    assert all(part.endswith("thing,") and len(part) <= MAX_LENGTH for part in early)
    assert " ".join(early + stream.finish()) == text.strip()


def test_endless_chinese_is_cut_shorter():
    parts = speakable("然后继续" * 300)
    assert "".join(parts) == "然后继续" * 300
    assert max(map(len, parts)) == MAX_LENGTH // 3


@pytest.mark.parametrize("unit", ["x", "[", "`a", "*a ", "[a](", "| a ", "1", "> ", "\x1b]"])
def test_no_input_makes_the_parsed_pieces_grow(unit, monkeypatch):
    sizes, plain = [0], module.plain
    monkeypatch.setattr(module, "plain", lambda t, lang: sizes.append(len(t)) or plain(t, lang))
    text = unit * 10_000
    assert all(len(sentence) <= MAX_LENGTH for sentence in speakable(text))
    assert max(sizes) <= 4000
    assert sum(sizes) <= len(text) + 1


FRAGMENTS = [
    *"\n\n\n\r\t  .!?。”“*_`[]()|#>-<\\&\x1b\x07中🎉",
    *("```", "~~~", "**", "    ", "1. ", "- ", "|---|", "\x1b[", "\x1b]", "31m", "e.g.", "etc. "),
    *("J. ", "The", "word", "3.14", "http://a.b", "](", "72a3277cd", "&#27;", "long, " * 50),
    *(
        "~~",
        "✅",
        "❌",
        "☑",
        "☒",
        "\n<think>Hm. </think>",
        "<think>",
        "<thi",
        "a/b/c/d.py",
        "| a | b |\n",
    ),
]
markdown = st.lists(st.sampled_from(FRAGMENTS) | st.text(max_size=3), max_size=60).map("".join)


@settings(max_examples=400, derandomize=True, deadline=None, database=None)
@given(markdown, st.lists(st.integers(0, 300)))
def test_chunking_never_matters_and_every_sentence_can_be_said(text, cuts):
    _, has_a_lone_closing_tag = ThoughtFilter().feed(text)
    assume(not has_a_lone_closing_tag)  # A stream cannot take back what it has given.
    sentences = speakable(text)
    assert streamed(text) == sentences
    assert streamed(text[a:b] for a, b in pairwise([0, *sorted(cuts), None])) == sentences
    for sentence in sentences:
        assert any(map(str.isalnum, sentence))
        assert len(sentence) <= MAX_LENGTH
        assert sentence == sentence.strip()
        assert not set(sentence) & set("\n\r\t\x1b\x07🎉")


def test_importing_loads_no_audio_library():
    code = "import sys, voice_assistant.speaking.speakable; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "av", "piper", "edge_tts"} & set(loaded)
