"""`voice-assistant serve`."""

import sys
from functools import partial
from typing import TYPE_CHECKING

import anyio

from voice_assistant.app.options import command
from voice_assistant.app.settings import Settings
from voice_assistant.app.terminal import note, show

if TYPE_CHECKING:
    from voice_assistant.app.server.service import Entrance


@command("Server", "Place", "Agent", "Models", "Speech", until_stopped=True)
async def serve(settings: Settings) -> None:
    """Start the service and print the page's address. This is the default command."""
    from voice_assistant.app.lifetime import stop_in_order
    from voice_assistant.app.server.service import open_entrance

    with open_entrance(settings) as entrance:
        await stop_in_order(partial(_run, settings, entrance))


async def _run(settings: Settings, entrance: "Entrance", stop: anyio.Event) -> None:
    from voice_assistant.app.lifetime import warm_up
    from voice_assistant.app.runtime import open_runtime
    from voice_assistant.app.server.service import serving

    async with (
        open_runtime(settings) as runtime,
        serving(runtime, entrance),
        anyio.create_task_group() as background,
    ):
        for line in runtime.describe():
            note(line)
        _print_addresses(settings, entrance)
        background.start_soon(warm_up, runtime)
        await stop.wait()
        background.cancel_scope.cancel()


def _print_addresses(settings: Settings, entrance: "Entrance") -> None:
    import segno

    from voice_assistant.app.server.certificate import fingerprint

    for address in entrance.addresses:
        show(entrance.link(address))
        if settings.phone and address in entrance.remote_addresses:
            segno.make_qr(entrance.link(address)).terminal(sys.stderr, compact=True, border=2)
    if settings.phone and not entrance.remote_addresses:
        note("This machine is on no network, so no phone can reach it.")
    if entrance.certificate and not settings.cert:
        note("The browser will warn once, as the certificate is self-signed. Its SHA-256 is:")
        note(fingerprint(entrance.certificate))
    if entrance.remote_addresses and not entrance.tls:
        note("Without HTTPS the network can read the token, and browsers give no microphone.")
