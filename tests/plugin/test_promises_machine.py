"""A user and up to three agents do things in any order, and every promise must hold.

`actors.py` acts, `witness.py` records what comes of it, and `promises.py` judges that.
For a longer search, give pytest `--seeds 30 300 -o faulthandler_timeout=0`.
"""

from collections import Counter

from hypothesis import strategies as st
from hypothesis.stateful import initialize, invariant, precondition, rule

from tests.plugin import promises
from tests.plugin.actors import ALOUD, CUTS, SELDOM, VIA, WORDING, WORK, WORKS, Actors, present
from tests.plugin.machine import search

SEEDS, STEPS = 30, 12
OPENINGS = st.sampled_from(["nothing", "permission", "permission", "announcement"])
"""What an agent does first."""


class Promises(Actors):
    reached = Counter()
    """How often each outcome came about. A promise about one that never does would be empty."""
    sound = False
    """Whether the last check passed. After a failure there is no more to learn."""

    @initialize(
        openings=st.sampled_from([1, 1, 2, 3]).flatmap(
            lambda count: st.tuples(*[OPENINGS] * count)
        ),
        room=st.booleans(),
        review=st.sampled_from(["off", "off", "on", "read-back"]),
        stubborn=SELDOM,
    )
    def start(self, openings, room, review, stubborn):
        self.stubborn = stubborn
        self.run(self.rig.start(max_active_tasks=3 if room else len(openings), review=review))
        self.attach()
        for work, opening in zip(WORK, openings, strict=False):
            self.do(self.rig.delegate(f"{work} for ticket {next(self.numbers)}."))
            if opening == "permission":
                self.ask_permission(-1)
            elif opening == "announcement":
                self.announce(-1, call_at_once=False)

    # Exchanges of several steps, which single steps would seldom add up to

    @present
    @rule(work=WORKS, beside=st.booleans(), by=st.none() | CUTS, words=st.booleans())
    def speak_in_two_parts(self, work, beside, by, words):
        self.request(work, beside, "hands-free")
        if by:
            self.be_cut_off(by, words)
        else:
            self.add_to_the_request("hands-free")

    @precondition(lambda self: self.seen.speaker and self.going and self.agents)
    @rule(cancel=st.booleans(), wording=WORDING, via=VIA, typed_yes=st.booleans(), listen=SELDOM)
    def change_the_subject_and_say_yes(self, cancel, wording, via, typed_yes, listen):
        if not self.seen.open_questions():
            self.ask_permission(0)
        self.play(None)
        if cancel:
            self.ask_to_cancel(0, wording, via)
        else:
            self.add_to_the_request(via)
        self.say_yes("typed" if typed_yes else via, listen)

    @precondition(lambda self: self.seen.speaker and self.agents and not self.speaking)
    @rule(via=ALOUD, objections=st.tuples(*[st.sampled_from(["no", "no", "no", "more", None])] * 3))
    def talk_over_announcements(self, via, objections):
        for which in range(len(self.agents)):
            self.announce(which, call_at_once=False)
        for line, objection in zip([*self.announced.values()], objections, strict=False):
            while self.seen.sounding not in (line, None):
                self.play(1)
            if objection == "no":
                self.say_no(via, listen=False)
            elif objection == "more":
                self.add_to_the_request(via)

    # The promises

    @invariant()
    def the_promises_hold(self):
        self.check(promises.ALWAYS)

    def check(self, kept):
        self.sound = False
        for promise in kept:
            promise(self.seen)
        self.sound = True

    def come_back_and_decline_everything(self):
        for agent in self.agents:
            if agent.turn in self.announced:
                self.use_tool(agent.turn)
        self.attach()
        self.wait(2)
        self.play(None)
        for _ in range(2 * len(self.seen.open_questions()) + 2):
            if any(call.settled is None for call in self.seen.permissions):
                self.say("no", "No.", "typed")
                self.play(None)

    def teardown(self):
        try:
            if self.sound:
                self.come_back_and_decline_everything()
                self.check(promises.ALWAYS + promises.IN_THE_END)
                self.reached.update(outcomes(self.seen))
        finally:
            self.relent()
            super().teardown()


def outcomes(seen):
    yield from (f"permission {e['outcome']}" for e in seen.events["approval-decided"])
    yield from (f"request {e['outcome']}" for e in seen.events["request-settled"])
    yield from (f"tool {e['outcome']}" for e in seen.events["action-gated"])
    yield from (f"task {task.status}" for task in seen.tasks.values())
    yield from ("agent answered" for d in seen.deliveries if d.text in ("Yes.", "No."))


def test_every_promise_holds_in_any_order_of_events(pytestconfig):
    chosen = pytestconfig.getoption("seeds")
    search(Promises, range(*chosen or [SEEDS]), steps=STEPS)
    assert chosen or Promises.reached.keys() >= {
        *("permission allowed", "permission denied", "permission restarted"),
        *("request sent", "request dropped", "request drafted", "request retracted"),
        *("tool heard", "tool refused", "tool no-listener"),
        *("task completed", "task cancelled", "task failed", "task interrupted"),
        "agent answered",
    }
