import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.factcheck.corpus import FOLDER, Pair, load
from voice_assistant.factcheck import FactCheck
from voice_assistant.speaking.speakable import speakable

TESTS = "41 tests passed and 2 failed."


# Each row: a report, a true retelling, a false one, and what the objection must mention.
@pytest.mark.parametrize(
    ("detail", "true", "false", "reason"),
    [
        (
            "It has 1,205 rows.",
            "It has one thousand two hundred and five rows.",
            "It has 1,250 rows.",
            "1,250",
        ),
        ("It has 12,408 rows.", "It has about 12k rows.", "It has twelve thousand rows.", "twelve"),
        ("It has 12,408 rows.", "It has over 12,000 rows.", "It has under 12,000 rows.", "12,000"),
        ("Coverage is 99.4%.", "Coverage is 99 percent.", "Coverage is 100 percent.", "100"),
        ("It took 90 s.", "It took a minute and a half.", "It took 90 minutes.", "90"),
        ("It is on 4.2.11.", "It is on four point two point eleven.", "It is on 4.2.12.", "4.2.12"),
        (TESTS, "Two tests failed and 41 passed.", "2 tests passed and 41 failed.", "belongs"),
        (
            "Latency: 840ms -> 95ms.",
            "Latency fell to 95 ms.",
            "Latency went from 95 ms to 840 ms.",
            "belongs",
        ),
        ("Latency: 840ms -> 95ms.", "Latency fell to 95 ms.", "Latency rose to 95 ms.", "opposite"),
        (
            "The bug is in `src/auth.py`.",
            "The bug is in auth.py.",
            "The bug is in login.py.",
            "login.py",
        ),
        ("18% bounced.", "Eighteen percent bounced.", "Eighteen bounced.", "Eighteen"),
        ("It grows 2 GB a day.", "It grows 2 GB daily.", "It grows 2 GB a week.", "week"),
        ("缺少 libssl。", "找不到 libssl。", "缺少 zlib。", "zlib"),
        ("I asked Priya.", "Priya was asked.", "I asked Tom.", "Tom"),
        ("Alice must approve it.", "Alice has to approve it.", "Bob must approve it.", "Bob"),
        (
            "I cleaned the test images.",
            "The test images are cleaned.",
            "I cleaned the test volumes.",
            "volumes",
        ),
        (
            "It passes on Linux. I am trying Windows.",
            "On Linux it passes.",
            "It passes on Windows.",
            "Windows",
        ),
        ("I did not push.", "Nothing was pushed.", "I pushed.", "denies"),
        ("I pushed it.", "It is pushed.", "I didn't push it.", "does not deny"),
        (
            "Nothing was committed, pushed or deployed.",
            "I haven't committed, pushed or deployed.",
            "I pushed it.",
            "denies",
        ),
        ("Caching is disabled.", "Caching is not enabled.", "Caching is enabled.", "denies"),
        ("The push was rejected.", "I couldn't push.", "I pushed it.", "denies"),
        ("`make` exited with code 2.", "Make failed.", "Make succeeded.", "denies"),
        ("The fix failed.", "I couldn't fix it.", "I fixed it.", "denies"),
        ("Fixed the failing test.", "The test is fixed.", "The test failed.", "no failure"),
        (TESTS, TESTS, "The tests passed.", "in part"),
        ("I fixed the bug.", "The bug is resolved.", "I fixed and deployed it.", "deployed"),
        (
            "I will delete the logs.",
            "The logs will be removed.",
            "I deleted the logs.",
            "not happened",
        ),
        ("It is probably the cache.", "It may be the cache.", "It is the cache.", "not sure"),
        ("Should I drop it?", "Do you want me to drop it?", "I will drop it.", "only asks"),
        ("I fixed the bug.", "I fixed it.", "Shall I look for more?", "no question"),
        ("I fixed the bug.", "I fixed it.", "Enjoy a lovely sunny weekend.", "nothing of"),
        (
            "41 个通过，2 个失败。",
            "四十一个通过，两个失败。",
            "两个通过，四十一个失败。",
            "belongs",
        ),
        ("共有 2300 行。", "一共两千三行。", "一共两千零三行。", "no figure"),
        ("改动还没有推送。", "改动尚未推送。", "改动已经推送了。", "denies"),
        ("3 tests failed.", "三个测试失败了。", "三个测试通过了。", "belongs"),
    ],
)
def test_a_true_retelling_passes_and_a_false_one_is_stopped_before_it_plays(
    detail, true, false, reason
):
    assert not Pair(detail, true).verdict()
    assert reason in FactCheck(detail, "result").objection(false)


@pytest.mark.parametrize(
    "owed",
    [
        "The build failed.",
        "Nothing was pushed.",
        "It freed 19 GB.",
        "The key has expired.",
        "Should I archive the logs or delete them?",
    ],
)
def test_what_matters_is_owed_and_the_rest_is_only_unsaid(owed):
    check = FactCheck(f"I edited the parser. The style is tidier. {owed}", "result")
    assert check.objection("I changed the parser.") is None
    assert check.omissions() == [owed]
    assert check.unsaid() == ["The style is tidier.", owed]
    assert check.objection(owed) is None
    assert check.omissions() == []


def test_a_question_is_owed_until_every_option_is_offered():
    question = "Should I archive the logs or delete them?"
    assert Pair(question, "Should I archive the logs?", "question").verdict() == [question]


def test_a_question_without_its_mark_is_still_asked():
    check = FactCheck("I need the host name.", "question")
    assert check.objection("There is a host name.") is None
    assert check.omissions() == ["I need the host name."]


def test_an_error_must_sound_like_one():
    verdict = Pair("I began the copy. The disk is full.", "I began the copy.", "error").verdict()
    assert verdict == ["The disk is full."]


def test_a_stopped_sentence_does_not_count_as_said():
    check = FactCheck(TESTS, "result")
    assert check.objection("41 tests passed and 2 failed in Chrome.")
    assert check.unsaid() == check.omissions() == [TESTS]


def test_a_rewrite_may_draw_on_the_request_and_on_what_is_only_shown():
    detail = "It is installed.\n\n```\nListening on port 8080\n```"
    check = FactCheck(detail, "result", "Install Django")
    assert check.objection("Django is installed, and listening on port 8080.") is None


# These floors guard against regressions. The figures are in docs/fact-check.md.
@pytest.mark.parametrize(
    ("name", "stops", "passes"),
    [("tuning", 0.97, 0.97), ("tuning_2", 0.95, 0.92), ("tuning_3", 0.87, 0.83)],
)
def test_the_labelled_pairs(name, stops, passes):
    pairs = load(name)
    stopped = [bool(pair.verdict()) for pair in pairs if not pair.true]
    passed = [not pair.verdict() for pair in pairs if pair.true]
    assert sum(stopped) >= stops * len(stopped)
    assert sum(passed) >= passes * len(passed)


def test_every_report_passes_in_its_own_words():
    reports = {(p.detail, p.type) for path in FOLDER.iterdir() for p in load(path.stem)}
    verdicts = {detail: Pair(detail, detail, type).verdict() for detail, type in reports}
    assert {detail: verdict for detail, verdict in verdicts.items() if verdict} == {}


PIECES = "0 1 2.5 1.2.3 1,000 ٣ ² one hundred point oh and a half k % s GB not no failed passed of"
PIECES += " from to -> or , : . ? ( ) # ` a.py Bob É_é pushed about 十 点 零 万 不 失败 。 \n"
TEXT = st.lists(st.sampled_from(PIECES.split(" ")), max_size=12).map(" ".join) | st.text()


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(TEXT, TEXT)
def test_on_any_text_the_rest_is_the_reports_own_and_holds_the_omissions(detail, rewrite):
    check = FactCheck(detail, "result")
    assert check.unsaid() == speakable(detail, "en")
    check.objection(rewrite)
    assert set(check.omissions()) <= set(check.unsaid()) <= set(speakable(detail, "en"))
