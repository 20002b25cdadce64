import pytest

from voice_assistant.factcheck import FactCheck
from voice_assistant.routing.overlap import is_echo
from voice_assistant.text.numbers import read_number, with_digits

NUMBERS = {
    "two hundred and five": "205",
    "two hundred five": "205",
    "twelve thousand four hundred and eight": "12408",
    "two billion": "2000000000",
    "two dozen": "24",
    "1.5 million": "1500000",
    "one point five million": "1500000",
    "12,408": "12408",
    "two and a half": "2.5",
    "three point one four": "3.14",
    "three point fourteen": "3.14",
    "three point oh five": "3.05",
    "four dot two dot twenty one": "4.2.21",
    "两 百 零 五": "205",
    "两 千 三": "2300",
    "十 二 万": "120000",
    "三 点 零 五": "3.05",
}


@pytest.mark.parametrize(("spoken", "digits"), NUMBERS.items())
def test_a_number_is_read_to_its_end(spoken, digits):
    said = ["about", *spoken.split(), "rows"]
    assert read_number(said, 1) == (digits, len(said) - 1)


@pytest.mark.parametrize(("spoken", "digits"), NUMBERS.items())
def test_echo_and_the_fact_check_agree_on_it(spoken, digits):
    assert is_echo(spoken, f"I counted {digits} rows.")
    assert not is_echo(spoken, "I counted 77 rows.")
    said = f"I counted {spoken} rows."
    assert FactCheck(f"I counted {digits} rows.", "result").objection(said) is None
    assert FactCheck("I counted 77 rows.", "result").objection(said)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("one two three", "1 2 3"),
        ("twenty and five", "20 and 5"),
        ("two hundred and counting", "200 and counting"),
        ("between one hundred and two hundred", "between 100 and 200"),
        ("a thirty second timeout", "a 30 second timeout"),
        ("the first ones, hundreds of them", "the first ones hundreds of them"),
        ("I/O at one point", "i o at 1 point"),
        ("千万别删", "千 万 别 删"),
        ("还有２个", "还 有 2 个"),
        ("", ""),
    ],
)
def test_neighbours_are_not_taken_into_a_number(text, expected):
    assert with_digits(text) == tuple(expected.split())
