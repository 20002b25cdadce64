"""`/api/markdown`: an agent's text as a tree, from which the page builds its elements."""

import re
from typing import Annotated

import anyio
import msgspec
from markdown_it import MarkdownIt
from markdown_it.rules_block import StateBlock
from markdown_it.token import Token
from starlette.requests import Request
from starlette.responses import Response
from starlette.routing import BaseRoute, Route

from voice_assistant.app.server.responses import json_response, read_json
from voice_assistant.errors import BadInputError

_MAX_CHARS = 50_000
_MAX_TOKENS = 50_000
_MAX_DEPTH = 20
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_TASK_BOX = re.compile(r"\[([ xX])\]\s+")


class _Text(msgspec.Struct):
    text: Annotated[str, msgspec.Meta(max_length=_MAX_CHARS)]


class _Node(msgspec.Struct, omit_defaults=True):
    tag: str
    children: list["_Node | str"] = []
    href: str | None = None
    start: int | None = None
    align: str | None = None
    checked: bool | None = None


def routes() -> list[BaseRoute]:
    # Parsing holds the interpreter, which speech needs too.
    one_at_a_time = anyio.CapacityLimiter(1)

    async def parse(request: Request) -> Response:
        text = (await read_json(request, _Text)).text
        nodes = await anyio.to_thread.run_sync(_tree, text, limiter=one_at_a_time)
        return json_response({"nodes": nodes})

    return [Route("/api/markdown", parse, methods=["POST"])]


def _check_size(tokens: int, depth: int) -> None:
    if tokens > _MAX_TOKENS or depth > _MAX_DEPTH:
        raise BadInputError("The text has too many parts, or nests them too deeply.")


def _stop_in_time(state: StateBlock, _start: int, _end: int, _silent: bool) -> bool:
    """A block rule. The parser drops what is past its nesting limit, and pads tables hugely."""
    _check_size(len(state.tokens), state.level)
    return False


# A list opens two levels at once. References are off, as an unused one or a footnote would vanish.
_PARSER = MarkdownIt("commonmark", {"html": False, "maxNesting": _MAX_DEPTH + 3})
_PARSER.enable(["table", "strikethrough"]).disable("reference")
_PARSER.block.ruler.before("table", "stop_in_time", _stop_in_time)


def _tree(text: str) -> list[_Node | str]:
    tokens, lines = _PARSER.parse(text), re.split(r"\r\n?|\n", text)
    _check_size(len(tokens), 0)
    path, row = [_Node("")], ""
    for token in tokens:
        if token.type == "tr_open" and token.map:
            row = lines[token.map[0]]
        elif token.type == "tr_close" and path[-2].tag == "tbody":
            _keep_surplus_cells(path[-1], row)
        elif token.type == "list_item_close":
            _find_task_box(path[-1])
        _add(token, path)
    return path[0].children


def _add(token: Token, path: list[_Node]) -> None:
    """`path` has the nodes that are open, outermost first."""
    siblings = path[-1].children
    if token.type == "inline":
        for child in token.children or ():
            _add(child, path)
    elif token.tag == "strong" and token.markup == "__":
        siblings.append("__")  # An agent means `__init__.py`, not bold.
    elif token.nesting > 0:
        siblings.append(node := _opened(token))
        path.append(node)
        _check_size(0, len(path) - 1)
    elif token.nesting < 0:
        path.pop()
    elif leaf := _leaf(token):
        siblings.append(leaf)


def _opened(token: Token) -> _Node:
    href, start, style = map(token.attrs.get, ("href", "start", "style"))
    return _Node(
        token.tag,
        href=None if href is None else str(href),
        start=None if start is None else int(start),
        align=None if style is None else str(style).removeprefix("text-align:"),
    )


def _leaf(token: Token) -> _Node | str:
    if token.type == "image":
        label = f"Picture: {token.content}" if token.content else "Picture"
        return _Node("a", [label], href=str(token.attrs["src"]))
    if token.tag == "code":
        tag = "pre" if token.block else "code"
        return _Node(tag, [token.content.removesuffix("\n")])
    return _Node(token.tag) if token.tag else token.content


def _keep_surplus_cells(row: _Node, line: str) -> None:
    """The parser drops the cells that have no heading, which a `|` in code is enough to cause."""
    cells = _CELL_BORDER.split(line.lstrip("> \t").removeprefix("|"))
    if surplus := "|".join(cells[len(row.children) :]).strip("| \t"):
        row.children.append(_Node("td", [surplus]))


def _find_task_box(item: _Node) -> None:
    match item.children:
        case [_Node(tag="p", children=[str(text), *_]) as line, *_] if box := _TASK_BOX.match(text):
            line.children[:1] = [_Node("input", checked=box[1] != " "), text[box.end() :]]
