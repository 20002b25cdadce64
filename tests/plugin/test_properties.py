"""What must hold in every order of events."""

import asyncio
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from host_shim.api import ToolCall, ToolRefusedError
from tests.harness import Rig
from voice_assistant import Sentence
from voice_assistant.log.records import is_ending
from voice_assistant.log.state import State
from voice_assistant.testing import VirtualClock

SEEDED = {"derandomize": True, "database": None, "deadline": None}
SEEDED["suppress_health_check"] = list(HealthCheck)


class Machine(RuleBasedStateMachine):
    """One task drives the rig, as an attachment must be left by the task that entered it."""

    def __init__(self):
        super().__init__()
        self.folder, self.loop = tempfile.TemporaryDirectory(), asyncio.new_event_loop()
        self.rig = Rig(Path(self.folder.name), VirtualClock())
        self.steps, self.attached, self.speakers = asyncio.Queue(), False, []
        self.driver = self.loop.create_task(self._drive())

    async def _drive(self):
        while True:
            step, done = await self.steps.get()
            try:
                result = await step
                await self.rig.settle()
                done.set_result(result)
            except Exception as error:
                done.set_exception(error)

    def run(self, step):
        self.steps.put_nowait((step, done := self.loop.create_future()))
        return self.loop.run_until_complete(done)

    def attach(self):
        self.speakers.append(self.run(self.rig.attach(manual=True)))
        self.attached = True

    @property
    def working(self):
        return [puppet for puppet in self.rig.puppets if puppet.turn and not puppet.turn.over]

    @precondition(lambda self: self.attached)
    @rule(sentences=st.sampled_from([1, None]))
    def play(self, sentences):
        self.run(self.rig.speaker.play(sentences))

    @rule()
    def leave_or_return(self):
        if self.attached:
            self.run(self.rig.detach())
            self.attached = False
        else:
            self.attach()

    @rule(crash=st.booleans())
    def restart(self, crash):
        self.run(self.rig.restart(crash=crash))
        self.attach()

    def teardown(self):
        self.run(self.rig.stop())
        self.driver.cancel()
        self.loop.run_until_complete(asyncio.wait([self.driver]))
        self.loop.close()
        self.folder.cleanup()


class Tasks(Machine):
    @initialize(limit=st.integers(1, 2), policy=st.sampled_from(["continuous", "isolated"]))
    def start(self, limit, policy):
        self.run(self.rig.start(max_active_tasks=limit, session_policy=policy))
        self.attach()
        self.count, self.results, self.succeeded = 0, {}, set()
        self.delegate()

    def words(self, kind):
        self.count += 1
        return f"The {kind} number {self.count}."

    @precondition(lambda self: self.attached)
    @rule()
    def delegate(self):
        self.run(self.rig.voice.realtime_delegation(self.words("request")))

    @precondition(lambda self: self.attached)
    @rule(age=st.integers(0, 1), cancel=st.booleans(), racing=st.booleans())
    def update_or_cancel(self, age, cancel, racing):
        voice, task = self.rig.voice, list(self.rig.state.tasks)[-2:][-age]

        async def act():
            if racing and self.working:
                self.end(self.working[-1])
            await (
                voice.cancel_task(task)
                if cancel
                else voice.send_task_message(task, self.words("update"))
            )

        self.run(act())

    @precondition(lambda self: self.working)
    @rule(
        kind=st.sampled_from(["progress", "result", "result", "question", "warning"]),
        which=st.integers(0, 1),
    )
    def report(self, kind, which):
        agent, detail = self.working[-which], self.words(kind)
        try:
            self.run(agent.report(kind, detail))
        except ToolRefusedError:
            assert kind == "result"
        else:
            self.results.setdefault(agent.turn, set()).add(detail)

    @precondition(lambda self: self.working)
    @rule(how=st.sampled_from(["claim", "finish", "fail"]), which=st.integers(0, 1))
    def step(self, how, which):
        agent = self.working[-which]
        if how == "finish":
            self.end(agent)
        self.run(asyncio.sleep(0) if how == "finish" else getattr(agent, how)())

    def end(self, agent):
        self.succeeded |= self.results.get(agent.turn, set())
        agent.end()

    @invariant()
    def the_log_is_the_truth(self):
        events = self.run(self.rig.host.archive.read("talk"))
        state = State.replay(events)
        assert state == self.rig.state
        ends = [
            e.data.task_id
            for e in events
            if e.type == "voice/task-observation" and is_ending(e.data.status)
        ]
        assert sorted(ends) == sorted(state.tasks.keys() - state.active.keys())
        # No task hangs: each active one has a turn running, or waits for the user.
        busy = {agent.context.session.id for agent in self.working}
        assert busy <= {task.session_id for task in state.active.values()}
        assert all(
            t.session_id in busy or t.status == "waiting-user" for t in state.active.values()
        )
        delivered = [message.plain for message in self.rig.received]
        logged = {text for task in state.tasks.values() for text in (task.input, *task.updates)}
        assert len(delivered) == len(set(delivered))
        assert set(delivered) <= logged
        for speaker in self.speakers:
            for frame in speaker.frames:
                if isinstance(frame, Sentence):
                    assert state.speeches[frame.utterance].sentences[frame.sentence] == frame.text
                    assert "The result" not in frame.text or frame.text in self.succeeded


class Approvals(Machine):
    """The oracle is what the speaker itself played, and not the plugin's account of it."""

    YES = ("Yes.", "Yes, go ahead.")
    OTHER = ("No.", "Yes, wait, no.", "What happens if I say yes?", "Okay.", "Status.", "Be quiet.")

    @initialize()
    def start(self):
        self.attach()
        self.asked, self.consented, self.began = {}, set(), None
        self.ask()

    @precondition(lambda self: self.attached)
    @rule()
    def ask(self):
        if not self.working:
            self.run(self.rig.voice.realtime_delegation("Tidy up."))
        if self.working:
            name = f"delete file {len(self.asked)}"
            asking = self.working[0].turn.ask_permission(ToolCall(name, "delete", name))
            self.asked[name] = self.run(self.rig.begin(asking))

    @precondition(lambda self: self.attached and not self.speaking)
    @rule()
    def begin_to_speak(self):
        async def begin():
            self.rig.voice.speech_started()

        speaker = self.rig.speaker
        self.began = speaker, speaker.heard[-1] if speaker.heard and not speaker.unplayed else ""
        self.run(begin())

    @property
    def speaking(self):
        return self.attached and self.began and self.began[0] is self.rig.speaker

    @precondition(lambda self: self.attached)
    @rule(words=st.sampled_from(YES) | st.sampled_from([*OTHER, "Cancel the task.", ""]))
    def say(self, words):
        if not self.speaking:
            self.begin_to_speak()
        if words in self.YES:
            self.consented |= {name for name in self.asked if self.began[1].endswith(f"{name}?")}
        self.began = None
        self.run(self.rig.end_speech(words))

    @precondition(lambda self: self.attached and not self.speaking)
    @rule()
    def listen_and_agree(self):
        self.play(None)
        self.say("Yes.")

    @invariant()
    def nothing_is_allowed_without_a_heard_question_and_a_later_yes(self):
        done = {
            name: task for name, task in self.asked.items() if task.done() and not task.cancelled()
        }
        allowed = {name for name, task in done.items() if task.result()}
        assert allowed <= self.consented
        decided = self.run(self.rig.log("voice/approval-decided"))
        assert sum(each["outcome"] == "allowed" for each in decided) == len(allowed)
        Approvals.ever_allowed += len(allowed)

    ever_allowed = 0


def test_tasks_end_once_and_only_what_is_logged_and_true_is_delivered():
    run_state_machine_as_test(
        Tasks, settings=settings(max_examples=40, stateful_step_count=30, **SEEDED)
    )


def test_no_approval_without_a_heard_question_and_a_later_plain_yes():
    run_state_machine_as_test(
        Approvals, settings=settings(max_examples=60, stateful_step_count=25, **SEEDED)
    )
    assert Approvals.ever_allowed
