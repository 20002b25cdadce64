from unittest.mock import Mock

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voice_assistant.briefing import Outline, brief, prepare
from voice_assistant.briefing.clauses import seconds, shortened
from voice_assistant.speaking.sentences import MAX_LENGTH
from voice_assistant.speaking.speakable import speakable
from voice_assistant.text.words import words

OUTCOME = "I added the invoice export."
WORK = """
## Changes

- The exporter lives in its own module and reads one page at a time.
- Each row has a date, a customer and an amount.
- The button is next to the filter, and uses the same style as the others.
- I updated the imports and documented the new option in the guide.
- The file is named after the month, and the columns are sorted by name.

"""


def report(rest):
    return f"{OUTCOME}\n{WORK}{rest}"


def said(rest, embedder):
    return " ".join(brief(report(rest), "result", embedder=embedder).sentences)


def test_a_short_report_stays_whole(embedder):
    made = brief("I renamed the module. All 12 tests pass.", "result", embedder=embedder)
    assert (made.sentences, made.whole) == (["I renamed the module.", "All 12 tests pass."], True)


def test_routine_work_leaves_the_outcome_alone(embedder):
    made = brief(
        "Done! " + report("All 40 tests pass, with no errors."), "result", "", "en", embedder
    )
    assert (made.sentences, made.whole) == ([OUTCOME], False)


@pytest.mark.parametrize(
    "problem",
    [
        "The currency test still fails.",
        "I haven't tried it with large accounts.",
        "Older spreadsheets will stop working.",
    ],
)
def test_a_problem_is_said_and_the_question_comes_last(embedder, problem):
    made = brief(report(f"Should I merge it?\n\n{problem}"), "result", embedder=embedder)
    assert made.sentences == [OUTCOME, problem, "Should I merge it?"]


def test_a_pronoun_keeps_what_it_points_at(embedder):
    pair = "I ran the older importer. It still fails."
    assert said(pair, embedder) == f"{OUTCOME} {pair}"


def test_a_heading_makes_problems_of_plain_words(embedder):
    heard = said("## Still to do\n\n- Credit notes\n- The French layout", embedder)
    assert heard.endswith("Still to do. Credit notes. The French layout.")


@pytest.mark.parametrize(
    "marked",
    [
        "- ✅ Apples\n- ❌ Pears",
        "✅ Apples\n❌ Pears",
        "- [x] Apples\n- [ ] Pears",
        "| Suite | State |\n|-|-|\n| Apples | ✓ |\n| Pears | ✗ |",
    ],
)
def test_marks_decide_without_words(embedder, marked):
    heard = said(marked, embedder)
    assert "Pears" in heard
    assert "Apples" not in heard


def test_time_never_drops_a_failure_or_the_question(embedder):
    failures = [f"The {name} check failed on the second attempt." for name in "ABCDEFGHIJ"]
    text = report("".join(f"- {line}\n" for line in failures) + "\nShall I go on?")
    sentences = brief(text, "result", embedder=embedder).sentences
    assert sentences == [OUTCOME, *failures, "Shall I go on?"]
    assert seconds(sentences) > 25


def test_more_problems_than_anyone_can_hear_are_announced():
    text = report("".join(f"- ❌ case {n}\n" for n in range(500)) + "\nShall I go on?")
    sentences = brief(text, "result").sentences
    assert sentences[-2:] == ["It names more problems than these.", "Shall I go on?"]
    assert seconds(sentences) < 65


def test_a_huge_report_is_sifted_before_the_model_reads_it(minilm, monkeypatch):
    prepare(minilm)
    read = Mock(wraps=minilm.similarities)
    monkeypatch.setattr(minilm, "similarities", read)
    assert "login test" in said(f"{WORK * 150}The login test still fails.\n{WORK * 150}", minilm)
    assert read.call_count < 400


def test_an_explanation_is_as_long_as_was_asked(embedder):
    text = "The cache is a table in memory. " + " ".join(
        f"Entry {n} holds a name, a size and a timestamp." for n in range(30)
    )
    short, usual, long = (
        brief(text, "result", request, embedder=embedder)
        for request in (
            "Briefly, what does the cache do?",
            "Explain how the store works",
            "Walk me through the store in detail",
        )
    )
    assert short.sentences[0] == usual.sentences[0] == "The cache is a table in memory."
    assert seconds(short.sentences) < 15 < seconds(usual.sentences) <= 60
    assert (long.sentences, long.whole) == (speakable(text), True)


def test_thoughts_code_and_comments_are_not_the_report(embedder):
    text = "<think>\nThe build failed.\n\nShould I stop?\n</think>\n" + report(
        "<!-- Did the tests fail? -->\n\n```\nThe build failed.\n```"
    )
    assert brief(text, "result", embedder=embedder).sentences == [OUTCOME]


def test_a_wrapped_line_is_one_sentence():
    wrapped = "I have not tried the export against the accounts that are kept in\nOracle."
    assert wrapped.replace("\n", " ") in brief(report(wrapped), "result").sentences


def test_a_wrapped_link_is_one_link():
    assert brief(
        "I set up [Nightly\nBuilds](https://example.org).\n" + WORK, "result"
    ).sentences == ["I set up Nightly Builds."]


def test_chinese(embedder):
    text = (
        "我已经添加了导出功能。"
        + "配置放在单独的模块里。" * 12
        + "\n\n有三个测试失败。要我继续吗？"
    )
    sentences = brief(text, "result", "", "zh", embedder).sentences
    assert sentences == ["我已经添加了导出功能。", "有三个测试失败。", "要我继续吗？"]


@pytest.mark.parametrize(
    ("sentence", "left"),
    [
        ("I moved the parser out, which makes it shorter.", "I moved the parser out."),
        ("I moved the parser (about 200 lines) out.", "I moved the parser out."),
        ("This change only limits the effects of (a).", None),
        ("I looked into the leak, and I fixed half of it.", None),
        ("The tests all pass now, but only on Linux.", None),
        ("The tests all pass now (except on Linux).", None),
        ("The tests all pass now (not on Linux).", None),
        ("It is safe to deploy, as long as the queue is empty.", None),
        ("It is safe to deploy; nobody is signed in, unless I missed them.", None),
        ("If you deploy it today, and the queue is full it stops.", None),
        ("The old export script, which I kept, is slow.", None),
        ("I changed the parser, the lexer, and the printer.", None),
    ],
)
def test_a_sentence_is_cut_only_where_it_stays_true(sentence, left):
    assert shortened(sentence, lambda _: False, lambda _: True) == (left or sentence)


def test_a_clause_with_a_problem_is_not_cut(embedder):
    text = "I added the invoice export, and the build is still broken.\n" + WORK
    assert "still broken" in brief(text, "result", embedder=embedder).sentences[0]


PIECES = [
    *("\n", "\n\n", "- ", "1. ", "  ", "# ", "> ", "```", "`", "**", "|", "|-|-|\n", "| a | b |\n"),
    *("Which one? ", "It failed. ", "Option A: ", "B) ", "Options:", "(", ")", ", and ", "word "),
    *("[ ] ", "？", "\0", "\r", "or ", "Let me know which you prefer. ", "long " * 60, WORK),
]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=30).map("".join))
def test_any_markdown_gives_only_its_own_words(text):
    outline = Outline(text)
    own = set(words(" ".join(s for section in outline.sections for s in section)))
    own |= set(words(" ".join(speakable(text))))
    for sentences in (
        brief(text, "result").sentences,
        outline.question(),
        outline.options(),
        outline.failures(None),
        outline.table(),
        outline.step(1),
        outline.answer("Why did it fail?", None),
    ):
        assert all(0 < len(sentence) <= MAX_LENGTH for sentence in sentences)
        assert set(words(" ".join(sentences))) <= own
