"""Commands on the signals: what is rising, what is read, and what is clicked."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any

import click

from lupanews.article import parse_id, parse_language
from lupanews.cli.changes import parse_changes
from lupanews.cli.connection import connect, store_options
from lupanews.cli.output import format_option, print_records, print_values
from lupanews.cli.terminal import say
from lupanews.errors import UnknownArticle
from lupanews.settings import MAX_N

_COLUMNS = {
    "words": ("word", "lang", "articles", "ratio", "score"),
    "stories": ("id", "articles", "title", "words"),
    "most_read": ("id", "views", "readers", "title"),
    "together": ("count", "id", "with"),
}
_WHY_EMPTY = {
    "words": "A word rises when three or more of the latest articles have it and few older ones do."
    " For an archive, name a moment with --at.",
    "most_read": "No views in this period. They come from the widget, or by POST /v1/events.",
}


def _moment(context: click.Context, option: click.Parameter, text: str | None) -> float | None:
    if text is None:
        return None
    with suppress(ValueError):
        time = datetime.fromisoformat(text)
        return (time if time.tzinfo else time.replace(tzinfo=UTC)).timestamp()
    raise click.BadParameter(f"write a date such as 2008-09-15 or 2008-09-15T18:00, not {text!r}")


@click.command()
@click.option("-n", type=click.IntRange(1, MAX_N), default=10, metavar="N", help="Rows a part.")
@click.option("--only", type=click.Choice(list(_COLUMNS)), multiple=True, help="Just this part.")
@click.option(
    "--period",
    type=click.Choice(["now", "hour", "day"]),
    default="now",
    show_default=True,
    help="Of the most read.",
)
@click.option("--section", metavar="NAME", help="The most read of one section.")
@click.option("--id", metavar="ID", help="One article's readers, and what is read with it.")
@click.option("--lang", metavar="CODE", help="The words and stories of one language.")
@click.option(
    "--at", metavar="TIME", callback=_moment, help="The words and stories of a past moment."
)
@format_option
@store_options
def trending(n: int, only: tuple[str, ...], form: str, **options: Any) -> None:
    """Print the rising words and stories, the most read, and what is read together."""
    from lupanews.signals.report import Report, showable
    from lupanews.signals.worker import catch_up

    parts = only or list(_COLUMNS)
    if options["at"] is not None and not (parts := [x for x in parts if x in ("words", "stories")]):
        raise click.UsageError("--at applies only to words and stories")
    lang, found = parse_language(options["lang"]), dict[str, list[dict[str, Any]]]()
    with connect() as client:
        if (id := options["id"]) is not None and not showable(client.store, [parse_id(id)]):
            raise UnknownArticle(f"no article that may show has the id {id!r}")
        if {"words", "stories"} & set(parts):
            from lupanews.signals.news.trends import Trends

            found |= Trends(client.store, options["at"]).trending(n, lang)._asdict()
        catch_up(client.store)
        report = Report(client.store)
        found["most_read"] = report.most_read(
            options["period"], n, options["section"], options["id"]
        )
        found["together"] = [
            {"count": pair["count"], "id": first["id"], "with": second["id"]}
            for pair in report.together(n, options["id"])
            for first, second in [pair["articles"]]
        ]
    _print_parts({part: found[part] for part in parts}, form)
    for part in parts:
        if not found[part] and (why := _WHY_EMPTY.get(part)):
            say(why)


def _print_parts(parts: dict[str, list[dict[str, Any]]], form: str) -> None:
    if form != "table":
        columns = ["part", *dict.fromkeys(name for part in parts for name in _COLUMNS[part])]
        print_records(({"part": x, **row} for x in parts for row in parts[x]), form, columns)
        return
    for part, rows in parts.items():
        click.secho(part.replace("_", " ").capitalize(), bold=True)
        if rows:
            spelt = ({**row, "words": ", ".join(row.get("words", ()))} for row in rows)
            print_records(spelt, form, _COLUMNS[part])
        click.echo("" if rows else "(nothing)\n")


@click.group()
@store_options
def signals() -> None:
    """Inspect and set up the counting of readers' events."""


@signals.command()
@format_option
@store_options
def status(form: str) -> None:
    """Print the backlog of events, what became of the others, and how attention is spread."""
    from lupanews.signals.report import Report

    with connect() as client:
        report = Report(client.store)
        print_values({**report.status(), "concentration": report.concentration()}, form)


@signals.command()
@format_option
@store_options
def clicks(form: str) -> None:
    """Print the box's click-through by section and position, and over the last impressions."""
    from lupanews.signals.report import Report
    from lupanews.signals.worker import catch_up

    def rows(report: Report) -> Iterator[dict[str, Any]]:
        for part, found in report.click_through().items():
            yield from ({"part": part, **row} for row in found)

    with connect() as client:
        catch_up(client.store)
        columns = ("part", "section", "position", "impressions", "clicks", "rate")
        print_records(rows(Report(client.store)), form, columns)


@signals.command()
@click.argument("changes", metavar="[NAME=VALUE]...", nargs=-1)
@format_option
@store_options
def config(changes: tuple[str, ...], form: str) -> None:
    """Print the settings of the signals, after changing any that are given."""
    from lupanews.signals.configuring import configure
    from lupanews.signals.ledger import Ledger

    values = parse_changes(changes)
    with connect() as client:
        settings = configure(client.store, values) if values else Ledger(client.store).settings
        print_values(settings.as_dict(), form)


@signals.command()
@click.argument("reader")
@store_options
def forget(reader: str) -> None:
    """Erase what is known of a reader."""
    from lupanews.signals import personal

    with connect() as client:
        personal.forget(client.store, reader)
    say("Nothing is kept of that reader now.")
