"""Builds what the settings name, and runs the host with it."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass

import anyio

from host_shim import open_host
from host_shim.api import Clock
from host_shim.clock import SystemClock
from host_shim.host import LocalHost
from voice_assistant.app import parts
from voice_assistant.app.language_models import LanguageModels
from voice_assistant.app.settings import Settings
from voice_assistant.listening.vocabulary import Vocabulary
from voice_assistant.listening.whisper import Transcriber
from voice_assistant.plugin import VoicePlugin
from voice_assistant.routing.embedder import MiniLM
from voice_assistant.routing.local import LocalRouter
from voice_assistant.speaking.voices import SpokenVoice


@dataclass(frozen=True)
class Runtime:
    settings: Settings
    host: LocalHost
    plugin: VoicePlugin
    transcriber: Transcriber
    voice: SpokenVoice
    vocabulary: Vocabulary
    models: LanguageModels
    embedder: MiniLM

    async def warm(self, *, voice: bool = True) -> None:
        """Download and load the local router and the voice, which no deadline may cut short.

        Raises `ModelError` if the router's model cannot be had.
        """
        await parts.warm_router(self.embedder)
        if voice:
            await self.voice.warm([])

    def describe(self, *, hears: bool = True, speaks: bool = True) -> list[str]:
        """What is in use, what leaves the machine, and who pays."""
        settings = self.settings
        speech = [f"Whisper {self.transcriber.model}"] * hears + [self.voice.description] * speaks
        leaving = self.models.leaving()
        if parts.is_outside_agent(settings):
            agent = parts.agent_name(settings)
            leaving.append(
                f"requests and files go wherever {agent} sends them, paid by its own login or key"
            )
        if speaks and self.voice.sends_text_to:
            leaving.append(f"spoken replies go to {self.voice.sends_text_to}")
        using = [f"Agent: {parts.agent_name(settings)}", *self.models.in_use()]
        if speech:
            using.append(f"Speech: {', '.join(speech)}")
        privacy = f"Leaves this machine: {'; '.join(leaving)}." if leaving else None
        return [". ".join(using) + ".", privacy or "Nothing you say leaves this machine."]


@asynccontextmanager
async def open_runtime(settings: Settings, *, clock: Clock | None = None) -> AsyncIterator[Runtime]:
    """Whatever is wrong with the settings is raised before anything is stored."""
    clock = clock or SystemClock()
    voice = parts.voice(settings, clock)
    await anyio.to_thread.run_sync(parts.check_agent, settings)
    models = await anyio.to_thread.run_sync(LanguageModels, settings)
    embedder = MiniLM(settings.offline)
    plugin = VoicePlugin(
        models.plugin_settings(),
        router=models.router,
        local_router=LocalRouter(embedder),
        rewriter=models.rewriter,
        voice=voice,
    )
    async with open_host(
        settings.store_path,
        plugins=[plugin, models],
        agent=parts.agent_options(settings),
        drivers=parts.drivers(settings, embedder, models.task),
        clock=clock,
    ) as host:
        await host.store.sessions()  # Refuses a store that is damaged or too new.
        transcriber, vocabulary = parts.transcriber(settings), parts.vocabulary(settings)
        yield Runtime(settings, host, plugin, transcriber, voice, vocabulary, models, embedder)
