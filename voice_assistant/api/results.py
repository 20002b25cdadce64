"""What the task tools answer."""

import msgspec

from voice_assistant.events import RejectionCode


class Accepted(msgspec.Struct, frozen=True, tag_field="status", tag="accepted"):
    delegation_id: str


class Rejected(msgspec.Struct, frozen=True, tag_field="status", tag="rejected"):
    """Nothing was done, and no agent was touched."""

    code: RejectionCode
    message: str = ""


Result = Accepted | Rejected
