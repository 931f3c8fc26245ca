"""Commands with which editors have the last word on a list."""

import click

from lupanews.cli.connection import connect, store_options
from lupanews.cli.output import format_option, print_records
from lupanews.errors import LupaError
from lupanews.lists.row import BLOCK, PIN


def _rule_command(kind: str, text: str) -> click.Command:
    @click.command(kind, help=text)
    @click.argument("ids", metavar="[ID] TARGET", nargs=-1, required=True)
    @click.option("--everywhere", is_flag=True, help="On every list, in place of ID's.")
    @click.option("--undo", is_flag=True, help=f"Take the {kind} back.")
    @store_options
    def command(ids: tuple[str, ...], everywhere: bool, undo: bool) -> None:
        if len(ids) != (1 if everywhere else 2):
            raise click.UsageError("give ID and TARGET, or --everywhere and TARGET")
        on, target = None if everywhere else ids[0], ids[-1]
        with connect() as client:
            if undo and target not in client.rules(on)[f"{kind}s"]:
                raise LupaError(f"there is no such {kind} of {target!r}; `lupa rules` prints them")
            client.set_rule(None if undo else kind, target, on=on)

    return command


pin = _rule_command(PIN, "Put TARGET at the top of ID's list.")
block = _rule_command(BLOCK, "Keep TARGET out of ID's list.")


@click.command()
@format_option
@store_options
def rules(form: str) -> None:
    """Print every pin and block. A site-wide one is on no id."""
    with connect() as client:
        found = sorted(client.store.rules.all().items())
    records = (
        {"on": on or None, "rule": kind, "target": target}
        for on, targets in found
        for target, kind in targets.items()
    )
    print_records(records, form, ("on", "rule", "target"))
