import pytest

from voice_assistant.text.stems import stem, uninflected


@pytest.mark.parametrize(
    "forms",
    [
        "rise rises rising",
        "commit Commits committed committing",
        "apply applies applied applying",
        "validate validates validated validating",
        "dependency dependencies",
        "exception exceptions",
        "PNG PNGs",
    ],
)
def test_inflections_are_one_word(forms):
    assert len(set(map(stem, forms.split()))) == len(set(map(uninflected, forms.split()))) == 1


@pytest.mark.parametrize(
    "pair", ["migrate migration", "like likely", "except exception", "contain containers"]
)
def test_a_derived_word_shares_only_the_stem(pair):
    word, derived = pair.split()
    assert stem(word) == stem(derived)
    assert uninflected(word) != uninflected(derived)


@pytest.mark.parametrize("pair", ["not note", "them theme", "be being", "roll role", "file fill"])
def test_words_that_only_look_alike_stay_apart(pair):
    assert len(set(map(uninflected, pair.split()))) == 2
