"""Starting, steering and cancelling tasks. Each is a job of the conversation's writer."""

from functools import partial

from host_shim.api import Agent, AgentOptions, HostError, Session
from voice_assistant import envelope
from voice_assistant.approvals import Approvals
from voice_assistant.conversation import Commit, Conversation, new_id
from voice_assistant.events import AgentBinding, TaskDelegated, TaskObservation, TaskUpdated
from voice_assistant.narrator import Narrator
from voice_assistant.observations import TaskRun
from voice_assistant.results import Accepted, Rejected, Result
from voice_assistant.speaking.gate import Gate
from voice_assistant.state import HISTORY_LENGTH, Task, is_ending
from voice_assistant.supervision import TaskSupervisor

_MAX_UNCLAIMED = 64


class Delegation:
    def __init__(
        self, conversation: Conversation, narrator: Narrator, gate: Gate, approvals: Approvals
    ) -> None:
        self._conversation = conversation
        self._state = conversation.state
        self._narrator = narrator
        self._gate = gate
        self._approvals = approvals
        self._runs: dict[str, tuple[TaskRun, TaskSupervisor]] = {}
        self._sessions: set[str] = set()

    @property
    def busy(self) -> bool:
        """Whether an agent is at work, as opposed to idle or waiting for an answer."""
        return any(run.busy for run, _ in self._runs.values())

    @property
    def engaged(self) -> bool:
        """Whether any task has an agent, at work or not."""
        return bool(self._runs)

    async def delegate(
        self, commit: Commit, text: str, transcript: str | None, *, continues: Task | None = None
    ) -> Result:
        state, settings = self._state, self._conversation.settings
        limit = 1 if settings.mode == "speech-shell" else settings.max_active_tasks
        if len(state.active) >= limit:
            return Rejected("task_active", "Another task is still active.")
        binding = self._binding(continues)
        try:
            session, agent = await self._open(binding)
        except HostError as error:
            return Rejected("backend_unavailable", str(error))

        task_id, cut = new_id("task"), state.untold_cut
        transcript = self._own_words(text, transcript)
        if session is self._conversation.session:
            message = envelope.human(text, cut)
        else:
            message = envelope.delegation(task_id, text, transcript, cut)
        if state.bindings.get(session.id) != binding:
            commit.add(binding)
        commit.add(
            TaskDelegated(task_id, session.id, text, transcript), TaskObservation(task_id, "queued")
        )
        commit.then(
            lambda: self._start(state.tasks[task_id], session, agent).deliver(message, steer=False)
        )
        return Accepted(task_id)

    async def update(
        self, commit: Commit, task_id: str, text: str, transcript: str | None = None
    ) -> Result:
        task = self._active(task_id)
        if isinstance(task, Rejected):
            return task
        if task_id in self._runs and len(self._runs[task_id][0].unclaimed) >= _MAX_UNCLAIMED:
            return Rejected("capacity_exceeded", "The agent has too many unread updates.")
        try:
            session, agent = await self._open(self._state.bindings[task.session_id])
        except HostError as error:
            return Rejected("backend_unavailable", str(error))

        cut, is_reply = self._state.untold_cut, task.status == "waiting-user"
        if session is self._conversation.session:
            message = envelope.human(text, cut)
        else:
            message = envelope.update(task_id, text, self._own_words(text, transcript), cut)
        commit.add(TaskUpdated(task_id, text))
        if is_reply:
            self._narrator.move(commit, task, "running")
        commit.then(lambda: self._start(task, session, agent).deliver(message, steer=not is_reply))
        # Only once the update is in the inbox, so that the agent reads it before it tries again.
        commit.then(partial(self._gate.refuse, "The user changed the request.", task_id))
        await self._approvals.withdraw(commit, task_id, "denied")
        return Accepted(task_id)

    async def cancel(self, commit: Commit, task_id: str) -> Result:
        task = self._active(task_id)
        if isinstance(task, Rejected):
            return task
        if task_id not in self._runs:
            await self._narrator.announce(commit, task, "cancelled")
            return Accepted(task_id)
        run, _ = self._runs[task_id]
        self._narrator.move(commit, task, "cancelling")
        commit.then(partial(run.agent.cancel, {"kind": "user"}))
        commit.then(partial(self._conversation.post, run.end_if_no_turn))
        commit.then(partial(self._gate.refuse, "The user cancelled the task.", task_id))
        await self._approvals.withdraw(commit, task_id, "cancelled")
        return Accepted(task_id)

    async def interrupt(self, commit: Commit) -> None:
        """End what a shutdown or a crash caught under way. A question can still be answered."""
        for task in self._state.active.values():
            if task.status != "waiting-user":
                await self._narrator.announce(commit, task, "interrupted")

    async def aclose(self) -> None:
        for task_id in list(self._runs):
            self._release(task_id)
        for session_id in self._sessions - {self._conversation.session.id}:
            await self._conversation.host.close_session(session_id)

    def _active(self, task_id: str) -> Task | Rejected:
        task = self._state.tasks.get(task_id)
        if task is None:
            return Rejected("task_not_found", "There is no such task.")
        if task.status == "cancelling" or is_ending(task.status):
            return Rejected("task_not_active", f"That task is {task.status}.")
        return task

    def _own_words(self, text: str, transcript: str | None) -> str | None:
        """The user's words, from the caller or else from the log, if they add to `text`."""
        if transcript is None:
            transcript = "\n".join(list(self._state.unrelayed.values())[-HISTORY_LENGTH:])
        return transcript if transcript and transcript != text else None

    def _binding(self, continues: Task | None) -> AgentBinding:
        conversation, state = self._conversation, self._state
        options = conversation.session.options
        if conversation.settings.mode == "speech-shell":
            return AgentBinding(conversation.session.id, options, continuous=False)
        continuous = conversation.settings.session_policy == "continuous"
        earlier = state.continuous if continuous else None
        if continues and continues.session_id != conversation.session.id:
            earlier = state.bindings[continues.session_id]
        if earlier and any(t.session_id == earlier.task_session_id for t in state.active.values()):
            return AgentBinding(new_id("work"), options, continuous=False)
        if earlier and _same_agent(earlier.options, options):
            return AgentBinding(earlier.task_session_id, options, earlier.continuous)
        return AgentBinding(new_id("work"), options, continuous)

    async def _open(self, binding: AgentBinding) -> tuple[Session, Agent]:
        host, voice_session = self._conversation.host, self._conversation.session
        session = await host.open_session(binding.task_session_id, parent=voice_session.id)
        self._sessions.add(session.id)
        return session, await host.agent(session, binding.options)

    def _start(self, task: Task, session: Session, agent: Agent) -> TaskRun:
        if task.id not in self._runs:
            conversation, ended = self._conversation, partial(self._ended, task)
            run = TaskRun(conversation, self._narrator, task, session, agent, ended)
            supervisor = TaskSupervisor(conversation, run, self._gate, self._approvals)
            self._runs[task.id] = run, supervisor
        return self._runs[task.id][0]

    def _ended(self, task: Task, commit: Commit) -> None:
        commit.then(partial(self._release, task.id))
        shared = self._state.bindings[task.session_id].continuous
        if not shared and task.session_id != self._conversation.session.id:
            commit.then(partial(self._sessions.discard, task.session_id))
            commit.then(partial(self._conversation.host.close_session, task.session_id))

    def _release(self, task_id: str) -> None:
        for part in self._runs.pop(task_id):
            part.release()


def _same_agent(earlier: AgentOptions, now: AgentOptions) -> bool:
    """Whether one history can serve both: a new model can take it over, another agent cannot."""
    return (earlier.preset, earlier.workspace) == (now.preset, now.workspace)
