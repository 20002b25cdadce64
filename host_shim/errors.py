"""The host's failures. A plugin imports them from `host_shim.api`."""


class HostError(Exception):
    """A failure whose message names the cause in one line that a user can read."""


class StoreError(HostError):
    """The store could not be read or written. A failed append stored nothing."""


class SessionLostError(StoreError):
    """This process no longer owns the session. Close it, and open it again to go on."""


class SessionBusyError(HostError):
    """Another process owns the session."""


class UnknownSessionError(HostError):
    """No session has that id."""


class ToolRefusedError(Exception):
    """A tool call was not carried out. The message is what the agent is told."""
