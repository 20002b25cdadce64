"""Queueing what the assistant says, playing it, and waiting until it is heard."""
