"""The folders that the wheel carries: `completions`, `githooks`, `notes_schema` and `skills`."""

import os


def folder(name: str) -> str:
    """Inside the package when installed from a wheel, beside it in a checkout."""
    package = os.path.dirname(os.path.abspath(__file__))
    inside = os.path.join(package, "_shipped", name)
    return inside if os.path.isdir(inside) else os.path.join(os.path.dirname(package), name)
