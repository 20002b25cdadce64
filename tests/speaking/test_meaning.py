"""What a reader takes from marks, tables and struck text must reach a listener too."""

import pytest

from voice_assistant.speaking.plain import as_code
from voice_assistant.speaking.speakable import SentenceStream, speakable
from voice_assistant.speaking.thoughts import without_thoughts

TABLE = "The written version has a table."
DEEP = "services/billing/src/main/java/com/acme/export"


def table(*values, heading="Status"):
    rows = "".join(f"| s{n} | {value} |\n" for n, value in enumerate(values))
    return f"| Suite | {heading} |\n|---|---|\n{rows}"


def streamed(chunks):
    stream = SentenceStream()
    return [sentence for chunk in chunks for sentence in stream.feed(chunk)] + stream.finish()


MARKS = [
    ("- ✅ Unit tests\n- ❌ Login tests", "Passed: Unit tests. | Failed: Login tests."),
    ("✓ lint\n✗ types\n⚠️ docs", "Passed: lint. | Failed: types. | Warning: docs."),
    ("☒ build\n☐ deploy", "Done: build. | Not done: deploy."),
    ("☑ build\n☒ deploy", "Done: build. | Not done: deploy."),
    ("Lint ✔️, tests **✘**.", "Lint passed, tests failed."),
    ("Lint ✅ tests ❌", "Lint passed, tests failed"),
    ("CI: ✅ lint ❌ tests", "CI: passed: lint, failed: tests"),
    ("Login: ❌", "Login: failed"),
    ("❌ Failed to build. 2 failed ❌❌", "Failed to build. | 2 failed."),
    ("❌ 3 passed of 5.", "Failed: 3 passed of 5."),
    ("Shipped! ✅", "Shipped!"),
    ("The login tests. ❌", "The login tests. | failed"),
    ("🔴 Data loss, on a 3 ✕ 4 grid.", "Red: Data loss, on a 3 × 4 grid."),
]
TABLES = [
    (table("✅", "❌"), "Suite: s0, Status: passed. | Suite: s1, Status: failed."),
    (
        table(*"✅✅❌✅✅"),
        f"{TABLE} | Suite: s2, Status: failed. | The other rows have Status: passed.",
    ),
    (
        table("ok", "ok", "ok", "timed out", "ok"),
        f"{TABLE} | Suite: s3, Status: timed out. | The other rows have Status: ok.",
    ),
    (
        table(0, 2, 0, 0, 0, heading="Errors"),
        f"{TABLE} | Suite: s1, Errors: 2. | The other rows have Errors: 0.",
    ),
    (table("1 s", "2 s", "**FAIL**", "3 s", "4 s"), f"{TABLE} | Suite: s2, Status: FAIL."),
    (
        table("ok", "FAIL", "ok", "crashed", "ok"),
        f"{TABLE} | Suite: s1, Status: FAIL. | Suite: s3, Status: crashed."
        " | The other rows have Status: ok.",
    ),
    (table("**❌**[^1]", "~~❌~~ ✅"), "Suite: s0, Status: failed. | Suite: s1, Status: passed."),
    (table(1, 2, 3, 4, 5), TABLE),
    ("| | Old |\n|-|-|\n| | 1 |", "Old: 1."),
]
STRUCK = [
    ("The port is ~~8080~~ 9090.", "The port is 9090."),
    ("~~It works. Ship it.~~ It broke. Sorry.", "It broke. | Sorry."),
    ("Use <del>npm</del> pnpm.", "Use pnpm."),
    ("1. ~~Add retries~~\n2. Ship\n- [ ] ~~Docs~~", "2: Ship."),
    (
        "About ~5 to ~9 of `~~x~~`. A stray ~~mark. End.",
        "About ~5 to ~9 of ~~x~~. | A stray mark. | End.",
    ),
]
NAMES = [
    ("May I delete /srv/app/data/old?", "May I delete /srv/app/data/old?"),
    ("Run `rm /srv/app/data/old`.", "Run rm /srv/app/data/old."),
    (f"Fixed `{DEEP}/Invoice.java:12`.", "Fixed Invoice.java:12."),
    ("See C:\\Users\\me\\code\\app\\main.py.", "See main.py."),
    (f"Moved {DEEP}/old/a.py to {DEEP}/new/a.py.", "Moved old/a.py to new/a.py."),
    ("`test_x[factory1-<lambda>1]` and test_y[utf8] failed.", "test_x and test_y[utf8] failed."),
    (f"{DEEP}/test_a.py::test_b[x-[1, 2]] failed.", "test_a.py::test_b failed."),
    (
        "It can create/read/update/delete src/app/a.py.",
        "It can create/read/update/delete src/app/a.py.",
    ),
]
THOUGHTS = [
    ("<think>Hm. `Maybe\n```\nnot.</think>\n\nIt works.", "It works."),
    ("One. <thinking>Hm.</thinking> Two.</think> Three.", "One. | Two. | Three."),
    ("<think>The model was cut off here.", ""),
    ("Fixed.\n<think> tags are gone.", "Fixed. | <think> tags are gone."),
    ("It failed. `</think>` and </think> stay.", "It failed. | </think> and </think> stay."),
    ("Hm, no end yet</think>It works.", "It works."),
]


@pytest.mark.parametrize(("text", "said"), MARKS + TABLES + STRUCK + NAMES + THOUGHTS)
def test_the_meaning_is_kept_whole_or_by_the_character(text, said):
    assert " | ".join(speakable(text)) == said
    assert streamed(text) == speakable(text)


def test_failing_rows_past_the_first_few_are_counted():
    said = speakable(table(*"✅" * 50, *"❌" * 20))
    assert said[1] == "Suite: s50, Status: failed."
    assert said[7:] == ["In all, 20 rows need a look."]


@pytest.mark.parametrize(
    "command",
    ["rm x;</think> ls", "echo ~~a; rm x~~ <s>b</s>", "rm /srv/a/b/c.txt; echo `date` Done. Now"],
)
def test_a_command_given_as_code_is_said_whole(command):
    assert speakable(f"May I run {as_code(command)}?") == [f"May I run {command}?"]


def test_marks_are_in_the_language():
    assert speakable("- ❌ 登录测试\n- [ ] 部署", "zh") == ["失败：登录测试。", "未完成：部署。"]


def test_a_lone_closing_tag_takes_back_all_that_was_not_yet_given():
    text = "First thought. Second thought.\n</think>\nIt works."
    assert speakable(text) == ["It works."]
    assert without_thoughts(text) == "\nIt works."
    assert streamed([text[:20], text[20:]]) == ["First thought.", "It works."]


def test_a_tag_in_a_code_block_takes_nothing_back():
    text = "It failed.\n```\n</think>\n```\n"
    assert without_thoughts(text) == text
