import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from voice_assistant.speaking.pronounce import pronounce


@pytest.mark.parametrize(
    ("written", "said"),
    [
        ("test_auth.py::test_expiry failed.", "test auth dot pie, test expiry failed."),
        ("See __init__.py:12.", "See init dot pie, line 12."),
        ("1 ms, 0.42s and 3 MB.", "1 millisecond, 0.42 seconds and 3 megabytes."),
        ("The 1990s had 404s.", "The 1990s had 404s."),
        ("8 failed, 12 passed.", "8 of them failed, 12 of them passed."),
        ("41 passed, 2 failed.", "41 passed, 2 failed."),
        ("2 failed tests remain.", "2 failed tests remain."),
        ("2 * 3 = 6", "2 times 3 equals 6"),
        ("a < b -> List<int>", "a is less than b to List of int"),
        ("Use 3.11.4, e.g. at 5 p.m.", "Use 3 point 11 point 4, for example at 5 P M"),
        ("KeyError at -5 or .5", "Key Error at minus 5 or .5"),
        ("<5 ms, >90% (≥ 3 runs)", "under 5 milliseconds, over 90% ( at least 3 runs)"),
        (
            "python>=3.11, lib<2.0.1",
            "python 3 point 11 or later, lib earlier than 2 point 0 point 1",
        ),
        ("score>=0.8 and n<5", "score at least 0.8 and n under 5"),
        ("$12.50, £0.01, €1.00", "12 dollars and 50 cents, 1 penny, 1 euro"),
        ("~$1.2M or $0.003", "about 1.2 million dollars or 0.003 dollars"),
        ("8:00, 8:05 pm, 9:30-14:00", "8 o'clock, 8 oh 5 P M, 9 30 to 14 hundred"),
        ("a.py:12:30 at 16:9", "a dot pie, line 12:30 at 16:9"),
        ("3m 20s, 1h2m3s", "3 minutes 20 seconds, 1 hour 2 minutes 3 seconds"),
        ("in 125s (0:02:05)", "in 125 seconds (2 minutes 5 seconds)"),
        ("2027-03-09, 2027-13-09", "March 9th, 2027, 2027-13-09"),
        ("2027-03-22T08:15:00Z", "March 22nd, 2027 at 8 15 U T C"),
        ("2-3 hrs, 10%–20%, $5-$9", "2 to 3 hours, 10% to 20%, 5 dollars to 9 dollars"),
        ("Python 3.9-3.12", "Python 3.9 to 3.12"),
        ("CVE-2024-3094, 555-1234, 1e-5, 3-2", "CVE-2024-3094, 555-1234, 1e-5, 3-2"),
        ("71%→84%, 2x, 10k, 5 MB/s", "71% to 84%, 2 times, 10 thousand, 5 megabytes per second"),
    ],
)
def test_code_is_said_as_people_say_it(written, said):
    assert pronounce(written, "en") == said


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(st.lists(st.sampled_from([*"019.,:-–$<>=~ msT٣", "00", "2027-03-09", "ab"])).map("".join))
def test_no_figure_makes_it_fail_or_leaves_a_bracket_for_the_voice(text):
    assert not set(pronounce(text, "en")) & set("<>")


def test_other_languages_get_no_english_words():
    assert pronounce("my_module 用了 5 ms", "zh") == "my module 用了 5 ms"


def test_chinese_keeps_a_comparison():
    assert pronounce("耗时<5 ms，覆盖率>=90%", "zh") == "耗时小于5 ms，覆盖率不低于90%"
