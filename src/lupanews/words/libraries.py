"""The versions of all that an article's lemmas depend on."""

import re
from collections.abc import Iterable, Mapping
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

import msgspec

RULES = "1"
"""Raise it with any change in this folder that changes lemmas."""
_PACKAGES = ("py3langid", "simplemma", "spacy")


def installed(pipelines: Iterable[str]) -> dict[str, str]:
    found = {name: _version(name) for name in (*_PACKAGES, *sorted(pipelines))}
    return {"rules": RULES, **found}


def are_older(these: Mapping[str, str], those: Mapping[str, str]) -> bool:
    """The first difference decides, so of two installations only one can be the older."""
    names = [name for name in these if name in those]
    return [_numbers(these[x]) for x in names] < [_numbers(those[x]) for x in names]


def differences(own: Mapping[str, str], stored: Mapping[str, str]) -> str:
    names = (name for name in own if stored.get(name, own[name]) != own[name])
    return ", ".join(f"{x} {stored[x]} there and {own[x]} here" for x in names)


@cache
def _version(name: str) -> str:
    """Cached, since a process keeps the code that it loaded while an upgrade replaces it."""
    if (meta := Path(name, "meta.json")).is_absolute() and meta.exists():
        return str(msgspec.json.decode(meta.read_bytes()).get("version"))
    try:
        return version(name)
    except PackageNotFoundError:
        return "none"


def _numbers(text: str) -> list[int]:
    return [int(number) for number in re.findall("[0-9]+", text)]
