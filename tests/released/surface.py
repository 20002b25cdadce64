"""The public surface, one name a line. `python -m tests.released.surface` prints it."""

import importlib
import inspect
import re
import typing
from pathlib import Path

import msgspec
import typer

import voice_assistant
from voice_assistant.app import cli
from voice_assistant.app.settings import Settings
from voice_assistant.events import EVENT_TYPES
from voice_assistant.transports import wire

WHOLE = ("voice_assistant", "voice_assistant.testing", "voice_assistant.testing.suites")
WHOLE += ("host_shim", "host_shim.api")
REEXPORTED = {"host_shim.api": ("host_shim.errors", "host_shim.records")}
NAMED = {
    "voice_assistant.errors": "ModelError VoiceError",
    "voice_assistant.events": "UtteranceEnd",
    "voice_assistant.factcheck": "FactCheck Judge",
    "voice_assistant.factcheck.deberta": "Deberta",
    "voice_assistant.listening": "Ear",
    "voice_assistant.listening.listener": "Listener",
    "voice_assistant.listening.whisper": "Transcriber",
    "voice_assistant.models": (
        "ModelRewriter ModelRouter agent_model build_model close_model destination"
    ),
    "voice_assistant.models.providers": "build_model",
    "voice_assistant.rewrite": "Report Rewriter",
    "voice_assistant.routing": "Router RoutingRequest",
    "voice_assistant.routing.overlap": "is_backchannel is_echo",
    "voice_assistant.routing.pipeline": "decide",
    "voice_assistant.routing.embedder": "MiniLM",
    "voice_assistant.speaking": "Audio Voice",
    "voice_assistant.speaking.speakable": "SentenceStream speakable",
    "voice_assistant.speaking.voices": "build_voice",
    "host_shim.driver": "Driver DriverContext TurnFailedError",
    "host_shim.drivers.acp": "acp_driver agent_command",
    "host_shim.drivers.model": "model_driver",
    "host_shim.stores": "Store open_store",
    "host_shim.turn": "Turn",
}


def described(name, value):
    if inspect.isfunction(value):
        parameters = inspect.signature(value).parameters.values()
        bare = [
            p.replace(annotation=p.empty, default=p.default if p.default is p.empty else ...)
            for p in parameters
        ]
        yield f"{name}{inspect.Signature(bare)}".replace("Ellipsis", "...")
    elif inspect.isclass(value):
        fields = list(getattr(value, "__struct_fields__", inspect.get_annotations(value)))
        yield f"{name}: {' '.join(f for f in fields if f[0] != '_')}".rstrip(": ")
        for member, each in vars(value).items():
            own = member == "__init__" and not getattr(value, "_is_protocol", False)
            public = own or not member.startswith(("_", "test_", "model_"))
            if public and member not in fields:
                yield from described(f"{name}.{member}", each)
    else:
        yield name


def python_names():
    for path in (*WHOLE, *NAMED):
        module = importlib.import_module(path)
        homes = (path, *REEXPORTED.get(path, ()))
        own = [n for n, v in vars(module).items() if getattr(v, "__module__", "") in homes]
        for name in NAMED.get(path, "").split() or getattr(module, "__all__", own):
            if not name.startswith("_"):
                yield from described(f"{path}.{name}", getattr(module, name))


def surface():
    yield from python_names()
    yield from (f"setting {name}" for name in Settings.model_fields)
    for name, command in typer.main.get_command(cli._application()).commands.items():
        own = (p for p in command.params if p.name not in Settings.model_fields)
        yield f"command {name} {' '.join(p.opts[0] for p in own)}".strip()
    for way, kinds in (("in", wire.Incoming), ("out", wire.Outgoing)):
        for kind in typing.get_args(kinds):
            yield f"frame {way} {kind.__struct_config__.tag} {keys(kind)}".strip()
    yield from (f"event {kind.event_type} {keys(kind)}".strip() for kind in EVENT_TYPES)
    for file in sorted((Path(voice_assistant.__file__).parent / "app/server/routes").glob("*.py")):
        paths = re.findall(r'"(/(?:api/|ws|health)[^"`]*)"', file.read_text(encoding="utf-8"))
        yield from (f"route {path}" for path in paths)


def keys(kind):
    return " ".join(field.encode_name for field in msgspec.structs.fields(kind))


if __name__ == "__main__":
    print(*surface(), sep="\n")
