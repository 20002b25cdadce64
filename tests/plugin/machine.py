"""Lets a Hypothesis state machine, which is synchronous, drive the rig."""

import asyncio
import tempfile
from pathlib import Path

from hypothesis import HealthCheck, seed, settings
from hypothesis.stateful import RuleBasedStateMachine, run_state_machine_as_test

from tests.harness import Rig
from voice_assistant.testing import VirtualClock


def search(machine, seeds, *, steps):
    """Try ten examples for each seed.

    After a run's first ten, Hypothesis spends most examples on near copies of earlier ones. So many
    short runs cover far more than a long one.
    """
    short = settings(
        max_examples=10,
        stateful_step_count=steps,
        database=None,
        deadline=None,
        suppress_health_check=list(HealthCheck),
    )
    for number in seeds:
        try:
            run_state_machine_as_test(seed(number)(machine), settings=short)
        except Exception as error:
            error.add_note(f"To repeat this: --seeds {number} {number + 1}")
            raise


class Machine(RuleBasedStateMachine):
    """One task drives the rig, as an attachment must be left by the task that entered it."""

    def __init__(self):
        super().__init__()
        self.folder, self.loop = tempfile.TemporaryDirectory(), asyncio.new_event_loop()
        self.rig = Rig(Path(self.folder.name), VirtualClock())
        self.steps = asyncio.Queue()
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
        return self.loop.run_until_complete(asyncio.wait_for(done, 60))  # It only stops a hang.

    def teardown(self):
        if self.rig.host:  # Hypothesis may give an example up before its first step.
            self.run(self.rig.stop())
        self.driver.cancel()
        self.loop.run_until_complete(asyncio.wait([self.driver]))
        self.loop.close()
        self.folder.cleanup()
