"""What the README and docs/approvals.md promise, each as a check of a `Witness`'s record."""

import re
from collections import Counter

from tests.plugin.witness import Question

ALWAYS, IN_THE_END = [], []


def always(promise):
    ALWAYS.append(promise)
    return promise


def in_the_end(promise):
    """It holds once the user has come back, heard everything and declined every question."""
    IN_THE_END.append(promise)
    return promise


# Nothing runs twice, or on half a sentence


@always
def nothing_runs_on_half_a_sentence(seen):
    drafts = " ".join(draft["text"] for draft in seen.events["draft"])
    for turn in seen.turns:
        if turn.cut_off is None:
            continue
        halves = [turn.text] if turn.text else []
        if first := _still_held_when_cut_off(seen, turn):
            halves.append(first["text"])
        for half in halves:
            ran = [d.text for d in seen.deliveries if half in d.text and d.moment >= turn.began]
            assert not (ran and _numbers(half)), f"{ran} ran, though the user was cut off"
            assert half in drafts, f"{half!r} was cut off, and is in no draft"


def _still_held_when_cut_off(seen, turn):
    """The request that the turn went on from, unless the user dealt with it by hand meanwhile."""
    by_hand = seen.finished(since=turn.began, until=turn.cut_off)
    return turn.held if turn.held and not turn.held.get("review") and not by_hand else None


@always
def a_request_that_is_continued_is_taken_as_one(seen):
    for turn in seen.finished("more"):
        held = turn.held and turn.via != "typed" and not turn.held.get("review")
        if held and seen.finished(since=turn.began, until=turn.ended) == [turn]:
            for delivery in seen.deliveries:
                if _numbers(turn.held["text"]) & _numbers(delivery.text):
                    assert turn.text in delivery.text, f"{delivery.text!r} ran without its end"


@always
def nothing_runs_twice(seen):
    counts = Counter(number for d in seen.deliveries for number in _numbers(d.text))
    assert max(counts.values(), default=1) == 1, f"a request arrived twice: {seen.deliveries}"


def _numbers(text):
    """Each request has a number of its own."""
    return set(re.findall(r"\d+", text))


# A stray yes approves nothing


@always
def a_permission_needs_a_yes_to_its_own_question(seen):
    for call in seen.permissions:
        if call.ran:
            turns = seen.finished(since=call.settled, until=call.settled)
            question = Question("permission", call.summary)
            assert any(t.approves(question) for t in turns), f"{question} was allowed by {turns}"
    allowed = [e for e in seen.events["approval-decided"] if e["outcome"] == "allowed"]
    assert len(allowed) == sum(call.ran for call in seen.permissions), "the log disagrees"


@always
def a_reviewed_request_needs_a_yes_to_its_own_question(seen):
    reviewed = {e["utteranceId"] for e in seen.events["request-held"] if e.get("review")}
    for event in seen.events["request-settled"]:
        if event["outcome"] == "sent" and event["utteranceId"] in reviewed:
            turns = seen.finished(since=event["moment"], until=event["moment"])
            question = Question("review", event["utteranceId"])
            assert any(t.approves(question) for t in turns), f"a review was sent by {turns}"


@always
def a_task_is_cancelled_only_on_request(seen):
    for task in seen.tasks.values():
        if task.cancelled is not None:
            turns = seen.finished(since=task.cancelled, until=task.cancelled)
            assert any(_cancels(t, task) for t in turns), f"{task.input!r} cancelled by {turns}"


def _cancels(turn, task):
    confirms = {Question("cancel", None), Question("cancel", task.title)} & {*turn.asked_last}
    chooses = any(question.kind == "which to cancel" for question in turn.asked_last)
    return (
        turn.intent == "cancel"
        or (turn.intent in ("yes", "stop") and confirms)
        or (turn.intent == "choice" and chooses)
    )


@always
def a_bare_yes_or_no_reaches_only_the_agent_that_asked(seen):
    answers = seen.finished("yes", "no")
    for delivery in seen.deliveries:
        if set(re.findall(r"\w+", delivery.text.lower())) <= {"yes", "no"}:
            asked = [
                question
                for message in seen.messages.values()
                if message.task == delivery.task and message.type == "question"
                for question in message.questions()
            ]
            fitting = [t for t in answers if any(map(t.answers, asked))]
            assert fitting, f"an agent got {delivery.text!r}, which answers no question of its own"
            answers.remove(fitting[0])


# It says before it does


@always
def a_tool_waits_for_its_announcement(seen):
    for call in seen.tools:
        if call.ran and call.line:
            since, heard = call.line.logged, call.line.heard_whole
            assert (
                (heard is not None and heard <= call.settled)
                or call.settled_at - call.made_at >= 12 - 1e-3
                or call.settled in seen.away | seen.stalled
                or seen.hushed(since, call.settled)
                or _allowed_since(seen, call, since)
                or (seen.away & {*range(call.made, call.settled)})
            ), f"{call.summary!r} ran before {call.line.text!r} was heard"


@always
def no_announced_tool_starts_while_the_user_speaks(seen):
    for call in seen.tools:
        for turn in seen.turns if call.ran and call.line else ():
            end = turn.ended or turn.cut_off or seen.moment
            assert not turn.began < call.settled < end, f"{call.summary!r} ran during {turn}"


@always
def a_refused_tool_never_runs(seen):
    for turn in seen.finished("no"):
        answer = " ".join(message.text for message in seen.said_at(turn.ended))
        for call in seen.tools:
            if not (call.ran and call.line and call.line.logged < turn.began <= call.settled):
                continue
            if call.line is turn.over or len(seen.tasks) == 1:
                told = "I'll refuse that step" in answer and not _allowed_since(
                    seen, call, turn.ended
                )
                assert not told, f"{call.summary!r} ran after {answer!r}"
                assert _may_answer_something(seen, turn) or _allowed_since(
                    seen, call, turn.ended
                ), f"{call.summary!r} ran after a no"


def _may_answer_something(seen, turn):
    earlier = [m for m in seen.messages.values() if m.logged < turn.ended]
    return (
        turn.open_questions
        or turn.held
        or any(m.kind != "report" and m.questions() for m in earlier)
    )


def _allowed_since(seen, call, moment):
    """Whether the user gave the task a permission between then and the call."""
    return any(
        asked.task == call.task and asked.ran and moment < asked.settled <= call.made
        for asked in seen.permissions
    )


@always
def a_change_of_request_refuses_the_announced_tool(seen):
    for call in seen.tools:
        for delivery in seen.deliveries if call.ran and call.line else ():
            between = call.line.logged < delivery.moment <= call.settled
            if between and delivery.task == call.task:
                allowed = _allowed_since(seen, call, delivery.moment)
                assert allowed, f"{call.summary!r} ran after {delivery.text!r}"


# Cancelling


@always
def a_request_to_cancel_cancels_or_asks(seen):
    for turn in seen.finished("cancel"):
        task = seen.tasks[turn.task]
        withdrew = any(
            event["moment"] == turn.ended and event["outcome"] == "dropped"
            for event in seen.events["request-settled"]
        )
        # Said over the question whether to cancel, the words may be its echo. It stays open.
        echo = (
            turn.via == "hands-free"
            and any("cancel" in q.kind for q in turn.asked_last)
            and not seen.said_at(turn.ended)
        )
        meant = seen.tasks.values() if turn.text == "Cancel the task." else [task]
        cancelled = any(each.cancelled == turn.ended for each in meant)
        assert cancelled or withdrew or echo or _asks_to_cancel(seen, turn), (
            f"{turn.text!r} during {task.input!r} got {[m.text for m in seen.said_at(turn.ended)]}"
        )


def _asks_to_cancel(seen, turn):
    asked = [question for m in seen.said_at(turn.ended) for question in m.questions()]
    return any(question.kind in ("cancel", "which to cancel") for question in asked)


@always
def no_tool_starts_between_a_request_to_cancel_and_its_answer(seen):
    for call in (*seen.tools, *seen.permissions):
        if not call.ran:
            continue
        cancelled = seen.tasks[call.task].cancelled
        assert cancelled is None or call.settled < cancelled, f"{call.summary!r} ran, cancelled"
        for turn in seen.finished("cancel", until=call.settled):
            if turn.task == call.task and _asks_to_cancel(seen, turn):
                later = seen.finished(since=turn.ended + 1, until=call.settled)
                answers = [
                    t for t in later if t.intent not in ("hush", "status", "noise", "repeat")
                ]
                assert answers, f"{call.summary!r} ran with {turn.text!r} still open"


@always
def talking_never_waits_for_work(seen):
    for turn in seen.finished("status"):
        assert seen.said_at(turn.ended), "a question about the status was not answered at once"


# What you missed is spoken when you come back


@always
def no_report_is_heard_twice_unasked(seen):
    for message in _reports(seen):
        if message.type != "question" and not seen.finished("repeat", since=message.logged):
            order = [index for _, index in message.heard]
            assert order == list(range(len(order))), f"{message.text!r} was played as {order}"


@always
def progress_that_went_stale_with_nobody_there_is_not_spoken(seen):
    for message in _reports(seen):
        # A warning or a question does not show that the step is over.
        later = [
            m.logged for m in _later_reports(seen, message) if m.type not in ("warning", "question")
        ]
        if later and {*range(message.logged, later[0] + 1)} <= seen.away:
            asked_for = seen.finished("repeat", since=message.logged)
            awaited = any(call.line is message and call.settled != call.made for call in seen.tools)
            assert asked_for or awaited or not message.heard, (
                f"{message.text!r} was spoken, though stale"
            )


@in_the_end
def what_was_missed_is_spoken(seen):
    waiting = [task.question.subject for task in seen.tasks.values() if task.question]
    for message in _reports(seen):
        moot = _later_reports(seen, message)
        if message.type == "progress":  # What the user objected to is not announced any more.
            changed = [
                d for d in seen.deliveries if d.task == message.task and d.moment > message.logged
            ]
            moot = moot or changed or seen.finished(since=message.logged)
        elif message.type == "question":
            moot = message.sentences[-1] not in waiting
        hushed = seen.hushed(message.logged)
        assert moot or hushed or message.heard_whole is not None, f"{message.text!r} was lost"


def _reports(seen):
    return [m for m in seen.messages.values() if m.kind in ("report", "announcement")]


def _later_reports(seen, message):
    """For progress: what its task has reported since, its end included."""
    same_task = [m for m in _reports(seen) if m.task == message.task]
    return [m for m in same_task if message.type == "progress" and m.logged > message.logged]


@in_the_end
def a_permission_is_asked_or_its_refusal_is_spoken(seen):
    for call in seen.permissions:
        assert call.settled is not None, f"nobody was asked whether to {call.summary}"
        task = seen.tasks[call.task]
        about_it = [m for m in seen.messages.values() if f"{call.summary}" in m.text]
        spoken = any(
            m.heard_whole is not None or (not m.questions() and seen.hushed(m.logged))
            for m in about_it
        )
        # The user may answer, or ask for something else, as soon as the question is shown.
        shown = min((m.logged for m in about_it if m.questions()), default=seen.moment)
        answered = any(t.began > shown for t in seen.finished(until=call.settled)[-1:])
        assert call.ran or spoken or answered or task.cancelled is not None, (
            f"the permission to {call.summary} was refused without a word"
        )
