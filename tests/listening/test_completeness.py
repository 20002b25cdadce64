import pytest

from voice_assistant.listening.completeness import sounds_finished

FINISHED = {
    "en": """Run the tests|No.|Go on.|What are you working on?|Turn the lights on.|Check the build.
    |Tell me what the status is.|I think so.|Yes, it is.|Open main.a|Don't do that.|Did it run?|
    Can you log in?|Thank you.|Stop.|Check it in.|Use option A.""",
    "zh": "运行测试。|取消任务|就现在|不用|好的。|这个怎么用？|删除 build 里的文件",
    "de": "Lösche die Dateien.",
}
UNFINISHED = {
    "en": """Delete the files in.|Run the tests and|Open the.|Could you please?|Please rename.|Um.|
    The problem is.|What is in|Turn on.|Run the tests...|Move it to|Fix the bug and then.|Delete.|
    Make a branch called|After the build,|I’d""",
    "zh": "运行测试然后。|帮我删除|把 build 里的|新建一个分支叫|我想",
    "de": "Lösche die Dateien in…",
}


@pytest.mark.parametrize(("cases", "finished"), [(FINISHED, True), (UNFINISHED, False)])
@pytest.mark.parametrize("language", FINISHED)
def test_the_words_decide(cases, finished, language):
    texts = cases[language].split("|")
    assert [text for text in texts if sounds_finished(text, language) != finished] == []
