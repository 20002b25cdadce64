import pytest

from voice_assistant.text.language import language, language_code


@pytest.mark.parametrize("tag", ["zh", "zh-CN", "ZH_cn", "zh-Hans-CN"])
def test_a_region_or_script_does_not_change_the_language(tag):
    assert language_code(tag) == language(tag).code == "zh"


def test_a_code_of_three_letters_stays_whole():
    assert language_code("yue-HK") == "yue"
