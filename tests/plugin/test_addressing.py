"""Which words the routers are told are surely meant for the assistant."""


async def test_hands_free_speech_is_addressed_as_an_answer_or_as_more_of_a_request(rig):
    await rig.attach()
    remark = "She wants pasta for dinner."
    await rig.speak(remark, hands_free=True)
    assert not rig.speaker.heard
    await rig.clock.advance(2)
    await rig.speak("Fix the login page.", hands_free=True)
    await rig.speak(remark, hands_free=True)
    await rig.clock.advance(2)
    await rig.agent.report("question", "Which menu?")
    await rig.agent.finish()
    await rig.speak(remark, hands_free=True)
    await rig.clock.advance(2)
    assert [each.plain for each in rig.received] == [f"Fix the login page. {remark}", remark]
