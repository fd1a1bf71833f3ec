"""Finding the table in a delimited text file, however a spreadsheet or a person saved it."""

import csv
import io
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from gac.errors import GacError
from gac.labels.label import refuse

DELIMITERS = ",;\t|"
HOW_TO_SAVE = 'save it as "CSV UTF-8"'

Value = TypeVar("Value")


class BadCell(Exception):
    """Why a cell cannot be used, worded to follow its column's name and its value."""


@dataclass(frozen=True)
class Sheet:
    """The rows below a header. Cells are stripped, and the row at index i is at `places[i]`."""

    delimiter: str
    places: list[str]
    columns: dict[str, list[str]]

    def cells(self, column: str) -> list[str]:
        """A column's text; an absent column is an empty one."""
        return self.columns.get(column, [""] * len(self.places))

    def parse(self, column: str, parser: Callable[[str], Value]) -> list[Value]:
        """Parse a whole column, then report its first bad cell and how many share the cause."""
        values = []
        by_cause: dict[str, list[str]] = {}
        for place, cell in zip(self.places, self.cells(column), strict=True):
            try:
                values.append(parser(cell))
            except BadCell as cause:
                subject = f"{column} {cell!r}" if cell else column
                by_cause.setdefault(str(cause), []).append(f"{place}: {subject} {cause}.")
        for problems in by_cause.values():
            refuse(problems)
        return values


def read_sheet(path: Path, headings: Mapping[str, str], required: Sequence[str]) -> Sheet:
    """Read the table whose header is the first line that names all the `required` columns.

    `headings` maps a heading, as lower-case letters and digits only, to the column that it names.
    Other columns, lines above the header, empty rows and repeats of the header are left out.
    """
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError as error:
        raise GacError(f"{path} is not UTF-8 text; {HOW_TO_SAVE}.") from error

    def columns_named(cells: list[str]) -> list[str | None]:
        return [headings.get(re.sub(r"[\W_]", "", cell).casefold()) for cell in cells]

    lines = io.StringIO(text)
    for header_row, line in enumerate(lines, start=1):
        for delimiter in DELIMITERS:
            header = columns_named(_split(line, delimiter))
            if set(required) <= set(header):
                rows = _rows(lines, delimiter, path.name, header_row + 1)
                body = {place: row for place, row in rows.items() if columns_named(row) != header}
                return _tabulate(body, header, delimiter, f"{path.name}, row {header_row}")
    raise GacError(
        f"{path} has no header row with the columns {' and '.join(required)}; "
        f"add one, and {HOW_TO_SAVE}."
    )


def _split(line: str, delimiter: str) -> list[str]:
    """A line's cells. The csv module refuses very long ones, and no header is that long."""
    line = line[: csv.field_size_limit()]
    return next(csv.reader([line], delimiter=delimiter, skipinitialspace=True))


def _rows(lines: io.StringIO, delimiter: str, name: str, number: int) -> dict[str, list[str]]:
    """The rows that hold anything, by their place, counted from `number` as a spreadsheet does."""
    rows = {}
    try:
        # Strict, or a quote left open would silently swallow the rows below it.
        for row in csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=True):
            cells = [cell.strip() for cell in row]
            if any(cells):
                rows[f"{name}, row {number}"] = cells
            number += 1
    except csv.Error as error:
        raise GacError(
            f"{name}, row {number}: a quote is left open or followed by text; "
            "put quotes around the whole cell, or remove them."
        ) from error
    return rows


def _tabulate(
    rows: dict[str, list[str]], header: list[str | None], delimiter: str, header_place: str
) -> Sheet:
    refuse(
        [
            f"{place}: more cells than the header's {len(header)}; "
            f"name every column, and put quotes around a value that holds {delimiter!r}."
            for place, row in rows.items()
            if any(row[len(header) :])
        ]
    )
    columns: dict[str, list[str]] = {}
    for index, column in enumerate(header):
        if column in columns:
            raise GacError(f"{header_place}: two columns are named {column!r}; rename one.")
        if column:
            columns[column] = [row[index] if index < len(row) else "" for row in rows.values()]
    return Sheet(delimiter, list(rows), columns)
