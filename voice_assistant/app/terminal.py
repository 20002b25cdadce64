"""Writing to a terminal. Text from users and agents is shown, and never obeyed."""

import io
import os
import re
import shlex
import subprocess
import sys
import textwrap

import anyio
import typer

# Control characters, and the marks that reorder or split a line as it is drawn.
_UNSAFE = re.compile("[\0-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff]")


def plain(text: str) -> str:
    """The text with each character that a terminal would act on spelled out."""
    return _UNSAFE.sub(lambda found: ascii(found[0])[1:-1], text.replace("\r\n", "\n"))


def one_line(text: str) -> str:
    return re.sub(r"\s*\n\s*", " ", plain(text)).strip()


def show(text: str, *, label: str = "", colour: str | None = None, dim: bool = False) -> None:
    """A result, on standard output. Later lines are indented to stand clear of the label."""
    body = plain(text).replace("\n", "\n" + " " * len(label))
    start = typer.style(label, fg=colour, bold=True) if label.strip() else label
    typer.echo(start + (typer.style(body, dim=True) if dim else body))


def show_json(encoded: bytes) -> None:
    """One line of JSON in UTF-8, whatever the terminal's encoding."""
    text = _UNSAFE.sub(lambda found: f"\\u{ord(found[0]):04x}", encoded.decode())
    typer.echo(text.encode())


def note(text: str) -> None:
    """One line that is no result, on standard error."""
    typer.secho(one_line(text), err=True, dim=True)


def complain(text: str) -> None:
    typer.secho(one_line(text), err=True, fg="red")


def is_interactive() -> bool:
    return bool(sys.stdin and sys.stdin.isatty() and sys.stderr.isatty())


def show_quoted(text: str) -> None:
    """What the user is asked to approve, whole, on standard error with the prompt."""
    if text.strip():
        typer.echo(textwrap.indent(plain(text.rstrip()), "    | ", lambda _: True), err=True)


async def prompt(question: str) -> str:
    """The user's answer, or "" at the end of input."""
    if sys.platform != "win32":
        import termios

        # What was typed before the question is no answer to it.
        termios.tcflush(sys.stdin, termios.TCIFLUSH)
    typer.secho(question, err=True, nl=False, bold=True)
    return (await read_line() or "").strip()


async def read_line() -> str | None:
    """The next line of standard input, or None at its end."""
    if sys.stdin is None:
        return None
    encoding = os.device_encoding(sys.stdin.fileno()) or "utf-8-sig"
    # Unbuffered: a thread left waiting on the buffer's lock would abort Python's exit.
    raw = io.FileIO(sys.stdin.fileno(), closefd=False)
    try:
        line = await anyio.to_thread.run_sync(raw.readline, abandon_on_cancel=True)
    finally:
        raw.close()
    return line.decode(encoding, "replace").rstrip("\r\n") if line else None


def command_line(words: list[str]) -> str:
    return subprocess.list2cmdline(words) if sys.platform == "win32" else shlex.join(words)
