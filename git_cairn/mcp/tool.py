"""What a tool is, in terms that need none of the SDK."""

from collections.abc import Callable
from typing import NamedTuple


class Tool(NamedTuple):
    run: Callable[..., object]
    """It takes the store first. Its name, docstring and other parameters are what the client sees."""
    writes: bool = False
    destructive: bool = False
    network: bool = False
    also_reads: bool = False
    """For one that writes only when asked to, and so stays open in a read-only work tree."""


class Ready(str):
    """A result in which any stored text has been quoted already."""
