"""Language models behind the routing and rewriting protocols. Importing this loads no client."""

from voice_assistant.models.agent import AgentModel, agent_model
from voice_assistant.models.providers import build_model, close_model, destination
from voice_assistant.models.rewriter import ModelRewriter
from voice_assistant.models.router import ModelRouter

__all__ = [
    "AgentModel",
    "ModelRewriter",
    "ModelRouter",
    "agent_model",
    "build_model",
    "close_model",
    "destination",
]
