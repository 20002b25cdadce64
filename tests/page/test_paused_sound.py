"""A tab whose sound the browser has paused, and hushing what has not begun, in real Chromium."""

import pytest
from playwright.sync_api import expect


def turn_sound_on(tab):
    expect(tab("#notices")).to_contain_text("paused this page's sound")
    tab.allow_sound()
    tab.button("Turn sound on").click()


def test_a_paused_tab_hears_nothing_until_a_tap_and_silences_no_other_tab(new_tab, service):
    paused = new_tab().open_with_sound_paused(service.link)
    expect(paused.button("Turn sound on")).to_have_count(0)
    paused.type("status")
    expect(paused.button("Turn sound on")).to_be_visible()

    other = new_tab().open(service.link)
    other.type("status")
    other.until(lambda: other.played == ["No task is running."])
    assert not paused.received("sentence") and not paused.received("error")

    turn_sound_on(paused)
    paused.until(lambda: paused.played == ["No task is running."])
    assert paused.sent("speaker")[-1] == {"type": "speaker", "blocked": False}
    assert not paused.sent("go_on")


def test_the_key_that_sends_a_first_request_also_lets_its_reply_be_heard(new_tab, service):
    tab = new_tab().open_with_sound_paused(service.link)
    tab.allow_sound()
    tab.type("Run make check.")
    assert tab.until(lambda: tab.played)[0] == "On it."
    sent = [frame.get("blocked", frame["type"]) for way, frame in tab.frames if way == "out"]
    assert sent[:3] == [True, False, "text"]


def test_a_late_tap_speaks_the_result_and_not_the_progress_before_it(new_tab, service):
    tab = new_tab().open_with_sound_paused(service.link)
    tab.type("Run the tests.")
    result = tab.event("task-observation", type="result")
    sentences = tab.event("utterance-text", utteranceId=result["utteranceId"])["sentences"]
    assert tab.events("task-observation", type="progress", detail="Running `make test`.")
    turn_sound_on(tab)
    tab.until(lambda: sentences[-1] in tab.played)
    expect(tab("#hush")).to_be_hidden()
    assert tab.played[-len(sentences) :] == sentences
    assert "Running make test." not in [frame["text"] for frame in tab.received("sentence")]


def test_a_sentence_that_the_pause_cut_is_played_again_and_heard_once(new_tab, service):
    tab = new_tab().open_with_sound_paused(service.link)
    tab.allow_sound()
    tab.type("What can you do?")
    tab.until(lambda: tab.received("sentence"))
    tab.pause_sound()
    tab.until(lambda: tab.sent("speaker")[-1]["blocked"] and tab.received("flush"))
    turn_sound_on(tab)
    expect(tab(".playing")).to_be_visible()
    expect(tab("#hush")).to_be_hidden()
    assert tab.played and len(tab.played) == len(set(tab.played))
    expect(tab(".unheard")).to_have_count(0)


@pytest.mark.parametrize("control", ["Esc", "Stop"])
def test_a_report_that_has_no_audio_yet_can_be_hushed(new_tab, service, control):
    tab = new_tab().open_with_sound_paused(service.link)
    tab.type("Run make check.")
    result = tab.event("task-observation", type="result")
    expect(tab("#hush")).to_be_visible()
    if control == "Esc":
        tab.page.keyboard.press("Escape")
    else:
        tab("#hush").click()
    tab.event("utterance-end", utteranceId=result["utteranceId"], reason="hushed")
    expect(tab("#hush")).to_be_hidden()
    assert not tab.received("sentence")
