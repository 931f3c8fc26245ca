"""A table of labelled pairs of articles."""

import csv
import math
from collections.abc import Iterator
from pathlib import Path

from lupanews.errors import LupaError
from lupanews.readers.source import UNDECODED, Source, unknown_encoding

_DELIMITERS = "\t;,"


def read_pairs(path: str, encoding: str | None = None) -> dict[tuple[str, str], float]:
    """Return each pair's label: the mean, if it is given more than once, either way round."""
    labels: dict[tuple[str, str], list[float]] = {}
    with Path(path).open("rb") as file:
        try:
            source = Source(path, file, encoding or "utf-8")
        except LookupError:
            raise LupaError(unknown_encoding(encoding)) from None
        for a, b, label in _labelled(source):
            labels.setdefault((min(a, b), max(a, b)), []).append(label)
    return {(a, b): sum(each) / len(each) for (a, b), each in labels.items() if a != b}


def _labelled(source: Source) -> Iterator[tuple[str, str, float]]:
    rows = _rows(source)
    header = next((names for _, row in rows if {"id_a", "id_b"} <= set(names := _names(row))), [])
    if "score" not in header:
        raise LupaError(f"{source.name}: no row names the columns id_a, id_b and score")
    for line, row in rows:
        cells = dict(zip(header, row, strict=False))
        if not (cells.get("id_a") and cells.get("id_b")) or any(row[len(header) :]):
            raise LupaError(str(source.fault(line, "a row needs two ids and a score, a cell each")))
        try:
            label = float(cells.get("score", "").replace(",", "."))
        except ValueError:
            label = math.nan
        if not 0 <= label < math.inf:
            cause = f"a score is a number from 0 up, not {cells.get('score', '')[:20]!r}"
            raise LupaError(str(source.fault(line, cause)))
        yield cells["id_a"], cells["id_b"], label


def _names(row: list[str]) -> list[str]:
    return [cell.lower() for cell in row]


def _rows(source: Source) -> Iterator[tuple[int, list[str]]]:
    start = next((text for _, text in source.peek(10) if "id_a" in text.lower()), "")
    delimiter = max(_DELIMITERS, key=start.count)
    for line, text in source.lines():
        if UNDECODED in text or "\0" in text:
            raise LupaError(str(source.encoding_fault(line)))
        try:
            row = next(csv.reader([text], delimiter=delimiter, skipinitialspace=True), [])
        except csv.Error as error:
            raise LupaError(str(source.fault(line, str(error)))) from None
        if any(row := [cell.strip() for cell in row]):
            yield line, row
    if source.failure:
        raise LupaError(str(source.failure))
