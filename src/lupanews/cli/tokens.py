"""Commands that say who may use the HTTP service."""

import click
import msgspec

from lupanews.cli.connection import connect, named_store, store_options
from lupanews.cli.output import format_option, print_records
from lupanews.cli.terminal import say


@click.group()
@store_options
def token() -> None:
    """Make and revoke tokens for the HTTP API."""


@token.command()
@click.argument("name")
@click.option(
    "--role",
    type=click.Choice(["cms", "editor", "metrics"]),
    required=True,
    help="The one job that it may do.",
)
@store_options
def create(name: str, role: str) -> None:
    """Print a new token. Only its hash is kept, so it can't be shown again."""
    from lupanews.store.tokens import Role, Tokens

    with connect() as client:
        click.echo(Tokens(client.store).create(name, Role(role)))


@token.command()
@click.argument("name")
@store_options
def revoke(name: str) -> None:
    """End a token at once, on every server of the store."""
    from lupanews.store.tokens import Tokens

    with connect() as client:
        Tokens(client.store).revoke(name)
    say(f"Revoked {name!r}.")


@token.command("list")
@format_option
@store_options
def list_(form: str) -> None:
    """Print the names and roles of the tokens."""
    from lupanews.store.tokens import Tokens

    with connect() as client:
        holders = Tokens(client.store).holders()
    print_records(msgspec.to_builtins(holders), form, ("name", "role", "created"))


@token.command()
@store_options
def owner() -> None:
    """Print the owner's token, which may do everything."""
    from lupanews.web.owner import owner_token

    click.echo(owner_token(named_store().get("data")))
