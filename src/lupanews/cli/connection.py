"""The options that name a store, which may stand before or after the command's name."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lupanews.cli.terminal import progress_bars
from lupanews.errors import LupaError

if TYPE_CHECKING:
    from lupanews.client import Client

_Command = TypeVar("_Command", bound=Callable[..., Any])

_OPTIONS = (
    ("--prefix", "NAME", "The start of every key. [env: LUPA_PREFIX; default: lupa]"),
    ("--data", "DIR", "The private server's folder, if there is no --redis. [env: LUPA_DATA]"),
    ("--redis", "URL", "A redis://, rediss:// or unix:// server. [env: LUPA_REDIS]"),
)


def store_options(command: _Command) -> _Command:
    def keep(context: click.Context, option: click.Parameter, value: str | None) -> None:
        if value is not None:
            context.ensure_object(dict)[option.name] = value

    for name, metavar, text in _OPTIONS:
        add = click.option(name, metavar=metavar, help=text, expose_value=False, callback=keep)
        command = add(command)
    return command


def named_store() -> dict[str, Any]:
    """Return the options that were given."""
    return click.get_current_context().ensure_object(dict)


@contextmanager
def connect() -> Iterator["Client"]:
    from redis import RedisError

    from lupanews.client import Client

    try:
        with progress_bars() as progress, Client(**named_store(), progress=progress) as client:
            yield client
    except RedisError as error:
        raise LupaError(f"Redis: {error}") from error
