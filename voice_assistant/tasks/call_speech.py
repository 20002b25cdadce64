"""What is said of a tool call that waits for permission."""

import re
from functools import partial

from host_shim.api import Embedder, ToolCall
from voice_assistant.briefing import brief
from voice_assistant.log.conversation import Conversation
from voice_assistant.log.records import Task
from voice_assistant.speaking.speakable import speakable
from voice_assistant.tasks.embedding import with_embedder
from voice_assistant.text.language import Language

_MARKUP = re.compile(r"[\\`*_~<\[&#|]")
_READ_CHARS = 1500
_OPERATOR = re.compile(r"&&|\|\||>>|\$\(|[|;<>`$*~]")


def as_words(text: str) -> str:
    """Markdown for exactly this text, so that no part of a file's name is taken for markup."""
    return _MARKUP.sub(r"\\\g<0>", " ".join(text.split()))


def summary_of(call: ToolCall) -> str:
    return as_words(call.summary or f"use {call.name}")


async def plan_brief(
    conversation: Conversation, embedder: Embedder | None, task: Task, call: ToolCall
) -> list[str]:
    language = conversation.language
    work = partial(brief, call.detail, "result", task.input, language.code)
    chosen = await with_embedder(conversation, embedder, work)
    return [*chosen.sentences, *([] if chosen.whole else [language.say("plan_more")])]


def read_out(call: ToolCall, language: Language) -> list[str]:
    """The exact command, change or plan. Blocks for a long plan."""
    if call.is_plan:
        return speakable(call.detail, language.code)
    if not call.detail.strip():
        return [language.say("call_undetailed")]
    lines = call.detail[:_READ_CHARS].splitlines()
    if call.edits and call.detail.startswith(("--- ", "+++ ")):
        said = [_change(line, language) for line in lines]
    else:
        # A voice skips these signs, and `a > b` is not `a b`.
        said = [
            _OPERATOR.sub(lambda m: f" {language.say(f'sign {m[0]}')} ", each) for each in lines
        ]
    sentences = [" ".join(line.split()) for line in said if line.strip()]
    return sentences + [language.say("call_more")] * (len(call.detail) > _READ_CHARS)


def reason_for(call: ToolCall, task: Task, language: Language) -> list[str]:
    if call.reason.strip():
        text = language.say("call_reason", reason=as_words(call.reason[:_READ_CHARS]))
        return speakable(text, language.code)
    said = task.progress.body if task.progress else []
    return [language.say("call_no_reason"), *([language.say("call_last_said"), *said] * bool(said))]


def _change(line: str, language: Language) -> str:
    """A line of a unified diff. Those that stay as they are go unsaid."""
    if line.startswith("+++ "):
        return language.say("diff_file", path=line[4:])
    phrase = {"+": "diff_added", "-": "diff_removed"}.get(line[:1])
    changed = phrase and line[1:].strip() and not line.startswith("--- ")
    return language.say(str(phrase), line=line[1:]) if changed else ""
