"""In the background: compiling the secret scanner's rules, which it then keeps on disk."""

from git_cairn import system
from git_cairn.store.ledger.scanner import load_scanner


def run(args: list[str]) -> None:
    system.lower_priority()
    load_scanner()
