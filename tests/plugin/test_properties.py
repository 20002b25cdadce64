"""What must hold of tasks in every order of events."""

import asyncio

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from host_shim.api import ToolRefusedError
from tests.plugin.machine import Machine, search
from voice_assistant import Sentence
from voice_assistant.log.records import is_ending
from voice_assistant.log.state import State


class Tasks(Machine):
    @initialize(limit=st.integers(1, 2), policy=st.sampled_from(["continuous", "isolated"]))
    def start(self, limit, policy):
        self.run(self.rig.start(max_active_tasks=limit, session_policy=policy))
        self.speakers = []
        self.attach()
        self.count, self.results, self.succeeded = 0, {}, set()
        self.delegate()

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


def test_tasks_end_once_and_only_what_is_logged_and_true_is_delivered(pytestconfig):
    search(Tasks, range(*pytestconfig.getoption("seeds") or [4]), steps=30)
