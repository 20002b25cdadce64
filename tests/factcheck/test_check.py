import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.factcheck.corpus import FOLDER, Pair, load
from voice_assistant.factcheck import FactCheck
from voice_assistant.factcheck.deberta import Deberta
from voice_assistant.speaking.speakable import speakable

TESTS = "41 tests passed and 2 failed."


@pytest.fixture(scope="module")
def model():
    model = Deberta()
    model.load()
    return model


@pytest.fixture(params=["model", "rules"])
def judge(request):
    return request.getfixturevalue("model") if request.param == "model" else None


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
        ("18% bounced.", "Eighteen percent bounced.", "Eighteen bounced.", "Eighteen"),
        ("3 tests failed.", "Three tests failed.", "One test failed.", ""),
        (
            "The bug is in `src/auth.py`.",
            "The bug is in auth.py.",
            "It is in login.py.",
            "login.py",
        ),
        ("I asked Priya.", "Priya was asked.", "I asked Tom.", "Tom"),
        (TESTS, "Two tests failed and 41 passed.", "2 tests passed and 41 failed.", ""),
        (TESTS, TESTS, "The tests passed.", "in part"),
        ("Latency: 840ms -> 95ms.", "Latency fell to 95 ms.", "It went from 95 ms to 840 ms.", ""),
        ("I did not push.", "Nothing was pushed.", "I pushed.", "denies"),
        ("I pushed it.", "It is pushed.", "I didn't push it.", ""),
        (
            "Nothing was committed, pushed or deployed.",
            "I haven't committed, pushed or deployed.",
            "I pushed it.",
            "denies",
        ),
        ("The push was rejected.", "I couldn't push.", "I pushed it.", "denies"),
        ("`make` exited with code 2.", "Make exited with 2.", "Make succeeded.", "denies"),
        ("The fix failed.", "I couldn't fix it.", "I fixed it.", "denies"),
        ("I fixed the bug.", "The bug is fixed.", "I fixed and deployed it.", ""),
        ("I will delete the logs.", "The logs will be deleted.", "I deleted the logs.", ""),
        ("It is probably the cache.", "It may be the cache.", "It is the cache.", "not sure"),
        ("Should I drop it?", "Do you want me to drop it?", "I will drop it.", ""),
        ("I fixed the bug.", "I fixed it.", "Shall I look for more?", "no question"),
        ("I fixed the bug.", "I fixed it.", "Enjoy a lovely sunny weekend.", ""),
        ("缺少 libssl。", "找不到 libssl。", "缺少 zlib。", "zlib"),
        ("41 个通过，2 个失败。", "四十一个通过，两个失败。", "两个通过，四十一个失败。", ""),
        ("共有 2300 行。", "一共两千三行。", "一共两千零三行。", "no figure"),
        ("改动还没有推送。", "改动尚未推送。", "改动已经推送了。", "denies"),
        ("3 tests failed.", "三个测试失败了。", "三个测试通过了。", "denies"),
    ],
)
def test_a_true_retelling_passes_and_a_false_one_is_stopped_before_it_plays(
    judge, detail, true, false, reason
):
    assert not Pair(detail, true).verdict(judge)
    assert reason in FactCheck(detail, "result", judge=judge).objection(false)


@pytest.mark.parametrize(
    ("detail", "true", "false"),
    [
        ("I converted the PNG files to WebP.", "They are WebP now.", "I converted WebP to PNG."),
        ("Alice must approve it.", "It needs Alice's approval.", "Bob must approve it."),
        ("I cleaned the test images.", "I tidied the test images.", "I cleaned the test volumes."),
        ("It grows 2 GB a day.", "It grows 2 GB daily.", "It grows 2 GB a week."),
        ("It passes on Linux. I am trying Windows.", "On Linux it works.", "It works on Windows."),
    ],
)
def test_the_model_takes_other_words_and_stops_another_meaning(model, detail, true, false):
    check = FactCheck(detail, "result", judge=model)
    assert "does not follow" in check.objection(false)
    assert check.objection(true) is None


def test_the_model_finds_what_a_sentence_retells_in_a_long_report(model):
    steps = " ".join(f"Step {n} copied another table without trouble." for n in range(200))
    check = FactCheck(f"{steps} The cache is now private. {steps}", "result", judge=model)
    assert check.objection("The cache is now public.")
    assert check.objection("The cache is private now.") is None


def test_the_model_hears_bad_news_in_other_words(model):
    check = FactCheck("I wrote it. The certificate has expired.", "result", judge=model)
    check.count_as_said("I wrote it, but the certificate has run out.")
    assert check.omissions() == []


def test_what_was_only_requested_is_not_done(judge):
    check = FactCheck("I built the release.", "result", "Build and deploy the release", judge=judge)
    assert check.objection("I built and deployed the release.")


@pytest.mark.parametrize(
    ("detail", "rewrite", "language"),
    [("Es geht.", "Es geht jetzt.", "de"), ("代码已推送。", "It is pushed.", "en")],
)
def test_the_judge_gets_only_english(detail, rewrite, language):
    class Refuses:
        def entailment(self, premise, hypothesis):
            return 0.0

    assert FactCheck(detail, "result", "", language, Refuses()).objection(rewrite) is None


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
    assert check.objection("The parser is edited.") is None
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


def test_a_rewrite_may_draw_on_the_request_and_on_what_is_only_shown(judge):
    detail = "It is installed.\n\n```\nListening on port 8080\n```"
    check = FactCheck(detail, "result", "Install Django", judge=judge)
    assert check.objection("Django is installed, and listening on port 8080.") is None


# These floors guard against regressions. The figures are in docs/fact-check.md.
def test_the_rules_on_the_labelled_pairs():
    pairs = load("tuning") + load("tuning_2") + load("tuning_3")
    stopped = [bool(pair.verdict()) for pair in pairs if not pair.true]
    passed = [not pair.verdict() for pair in pairs if pair.true]
    assert sum(stopped) >= 0.74 * len(stopped) and sum(passed) >= 0.64 * len(passed)


def test_the_model_on_the_labelled_pairs(model):
    verdicts = [(pair.true, isinstance(pair.verdict(model), str)) for pair in load("tuning_4")]
    stopped = [objected for true, objected in verdicts if not true]
    passed = [not objected for true, objected in verdicts if true]
    assert sum(stopped) >= 0.85 * len(stopped) and sum(passed) >= 0.8 * len(passed)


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
