"""Which of several tasks an utterance is about. When that is unclear, the user is asked."""

import re
from collections.abc import Sequence
from typing import TypeVar

from msgspec.structs import replace

from voice_assistant.events import Decision
from voice_assistant.routing import KnownTask, RoutingRequest
from voice_assistant.routing.control import PADDING, meanings
from voice_assistant.routing.topics import best_matches, keywords, terms
from voice_assistant.text.language import known_languages, language
from voice_assistant.text.words import (
    Words,
    contains,
    contains_any,
    is_question,
    opening,
    phrases,
    words,
)

_T = TypeVar("_T")
_DECLINES = frozenset({"no", "negation", "drop", "keep", "wait"})
_LONGEST_NAME = 8
_MOST_OPTIONS = 5


def choice(request: RoutingRequest) -> Decision | None:
    """The option that the utterance picks, if the user was just asked to choose."""
    options, said = request.options, words(request.text)
    if not options or len(said) > _LONGEST_NAME * 2 or is_question(request.text):
        return None
    grammar, cancelling = phrases("grammar"), options[0].action == "cancel"
    if (core := (meanings(request.text) or PADDING) - PADDING) and core <= _DECLINES:
        okay = language(request.language).say("chat_okay")
        return Decision("chat", "choice", "none of the options", reply=okay)
    if contains_any(said, grammar["negations"] | phrases("control")["no"]):
        return None
    if cancelling and _means_all(request.text):
        return Decision("cancel", "choice", "all of the options", all_tasks=True)
    picked = _by_position(request.text, options) or [
        option
        for option in best_matches(request.text, options, lambda each: each.title or "")
        if _only_names(request.text, option.title or "")
    ]
    if len(picked) != 1:
        return None
    return replace(picked[0], source="choice", reason=f"picked '{picked[0].title}'", title=None)


def named_cancel(request: RoutingRequest) -> Decision | None:
    """A control phrase whose object is a task's own words: "cancel the docs one"."""
    said, grammar = _without_padding(words(request.text)), phrases("grammar")
    verb = opening(said, grammar["endings"])
    if not (request.parallel and request.active_tasks and 0 < verb < len(said) <= _LONGEST_NAME):
        return None
    name = _text(said[verb:])
    if _means_all(name) and not is_question(request.text):
        return Decision("cancel", "control", "every task is named", all_tasks=True)
    is_task = any(said[-len(noun) :] == noun for noun in grammar["task_nouns"])
    tasks = request.active_tasks
    matches = _by_position(name, tasks) if is_task else []
    matches = matches or [t for t in _named(name, tasks) if _only_names(name, _about(t))]
    if len(matches) == 1:
        # "Stop the server" may be an instruction to the task that works on the server.
        sure = is_task and not is_question(request.text)
        decision = Decision("cancel", "control", "a task is named", task_id=matches[0].id)
        return decision if sure else _confirm(decision, matches[0], request)
    if is_task and keywords(name) and not matches:
        reply = language(request.language).say("no_such_task")
        unknown = Decision("cancel", "control", "no task has that name")
        question = ask_which(unknown, _cancels(tasks), request)
        return replace(question, reply=f"{reply} {question.reply}")
    return Decision("cancel", "control", "no one task is named") if is_task else None


def aim(decision: Decision, request: RoutingRequest) -> Decision:
    """The decision with the task that it is about, or else a question."""
    tasks, text = request.active_tasks, request.text
    if not request.parallel or decision.options or decision.all_tasks:
        return decision
    if decision.action == "status":
        known = {task.id for task in request.tasks}
        named = _named(text, tasks) or _named(text, request.tasks)
        meant = decision.task_id if decision.task_id in known else _only(named)
        return replace(decision, task_id=meant)
    if not tasks or not (decision.action in ("update", "cancel") or decision.confirm_cancel):
        return decision
    if decision.action == "cancel" and _means_all(text) and len(tasks) > 1:
        return replace(decision, all_tasks=True)
    meant = _meant(decision, request)
    task = next((task for task in tasks if task.id == meant), None)
    if task and decision.confirm_cancel and len(tasks) > 1:
        return _confirm(decision, task, request)
    if task:
        return replace(decision, task_id=task.id)
    if decision.action == "update":
        options = [Decision("update", "", "", text, task_id=t.id, title=t.title) for t in tasks]
        return ask_which(decision, options, request)
    return ask_which(decision, _cancels(tasks), request)


def ask_which(unclear: Decision, options: Sequence[Decision], request: RoutingRequest) -> Decision:
    say, options = language(request.language).say, options[-_MOST_OPTIONS:]
    *titles, last = (str(option.title) for option in options)
    listed = say("either", first=say("list_separator").join(titles), last=last) if titles else last
    phrase = {"cancel": "which_to_cancel", "update": "which_task"}.get(options[0].action)
    reply = say(phrase or "which_place", options=listed)
    reason = "; ".join(filter(None, (unclear.reason, "the target is unclear")))
    return Decision("clarify", unclear.source, reason, reply=reply, options=tuple(options))


def follows_on(text: str) -> bool:
    """Whether the words lean on what was said last: "and add those to the list too"."""
    said, grammar = words(text), phrases("grammar")
    opens = opening(said, grammar["sequels"]) or opening(_without_padding(said), grammar["sequels"])
    return bool(opens) or contains_any(said, grammar["references"])


def _meant(decision: Decision, request: RoutingRequest) -> str | None:
    tasks, text = request.active_tasks, request.text
    if decision.task_id or len(tasks) == 1:
        return decision.task_id or tasks[0].id
    asking = _only([task for task in tasks if task.asking])
    if decision.action == "cancel":
        return asking if request.confirming_cancel else None
    verbs = phrases("grammar")["verbs"]
    named = _only(_named(_text([word for word in words(text) if (word,) not in verbs]), tasks))
    if decision.confirm_cancel:
        return asking if request.confirming_cancel else named
    if asking and not request.confirming_cancel:
        # An answer can be any words, so only "the docs one" takes it elsewhere.
        addressed = contains_any(words(text), phrases("grammar")["task_nouns"])
        return named if named and addressed else asking
    interrupted = _only([task for task in tasks if task.interrupted])
    last = _only([task for task in tasks if task.spoke_last]) if follows_on(text) else None
    return named or interrupted or last


def _confirm(decision: Decision, task: KnownTask, request: RoutingRequest) -> Decision:
    reply = language(request.language).say("confirm_cancel_titled", title=task.title)
    return replace(decision, action="clarify", reply=reply, confirm_cancel=True, task_id=task.id)


def _cancels(tasks: Sequence[KnownTask]) -> list[Decision]:
    return [Decision("cancel", "", task_id=task.id, title=task.title) for task in tasks]


def _named(text: str, tasks: Sequence[KnownTask]) -> list[KnownTask]:
    return best_matches(text, tasks, _about)


def _about(task: KnownTask) -> str:
    folder = re.split(r"[\\/]", task.workspace)[-1]
    return f"{task.title} {task.request} {folder}"


def _only_names(text: str, about: str) -> bool:
    """Whether the text is a name for that, and not a sentence that mentions it."""
    unknown = terms(text) - terms(about) - terms(" ".join(_any_language("project_nouns")))
    # Pairs of characters also straddle the edges of a name.
    return not any(word.isascii() for word in unknown) and len(unknown) <= 3


def _means_all(text: str) -> bool:
    every = phrases("grammar")["every"]
    rest = [word for word in keywords(text) if word.isascii() and (word,) not in every]
    return contains_any(words(text), every) and not rest and len(words(text)) <= _LONGEST_NAME


def _by_position(text: str, options: Sequence[_T]) -> list[_T]:
    said = words(text)
    positions = [(entry, -1) for entry in _any_language("final")]
    for code in known_languages():
        ordinals = language(code).grammar.get("ordinals", [])[: len(options)]
        positions += [(entry, index) for index, entry in enumerate(ordinals)]
    found = [(entry, index) for entry, index in positions if contains(said, words(entry))]
    if len(found) != 1 or not _only_names(text, found[0][0]):
        return []
    return [options[found[0][1]]]


def _any_language(word_class: str) -> list[str]:
    return [_text(phrase) for phrase in phrases("grammar")[word_class]]


def _without_padding(said: Words) -> Words:
    padding = frozenset().union(*(phrases("control")[name] for name in PADDING))
    while length := opening(said, padding):
        said = said[length:]
    while ending := [len(p) for p in padding if len(said) > len(p) and said[-len(p) :] == p]:
        if any(said[-len(noun) :] == noun for noun in phrases("grammar")["task_nouns"]):
            break
        said = said[: -max(ending)]
    return said


def _only(tasks: Sequence[KnownTask]) -> str | None:
    return tasks[0].id if len(tasks) == 1 else None


def _text(said: Sequence[str]) -> str:
    return " ".join(said)
