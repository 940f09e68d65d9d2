"""Showing text that came from a log."""

import shlex


def counted(n: int, noun: str) -> str:
    plural = f"{noun[:-1]}ies" if noun.endswith("ty") else f"{noun}s"
    return f"{n:,} {noun if n == 1 else plural}"


def set_option(key: str, value: str) -> str:
    """As advice, safe to paste into a shell whatever the value holds."""
    return f"--set {shlex.quote(f'{key}={value}')}"


def printable(text: str, longest: int | None = None) -> str:
    """On one line, with control characters spelt out so that nothing acts on them."""
    shown = "".join(each if each.isprintable() else repr(each)[1:-1] for each in text)
    return shown if longest is None or len(shown) <= longest else f"{shown[: longest - 1]}…"
