"""Reads a shell command, without running it, so that a person can be asked about it.

`syntax` walks bash's grammar, `programs` knows what well-known programs do with their arguments,
and `effects` puts the result into words.
"""

from host_shim.shell.effects import Reading
from host_shim.shell.syntax import read_command

__all__ = ["Reading", "read_command"]
