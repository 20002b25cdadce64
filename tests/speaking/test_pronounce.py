import pytest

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
    ],
)
def test_code_is_said_as_people_say_it(written, said):
    assert pronounce(written, "en") == said


def test_other_languages_get_no_english_words():
    assert pronounce("my_module 用了 5 ms", "zh") == "my module 用了 5 ms"
