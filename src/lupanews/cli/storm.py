"""Commands that run a topology on Apache Storm."""

import os
import re
import warnings
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec
from typing import Any, TypeVar

import click

from lupanews.cli.connection import connect, named_store, store_options
from lupanews.cli.terminal import counted, say
from lupanews.errors import LupaError

_Command = TypeVar("_Command", bound=Callable[..., Any])

NIMBUS_PORT = 6627
_OPTIONS = (
    ("tuple-timeout", "SECONDS", 30, "When a batch that is not listed is sent again."),
    ("compare-tasks", "N", 2, "Processes that compare. Each holds its share of the index."),
    ("lemmatise-tasks", "N", 2, "Processes that lemmatise."),
)


def _topology_options(command: _Command) -> _Command:
    for name, metavar, default, text in _OPTIONS:
        variable = f"LUPA_{name.upper().replace('-', '_')}"
        command = click.option(
            f"--{name}",
            type=click.IntRange(min=1),
            metavar=metavar,
            envvar=variable,
            help=f"{text} [env: {variable}; default: {default}]",
        )(command)
    return click.argument("kind", type=click.Choice(["exact", "clustered", "signals"]))(command)


def _parse_address(context: click.Context, option: click.Parameter, text: str) -> tuple[str, int]:
    match = re.fullmatch(r"([\w.-]+)(?::([0-9]{1,5}))?", text)
    if not match or not 0 < int(match[2] or NIMBUS_PORT) < 2**16:
        raise click.BadParameter(f"write HOST or HOST:PORT, not {text!r}")
    return match[1], int(match[2] or NIMBUS_PORT)


@click.group()
def storm() -> None:
    """Keep the lists right, or count events, with Apache Storm, here or on a cluster."""


@storm.command()
@_topology_options
@store_options
def run(kind: str, **options: int | None) -> None:
    """Run a topology on this machine until stopped, with no port open to the outside.

    It needs Java. The first run installs Storm with Maven, unless STORM_HOME names one.
    """
    from lupanews.storm.jar import topology_jar
    from lupanews.storm.local import LocalStorm, flux_definition

    with suppress(KeyboardInterrupt):
        definition = flux_definition(_define(kind, options), kind)
        local = LocalStorm.install(say)
        with connect() as client:
            client.store.redis.ping()
            say(f"Starting the {kind} topology on Storm. Ctrl-C stops it.")
            local.run(topology_jar(), definition, client.url)


@storm.command()
@click.option(
    "--nimbus",
    metavar="HOST[:PORT]",
    default=f"127.0.0.1:{NIMBUS_PORT}",
    show_default=True,
    callback=_parse_address,
    help="Nimbus's address. With --ssh, as that host sees it.",
)
@click.option("--ssh", metavar="[USER@]HOST", help="Tunnel through this host.")
@click.option(
    "--workers",
    type=click.IntRange(min=1),
    metavar="N",
    help="Worker JVMs. [default: one for each supervisor]",
)
@click.option(
    "--virtualenv",
    metavar="DIR",
    help="Lupa's virtualenv on the supervisors, if it is not on their PATH.",
)
@click.option("--name", metavar="NAME", help="The name in Storm. [default: the topology's]")
@click.option("--replace", is_flag=True, help="Kill a running topology of the same name.")
@_topology_options
@store_options
def submit(
    kind: str,
    nimbus: tuple[str, int],
    ssh: str | None,
    workers: int | None,
    virtualenv: str | None,
    name: str | None,
    replace: bool,
    **options: int | None,
) -> None:
    """Send a topology to a cluster, whose supervisors name the server in LUPA_REDIS."""
    if named_store().keys() - {"prefix"}:
        raise click.UsageError(
            "--redis and --data do not reach a cluster, since Storm logs all that is submitted. "
            "Set LUPA_REDIS in each supervisor's environment."
        )
    topology = _define(kind, options)
    from lupanews.storm import nimbus as cluster

    if virtualenv:
        cluster.use_virtualenv(topology, virtualenv)
    with cluster.connect(*nimbus, ssh) as client:
        workers = cluster.submit(client, topology, name or kind, workers=workers, replace=replace)
    say(f"Submitted {name or kind}, for {counted(workers, 'worker')}.")


def _define(kind: str, options: dict[str, int | None]) -> Any:
    """Pass the options on by the environment, as they reach a topology under `sparse`."""
    if not find_spec("streamparse"):
        raise LupaError(
            "Storm needs the extra `storm`. In Lupa's checkout, run: pip install '.[storm]'"
        )
    from lupanews.store.keys import Keys

    for name, value in {**options, "prefix": named_store().get("prefix")}.items():
        if value:
            os.environ[f"LUPA_{name.upper()}"] = str(value)
    Keys()  # Refuses a bad prefix before any component meets it.
    # streamparse's dependencies announce their age when they are imported.
    with warnings.catch_warnings(action="ignore"):
        from lupanews.storm import topology

    if kind == "signals":
        return topology.define_signals()
    return topology.define(clustered=kind == "clustered")
