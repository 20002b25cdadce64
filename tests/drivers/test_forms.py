"""Forms other than Claude's questions, such as an MCP server's."""

import pytest

from host_shim.api import Answer
from host_shim.drivers.acp.forms import fill_in

SIZE = {"type": "string", "oneOf": [{"const": "s", "title": "Small"}]}
SMALL, OTHER = Answer("small", ("Small",)), Answer("huge")


@pytest.mark.parametrize(
    ("fields", "answers", "reply"),
    [
        ({"size": SIZE}, [SMALL], {"size": "s"}),
        ({"size": SIZE}, [OTHER, SMALL], {"size": "s"}),
        ({"size": SIZE}, [OTHER, OTHER], "decline"),
        ({"size": SIZE}, [None], "decline"),
        ({"sizes": {"type": "array", "items": {"enum": ["Small"]}}}, [SMALL], {"sizes": ["Small"]}),
        ({"size": SIZE, "note": {"type": "string"}}, [SMALL, OTHER], {"size": "s", "note": "huge"}),
        ({"size": SIZE, "count": {"type": "integer"}}, [], "cancel"),
        ({}, [], "cancel"),
    ],
)
async def test_a_form_gets_only_what_it_takes(fields, answers, reply):
    unused = list(answers)

    async def ask(question):
        return unused.pop(0)

    form = {"mode": "form", "message": "Which?", "requestedSchema": {"properties": fields}}
    given = await fill_in(form, ask)
    assert (given.get("content", given["action"]), unused) == (reply, [])
