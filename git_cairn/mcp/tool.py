"""What a tool is, in terms that need none of the SDK."""

from collections.abc import Callable
from typing import NamedTuple


class Tool(NamedTuple):
    run: Callable[..., object]
    """It takes the store first. The client sees its name, docstring and other parameters.

    Unless it is declared with `modes.needs`, it is taken to write.
    """
    destructive: bool = False
    network: bool = False


class SafeText(str):
    """A result in which any stored text has been quoted already."""
