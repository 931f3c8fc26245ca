"""Keeps text from being a formula in a spreadsheet, in a way that reading the file undoes."""

import re

_FORMULA = re.compile(r"'*(?:[\t\r]|\s*[=+\-@])")


def guarded(cell: str) -> str:
    return "'" + cell if _FORMULA.match(cell) else cell


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _FORMULA.match(cell) else cell
