"""Whatever cuts the user off in mid-sentence leaves a draft and runs nothing, in real Chromium."""

import re

import pytest
from playwright.sync_api import expect

from tests.service import Service

FIRST = "Run the tests."
SECOND = "But only the ones " + "for the big house on the green hill by the long river " * 6
HIDE = """Object.defineProperty(document, "hidden", { value: true });
          document.dispatchEvent(new Event("visibilitychange"))"""
KEEP_THE_TRACK = """
const open = navigator.mediaDevices.getUserMedia.bind(navigator.mediaDevices);
navigator.mediaDevices.getUserMedia = async (wanted) => (window.stream = await open(wanted))"""


@pytest.fixture(scope="module")
def service(tmp_path_factory, program):
    """A first half is held for so long that no test races with its release."""
    program("make")
    with Service(tmp_path_factory.mktemp("service"), "--second-thoughts", "600") as service:
        yield service


def begin_second_half(tab):
    tab.say(FIRST, SECOND)
    tab.event("request-held")
    tab.until_said(FIRST, "But only the ones")


def assert_nothing_ran(tab):
    """A later request is answered after whatever the cut set off."""
    tab.type("status")
    tab.event("routed", action="status")
    assert not tab.events("task-delegated") and not tab.events("request-settled", outcome="sent")


@pytest.mark.parametrize("cut", ["mute", "lost microphone", "second tab"])
def test_hands_free_both_halves_become_a_draft(new_tab, service, cut):
    tab = new_tab()
    tab.page.add_init_script(KEEP_THE_TRACK)
    begin_second_half(tab.open(service.link))
    if cut == "mute":
        tab("#microphone").click()
    elif cut == "lost microphone":
        tab.page.evaluate("stream.getTracks()[0].dispatchEvent(new Event('ended'))")
    else:
        tab = new_tab().open(service.link, tab.session)
    expect(tab("#request")).to_have_value(re.compile("the test.*only", re.I))
    expect(tab("#transcript")).not_to_contain_text("only")
    assert tab("#request").input_value().lower().count("test") == 1
    assert_nothing_ran(tab)


def test_esc_discards_the_second_half_and_the_first_becomes_a_draft(tab):
    begin_second_half(tab)
    tab.page.keyboard.press("Escape")
    expect(tab("#request")).to_have_value(re.compile(r"^run the tests?\W*$", re.I))
    assert_nothing_ran(tab)


@pytest.mark.parametrize("cut", ["dispatchEvent(new Event('blur'))", HIDE], ids=["blur", "hidden"])
def test_a_held_key_that_is_lost_leaves_a_draft(tab, cut):
    tab.prepare(FIRST)
    tab.page.keyboard.down(" ")
    tab.until_said(FIRST)
    tab.page.evaluate(cut)
    expect(tab("#request")).to_have_value(re.compile("test"))
    tab.page.keyboard.up(" ")
    assert_nothing_ran(tab)
    assert [frame["state"] for frame in tab.sent("talk")] == ["down", "draft"]
