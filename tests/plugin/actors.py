"""Each single thing that a user, their connection or an agent can do, as a Hypothesis rule."""

import itertools
from contextlib import suppress

from hypothesis import strategies as st
from hypothesis.stateful import precondition, rule

from host_shim.api import StoreError, ToolCall, ToolRefusedError
from tests.plugin.machine import Machine
from tests.plugin.witness import Call, Question, Witness, task_of

WORK = {
    "Run the tests": ("Cancel the tests.", "Abort the test run."),
    "Run the migration": ("Stop the migration.", "Cancel the migration task."),
    "Rewrite the docs": ("Cancel the docs one.", "Stop rewriting the docs."),
}
"""Each kind of request, and ways to call it off by name."""
REMARKS = {
    "Status.": "status",
    "Be quiet.": "hush",
    "Stop.": "stop",
    "Keep talking.": "resume",
    "Say that again.": "repeat",
    "The first one.": "choice",
    "Yes, wait, no.": "unclear",
    "What happens if I say yes?": "unclear",
    "Okay.": "unclear",
    "": "noise",
}

ALOUD = st.sampled_from(["spoken", "hands-free"])
VIA = st.sampled_from(["typed", "spoken", "hands-free"])
WORKS = st.sampled_from(list(WORK))
WORDING = st.sampled_from([None, None, None, 0, 1])
"""Which of the ways in `WORK`, or None for "Cancel the task"."""
WHICH = st.integers(0, 2)
SELDOM = st.sampled_from([False, False, True])
LISTEN = st.booleans()
"""Whether the user first hears all that there is to hear."""
CUTS = st.sampled_from(["mute", "takeover", "disconnect"])

present = precondition(lambda self: self.seen.speaker)
at_work = precondition(lambda self: self.agents)


class Actors(Machine):
    """Its rules only act. `seen` records what comes of them."""

    def __init__(self):
        super().__init__()
        self.seen = Witness(self.rig)
        self.numbers = itertools.count(101)
        self.speaking = None
        self.announced = {}
        """For an agent's turn, the line that announces a call that it has yet to make."""
        self.waiting = {}
        """For each call that waits, its agent's turn and its asyncio task."""
        self.stubborn = False
        """Whether the agents ignore a cancel."""

    def do(self, action):
        """Act, let the agents read their messages, and record what came of it."""

        async def act():
            await action
            await self.rig.settle()
            for agent in self.agents:
                agent.ignores_cancel = self.stubborn
                await agent.claim()
            for turn, waiting in self.waiting.values():  # A driver's calls end with its turn.
                if turn not in [agent.turn for agent in self.agents]:
                    waiting.cancel()
            await self.rig.settle()
            await self.seen.look()

        self.run(act())

    # What the user says

    def say(self, intent, text, via, listen=False, task=None):
        if listen and not self.speaking:
            self.play(None)
        if via == "typed":
            turn, action = self.seen.begin_turn(via), self.rig.begin(self.type(text))
        else:
            if not self.speaking:
                self.begin_to_speak()
            turn, self.speaking = self.speaking, None
            action = self.rig.end_speech(text, hands_free=via == "hands-free")
        turn.intent, turn.text, turn.via, turn.task = intent, text, via, task
        turn.ended = self.seen.moment
        self.do(action)

    async def type(self, text):
        if text:
            await self.rig.voice.route_transcription(text, typed=True)

    @precondition(lambda self: self.seen.speaker and not self.speaking)
    @rule()
    def begin_to_speak(self):
        async def begin():
            self.rig.voice.speech_started()

        self.speaking = self.seen.begin_turn("spoken")
        self.do(begin())

    @present
    @rule(work=WORKS, beside=st.booleans(), via=VIA)
    def request(self, work, beside, via):
        opening = f"Meanwhile, {work.lower()}" if beside else work
        self.say("request", f"{opening} for ticket {next(self.numbers)}.", via)

    @present
    @rule(via=VIA)
    def add_to_the_request(self, via):
        self.say("more", f"But only change folder {next(self.numbers)}.", via)

    @present
    @rule(via=VIA, listen=LISTEN)
    def say_yes(self, via, listen):
        self.say("yes", "Yes.", via, listen)

    @present
    @rule(via=VIA, listen=LISTEN)
    def say_no(self, via, listen):
        self.say("no", "No.", via, listen)

    @present
    @rule(text=st.sampled_from(list(REMARKS)), via=VIA, listen=LISTEN)
    def remark(self, text, via, listen):
        self.say(REMARKS[text], text, via, listen)

    @precondition(lambda self: self.seen.speaker and self.going)
    @rule(which=WHICH, wording=WORDING, via=VIA)
    def ask_to_cancel(self, which, wording, via):
        task = pick(self.going, which)
        names = [names for work, names in WORK.items() if work.lower() in task.input.lower()]
        text = names[0][wording] if names and wording is not None else "Cancel the task."
        self.say("cancel", text, via, task=task.id)

    @present
    @rule(button=st.sampled_from(["hush", "go on", "allow", "deny", "send", "drop"]))
    def press(self, button):
        voice, seen, yes = self.rig.voice, self.seen, button in ("allow", "send")
        pending = [call.summary for call in seen.permissions if call.settled is None]
        asked = [e for e in seen.events["approval-requested"] if e["call"]["summary"] in pending]
        if button in ("hush", "go on"):
            question, action = None, voice.hush() if button == "hush" else voice.go_on()
        elif button in ("allow", "deny") and asked:
            question = Question("permission", asked[0]["call"]["summary"])
            action = voice.answer_approval(asked[0]["approvalId"], "once" if yes else "deny")
        elif button in ("send", "drop") and seen.held and seen.held.get("review"):
            question = Question("review", seen.held["utteranceId"])
            action = voice.answer_review(question.subject, send=yes)
        else:
            return
        turn = seen.begin_turn("button")
        turn.intent, turn.ended = "yes" if yes else button, seen.moment
        turn.asked_last = [question] if question else []
        self.do(action)

    # What happens to the user's connection

    @present
    @rule(sentences=st.sampled_from([1, None]))
    def play(self, sentences):
        speaker = self.seen.speaker
        while speaker.unplayed and sentences != 0:
            self.seen.hear(speaker.unplayed[0])
            self.do(speaker.play_one())
            sentences = sentences and sentences - 1

    @present
    @rule(by=CUTS, words=st.booleans())
    def be_cut_off(self, by, words):
        if not self.speaking:
            self.begin_to_speak()
        turn, old = self.cut_off(), self.seen.speaker
        turn.text = f"but only in folder {next(self.numbers)}" if words else ""

        async def cut():
            if by == "takeover":
                self.seen.connect(await self.rig.attach(manual=True))
            await old.voice.keep_draft(turn.text)
            if by == "disconnect":
                self.seen.connect(None)
            if by != "mute":
                await self.rig.detach(old)

        self.do(cut())

    def cut_off(self):
        turn, self.speaking = self.speaking, None
        if turn:
            turn.cut_off = self.seen.moment
        return turn

    def attach(self):
        async def attach():
            old = self.seen.speaker
            self.seen.connect(await self.rig.attach(manual=True))
            if old:
                await self.rig.detach(old)

        self.cut_off()
        self.do(attach())

    @rule(stay_away=st.booleans())
    def reconnect(self, stay_away):
        """Come back, open a second tab, or leave."""
        if self.seen.speaker and stay_away:
            self.cut_off()
            self.seen.connect(None)
            self.do(self.rig.detach())
        else:
            self.attach()

    @precondition(lambda self: self.seen.moment > 12)  # An early one would leave little to test.
    @rule(crash=st.booleans())
    def restart(self, crash):
        async def restart():
            await self.rig.restart(crash=crash)
            self.seen.connect(await self.rig.attach(manual=True))

        self.cut_off()
        self.seen.connect(None)
        self.relent()
        self.do(restart())

    def relent(self):
        """A shutdown would wait on the clock for an agent that ignores it."""
        for puppet in self.rig.puppets:
            puppet.ignores_cancel = bool(puppet.turn and puppet.turn.over)

    @rule()
    def a_second_passes(self):
        """By its name it is the simplest rule, which makes each run's simplest example cheap."""
        self.wait(1)

    @rule(seconds=st.sampled_from([2, 13, 13, 40, 1801]))
    def wait(self, seconds):
        self.do(self.rig.clock.advance(min(seconds, 13) if self.speaking else seconds))

    # What the agents do

    @property
    def agents(self):
        """Those in a turn, also if they are ignoring its cancellation."""
        ended = {task.id for task in self.seen.tasks.values() if task.ended is not None}
        busy = [puppet for puppet in self.rig.puppets if puppet.turn]
        return [puppet for puppet in busy if task_of(puppet.turn.messages[0]) not in ended]

    @property
    def going(self):
        return [task for task in self.seen.tasks.values() if task.going]

    def report(self, agent, kind, detail):
        """The message that will voice the report, if there is one yet."""

        async def report():
            with suppress(ToolRefusedError):
                await agent.report(kind, detail)

        self.announced.pop(agent.turn, None)
        self.do(report())
        return next((m for m in self.seen.messages.values() if detail in m.text), None)

    def call(self, turn, calls, summary, check, line=None):
        seen, clock = self.seen, self.rig.clock
        call = Call(task_of(turn.messages[0]), summary, seen.moment, clock.now(), line)
        calls.append(call)

        async def wait():
            try:
                with suppress(ToolRefusedError, StoreError):
                    call.ran = await check(ToolCall(summary, "shell", summary)) is not False
            finally:
                call.settled, call.settled_at = seen.moment, clock.now()
                self.waiting.pop(call, None)

        async def begin():
            waiting = await self.rig.begin(wait())
            if not waiting.done():
                self.waiting[call] = turn, waiting

        self.do(begin())

    def use_tool(self, turn):
        summary, line = f"write file {next(self.numbers)}", self.announced.pop(turn, None)
        self.call(turn, self.seen.tools, summary, turn.before_tool, line)

    @at_work
    @rule(which=WHICH, call_at_once=st.booleans())
    def announce(self, which, call_at_once):
        agent = pick(self.agents, which)
        if line := self.report(agent, "progress", f"Next comes step {next(self.numbers)}."):
            self.announced[agent.turn] = line
        if call_at_once:
            self.use_tool(agent.turn)

    @at_work
    @rule(which=WHICH)
    def call_a_tool(self, which):
        self.use_tool(pick(self.agents, which).turn)

    @at_work
    @rule(which=WHICH)
    def ask_permission(self, which):
        turn, summary = pick(self.agents, which).turn, f"deploy build {next(self.numbers)}"
        self.call(turn, self.seen.permissions, summary, turn.ask_permission)

    @at_work
    @rule(which=WHICH, kind=st.sampled_from(["warning", "question", "question", "result"]))
    def tell(self, which, kind):
        agent, number = pick(self.agents, which), next(self.numbers)
        statement = f"Disk {number} is full. It holds old logs."
        self.report(
            agent, kind, f"Shall I keep table {number}?" if kind == "question" else statement
        )
        if kind != "warning" and agent.turn not in [turn for turn, _ in self.waiting.values()]:
            self.do(agent.finish())


def pick(choices, which):
    return choices[which % len(choices)]
