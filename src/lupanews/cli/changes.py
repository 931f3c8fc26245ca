"""Changes of settings, as a command line gives them."""

from contextlib import suppress

import click
import msgspec


def parse_changes(changes: tuple[str, ...]) -> dict[str, object]:
    """Read each NAME=VALUE. A value is JSON, or else plain text."""
    values: dict[str, object] = {}
    for change in changes:
        name, equals, text = change.partition("=")
        if not equals:
            raise click.UsageError(f"write a change as NAME=VALUE, such as n=8, not {change!r}")
        name = name.replace("-", "_")
        values[name] = text
        with suppress(msgspec.DecodeError):
            values[name] = msgspec.json.decode(text)
    return values
