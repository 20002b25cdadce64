import pytest

from voice_assistant.briefing import Outline
from voice_assistant.briefing.clauses import seconds
from voice_assistant.speaking.speakable import speakable

REPORT = """\
I moved the mailer to `src/mail/sender.py:40` and updated README.md and the Makefile.

## Steps

1. Copied `send_all` into the new module.
2. Pointed retryLater at it, e.g. for bounces.
   - The delay is 30 seconds.
3. Ran version 2.4 of the suite, see https://example.org/run.html.

## Results

The bounce test fails because the fixture has no sender. The other 41 tests pass.
"""


def test_a_plain_report_has_nothing_to_look_up(embedder):
    outline = Outline("I renamed the module and/or its folder. Nothing failed.")
    assert outline.question() == outline.options() == outline.files() == outline.names() == []
    assert outline.table() == outline.step(1) == outline.failures(embedder) == []
    assert outline.answer("Why did it fail?", embedder) == Outline("").sections == []


def test_sections_follow_headings_and_lose_nothing():
    sections = Outline(REPORT).sections
    assert [section[0] for section in sections[1:]] == ["Steps.", "Results."]
    assert [sentence for section in sections for sentence in section] == speakable(REPORT)


def test_a_long_paragraph_is_several_sections():
    sections = Outline("# Log\n\n" + "The worker took the next job from the queue. " * 40).sections
    assert len(sections) > 3
    assert all(len(section) > 1 and seconds(section) < 30 for section in sections[:-1])


@pytest.mark.parametrize(
    ("text", "question", "options"),
    [
        ("It is ready. Shall I push it? That takes a minute.", ["Shall I push it?"], []),
        ("It is ready. Tell me if you want it pushed.", ["Tell me if you want it pushed."], []),
        ("Tabs or spaces?", ["Tabs or spaces?"], ["Tabs or spaces?"]),
        (
            "Which store?\n\n1. **Redis**: quick to set up.\n2. Postgres. It is there already.",
            ["Which store?", "1: Redis.", "2: Postgres."],
            ["1: Redis.", "2: Postgres."],
        ),
        (
            "I see two ways:\n- Patch it\n- Replace it\n\nLet me know which you prefer.",
            ["Patch it.", "Replace it.", "Let me know which you prefer."],
            ["Patch it.", "Replace it."],
        ),
        (
            "### Option A: patch\nQuick.\n### Option B: replace\nSlow.\n\nWhich do you want?",
            ["Option A: patch.", "Option B: replace.", "Which do you want?"],
            ["Option A: patch.", "Option B: replace."],
        ),
        (
            "Which one?\nA) Patch it\nB) Replace it",
            ["Which one?", "A) Patch it.", "B) Replace it."],
            ["A) Patch it.", "B) Replace it."],
        ),
        (
            "I can patch it or replace it. Which do you want?",
            ["I can patch it or replace it.", "Which do you want?"],
            ["I can patch it or replace it."],
        ),
        (
            "Which?\n\n- **A.** Patch it. That is quick.\n- **B.** Replace it.",
            ["Which?", "A. Patch it.", "B. Replace it."],
            ["A. Patch it.", "B. Replace it."],
        ),
        ("Changes:\n- A new parser\n- A new lexer\n\nShall I commit?", ["Shall I commit?"], []),
    ],
)
def test_the_question_comes_with_its_options(text, question, options):
    assert (Outline(text).question(), Outline(text).options()) == (question, options)


@pytest.mark.parametrize(
    "text",
    [
        "Why was it slow? The index was missing. I added it.",
        "## What changed?\n\n- The parser\n- The lexer",
        "The field now has the type `String?`",
        'The dialog now says "Are you sure?"',
        "It is fixed.\n\n```\nContinue?\n```",
        "It is fixed. Let me know if you have any more questions.",
        "It is fixed. Is there anything else I can help with?",
    ],
)
def test_not_every_question_mark_asks(text):
    assert Outline(text).question() == []


def test_files_and_names_are_as_written():
    outline = Outline(REPORT)
    assert outline.files() == ["src/mail/sender.py", "README.md", "Makefile"]
    assert outline.names() == [
        *("src/mail/sender.py:40", "README.md", "Makefile", "send_all", "retryLater")
    ]


def test_a_step_has_all_that_it_holds():
    assert Outline(REPORT).step(2) == [
        "2: Pointed retryLater at it, e.g. for bounces.",
        "The delay is 30 seconds.",
    ]
    assert Outline(REPORT).step(4) == []
    assert Outline("1. Pull\n1. Build").step(2) == ["2: Build."]
    assert Outline("## Step 1: Pull\nNow.\n## Step 2: Build\nThen.").step(1)[-1] == "Now."


def test_every_row_is_read_with_its_columns():
    rows = "".join(f"| job{n} | {n} | a | b | {'❌' if n == 7 else '✅'} |\n" for n in range(9))
    table = Outline("| Job | Runs | X | Y | State |\n|-|-|-|-|-|\n" + rows).table()
    assert len(table) == 9
    assert table[7] == "Job: job7, Runs: 7, X: a, Y: b, State: failed."


def test_what_failed_and_why(embedder):
    failure = ["The bounce test fails because the fixture has no sender."]
    outline = Outline(REPORT)
    assert outline.failures(embedder) == failure
    assert outline.answer("Why did it fail?", embedder) == failure
    assert outline.answer("Why did the bounce test fail?", embedder) == failure
    assert outline.answer("How long is the delay?", embedder) == ["The delay is 30 seconds."]


def test_a_cause_under_its_heading(embedder):
    outline = Outline("The build failed.\n\n**Root cause**\n\nThe disk is full.")
    assert outline.answer("What went wrong?", embedder) == ["The disk is full."]


@pytest.mark.parametrize(
    "question",
    ["Why did the deploy fail?", "Can you fix the bounce test?", "Who wrote the mailer?", ""],
)
def test_what_the_report_does_not_say_is_not_answered(embedder, question):
    assert Outline(REPORT).answer(question, embedder) == []


def test_a_failure_without_its_cause_is_no_answer(embedder):
    outline = Outline("I used a queue because it is simple.\n\nThe bounce test fails.")
    assert outline.answer("Why did it fail?", embedder) == []
