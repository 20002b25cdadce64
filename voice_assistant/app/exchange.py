"""One request followed to its end, with the user asked whatever comes up on the way."""

from collections.abc import Callable

import anyio
import msgspec

from host_shim.api import Session
from voice_assistant.app import terminal
from voice_assistant.app.transcript import Transcript, fallback_notice
from voice_assistant.consumer import Answer, Consumer
from voice_assistant.events import ApprovalRequested, RequestHeld, Routed, TaskObservation

_ANSWERS: dict[str, Answer] = {
    **dict.fromkeys(("o", "once", "y", "yes"), "once"),
    **dict.fromkeys(("a", "always"), "always"),
    **dict.fromkeys(("n", "no", ""), "deny"),
}
_UNDONE = ("failed", "cancelled", "interrupted")


class Printer:
    """Prints a session's events from now on, each once."""

    def __init__(self, session: Session, language: str, *, as_json: bool) -> None:
        self.session = session
        self._as_json = as_json
        self._next = len(session.events)
        self._transcript = Transcript(language)
        for event in session.events:
            self._transcript.state.apply(event)

    def catch_up(self, *, unheard_too: bool = False) -> None:
        for event in self.session.events[self._next :]:
            self._next += 1
            if notice := fallback_notice(event.data):
                terminal.note(notice)
            if self._as_json:
                terminal.show_json(msgspec.json.encode(event))
            else:
                self._transcript.add(event)
        if unheard_too and not self._as_json:
            self._transcript.show_unheard()


class Exchange:
    def __init__(
        self, consumer: Consumer, printer: Printer, how_to_continue: Callable[[], str]
    ) -> None:
        self._consumer = consumer
        self._printer = printer
        self._how_to_continue = how_to_continue
        self._attended = terminal.is_interactive()

    async def run(self, text: str, *, typed: bool) -> bool:
        """Play what was missed, then make the request. False if its task did not get done."""
        events = self._printer.session.events
        async with anyio.create_task_group() as tasks:
            tasks.start_soon(self._follow)
            await self._settle()
            began = len(events)
            routed: Routed | None = await self._consumer.route_transcription(text, typed=typed)
            while routed:
                routed = await self._next_answer(routed)
            tasks.cancel_scope.cancel()
        return not any(_is_failure(event.data) for event in events[began:])

    async def _follow(self) -> None:
        async for _ in self._consumer.events(len(self._printer.session.events) - 1):
            self._printer.catch_up()

    async def _settle(self) -> None:
        await self._consumer.settled()
        self._printer.catch_up(unheard_too=True)

    async def _next_answer(self, routed: Routed) -> Routed | None:
        """See the request through approvals and reviews, up to a question or the end."""
        state = self._consumer.state
        while True:
            await self._settle()
            if state.approval:
                await self._approve(state.approval)
            elif state.held and self._attended:
                await self._review(state.held)
            else:
                break
        if state.held:
            terminal.note(f"Held for review. To say yes or no: {self._how_to_continue()}")
        elif (state.focus and state.focus.question) or routed.action == "clarify":
            if self._attended and (answer := await terminal.prompt("Answer (Enter leaves): ")):
                return await self._consumer.route_transcription(answer, typed=True)
            terminal.note(f"To answer: {self._how_to_continue()}")
        return None

    async def _approve(self, approval: ApprovalRequested) -> None:
        terminal.exhibit(approval.call.detail)
        answer: Answer | None = None if self._attended else "unattended"
        while answer is None:
            typed = await terminal.prompt("Allow? [o]nce, [a]lways, [N]o: ")
            answer = _ANSWERS.get(typed.lower())
        if not await self._consumer.answer_approval(approval.approval_id, answer):
            terminal.note("That request was no longer waiting.")
        elif answer == "unattended":
            terminal.note("To be asked, run this on a terminal. See also --permission-mode.")

    async def _review(self, held: RequestHeld) -> None:
        terminal.exhibit(held.text)
        choice = None
        while choice not in ("y", "yes", "e", "edit", "n", "no", ""):
            choice = (await terminal.prompt("Send? [y]es, [e]dit, [N]o: ")).lower()
        edited = await terminal.prompt("Send instead: ") if choice.startswith("e") else ""
        send = choice.startswith("y") or bool(edited)
        await self._consumer.answer_review(held.utterance_id, send=send, text=edited or None)


def _is_failure(data: object) -> bool:
    if isinstance(data, TaskObservation):
        return data.status in _UNDONE
    return isinstance(data, Routed) and data.rejected is not None
