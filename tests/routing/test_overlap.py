import pytest

from voice_assistant.routing.overlap import is_backchannel, is_echo

REPORT = "The build finished and all tests passed. I changed 23 files in 1,200 seconds."


@pytest.mark.parametrize("text", ["mhm", "Mhmm.", "Yeah.", "Okay", "Right, uh-huh.", "嗯嗯"])
def test_a_listeners_noises_are_backchannels(text):
    assert is_backchannel(text)


@pytest.mark.parametrize("text", ["No.", "Okay, stop.", "Yeah, but why?", "Hm?", "Wait.", "停"])
def test_anything_with_a_point_is_not(text):
    assert not is_backchannel(text)


@pytest.mark.parametrize(
    ("heard", "spoken"),
    [
        ("build finished and all tests", REPORT),
        ("The bill finished in all test past.", REPORT),
        ("passed", REPORT),
        ("I changed twenty-three files", REPORT),
        ("one thousand two hundred seconds", REPORT),
        ("12 failed", "Twelve failed."),
        ("two hundred and five", "205 tests passed."),
        ("version three point one four", "It needs version 3.14."),
        ("No tests fail.", "No tests failed."),
        ("Stop.", "I will stop the server."),
        ("还有2个警告", "测试通过了。还有两个警告！"),
        (
            "and then i updated the read me",
            "I ran the tests, and the linter, and then updated the README.",
        ),
    ],
)
def test_the_assistants_own_words_are_echo(heard, spoken):
    assert is_echo(heard, spoken)


@pytest.mark.parametrize(
    ("heard", "spoken"),
    [
        ("Stop.", REPORT),
        ("Stop.", "The server stopped."),
        ("No.", "I know nothing about that."),
        ("The build finished stop and all tests passed", REPORT),
        ("No, the build finished and all tests passed", REPORT),
        ("Don't delete the build folder", "I will delete the build folder."),
        ("Which tests passed?", REPORT),
        ("All tests passed, so push it to main.", REPORT),
        ("Use Postgres instead.", "I'll use SQLite instead."),
        ("Use port 9000 for the server", "I'll use port 8000 for the server."),
        ("", REPORT),
        ("Hello there, you", ""),
    ],
)
def test_the_users_words_get_through(heard, spoken):
    assert not is_echo(heard, spoken)
