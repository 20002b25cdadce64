"""`until`, for a test that is not asynchronous."""

import time


def wait_until(condition, seconds=90, every=0.02):
    """The limit only stops a hang."""
    give_up = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < give_up, "The condition never held."
        time.sleep(every)
