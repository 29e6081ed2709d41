"""Pieces of text that every target is made of."""

from __future__ import annotations

import textwrap
from collections.abc import Iterable

NOTICE = "Generated from the operators' declarations by `make generate`. Do not edit."


def when(condition: object, text: str) -> str:
    return text if condition else ""


def commas(*parts: str | Iterable[str]) -> str:
    """Joins strings and lists of strings, leaving out the empty ones."""
    items = [item for part in parts for item in ([part] if isinstance(part, str) else part)]
    return ", ".join(filter(None, items))


def one_of(words: Iterable[str]) -> str:
    *others, last = words
    return " or ".join(filter(None, [commas(others), last]))


def camel_case(name: str) -> str:
    return name.title().replace("_", "")


def hanging(text: str, first: str, rest: str, width: int = 100) -> str:
    """One paragraph, with a start for its first line and one for the rest."""
    return textwrap.fill(
        " ".join(text.split()), width, initial_indent=first, subsequent_indent=rest
    )


def wrapped(text: str, prefix: str, width: int = 100) -> str:
    """Paragraphs as lines that start with `prefix`."""
    paragraphs = [hanging(it, prefix, prefix, width) for it in text.strip().split("\n\n")]
    return f"\n{prefix.rstrip()}\n".join(paragraphs)
