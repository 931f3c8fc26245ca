"""Data on standard output: a table on a terminal, JSON Lines in a pipe, or CSV."""

import csv
import io
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import click
import msgspec

from lupanews.cli.terminal import printable
from lupanews.lists.row import RelatedList
from lupanews.spreadsheet import guarded

_LIST_COLUMNS = ("id", "rank", "related_id", "score", "distance", "title", "url", "words")
_TABLE_WORDS = 8
_CELL_WIDTH = 100

format_option = click.option(
    "--format",
    "form",
    type=click.Choice(["table", "jsonl", "csv"]),
    default=lambda: "table" if sys.stdout.isatty() else "jsonl",
    help="[default: a table on a terminal, JSON Lines in a pipe]",
)


def print_lists(lists: Iterable[RelatedList], form: str, titles: Mapping[str, str]) -> None:
    """`titles` has the lists' own articles' titles, for a table's headings."""
    if form == "jsonl":
        _print_jsonl(lists)
    elif form == "csv":
        _print_csv((row for each in lists for row in _flat(each)), _LIST_COLUMNS)
    else:
        for each in lists:
            click.echo("\n".join([*_list_lines(each, titles.get(each["id"] or "", "")), ""]))


def print_records(records: Iterable[Mapping[str, Any]], form: str, columns: Sequence[str]) -> None:
    if form == "jsonl":
        _print_jsonl(records)
    elif form == "csv":
        _print_csv(records, columns)
    else:
        _print_table([columns, *([record.get(name) for name in columns] for record in records)])


def print_values(values: Mapping[str, Any], form: str) -> None:
    """Print one record, which a table shows with a field a line."""
    if form == "table":
        _print_table(values.items())
    else:
        print_records([values], form, list(values))


def _print_jsonl(records: Iterable[object]) -> None:
    sys.stdout.buffer.writelines(msgspec.json.encode(record) + b"\n" for record in records)
    sys.stdout.buffer.flush()


def _print_csv(records: Iterable[Mapping[str, Any]], columns: Sequence[str]) -> None:
    out = io.TextIOWrapper(sys.stdout.buffer, "utf-8", newline="")
    writer = csv.writer(out)
    writer.writerow(columns)
    writer.writerows([guarded(_text(record.get(name))) for name in columns] for record in records)
    out.detach().flush()


def _print_table(rows: Iterable[Sequence[object]]) -> None:
    cells = [[_clipped(printable(_text(cell))) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        click.echo("  ".join(map(str.ljust, row, widths)).rstrip())


def _list_lines(each: RelatedList, title: str) -> Iterator[str]:
    yield click.style(printable(f"{each['id'] or 'Draft'}  {title}".rstrip()), bold=True)
    width = max((len(entry["id"]) for entry in each["related"]), default=0)
    for entry in each["related"]:
        pin = "  (pinned)" if "pinned" in entry else ""
        yield printable(
            f"  {entry['score']:.2f}  {entry['id']:<{width}}  {entry['title']}{pin}".rstrip()
        )
        if words := list(entry.get("words", {}).items())[:_TABLE_WORDS]:
            parts = ", ".join(f"{word} {part:.3f}" for word, part in words)
            yield click.style(printable(f"        {parts}"), dim=True)
    if not each["related"]:
        yield "  (nothing related)"


def _flat(each: RelatedList) -> list[dict[str, Any]]:
    return [
        {**entry, "id": each["id"], "rank": rank, "related_id": entry["id"]}
        for rank, entry in enumerate(each["related"], 1)
    ] or [{"id": each["id"]}]


def _text(value: object) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return msgspec.json.encode(value).decode()


def _clipped(text: str) -> str:
    return text if len(text) <= _CELL_WIDTH else text[: _CELL_WIDTH - 1] + "…"
