"""Builds the voice, the models, the agent and the host that the settings name."""
