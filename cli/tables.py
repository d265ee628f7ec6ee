"""A query's result as aligned columns or as CSV."""

import csv
import io
import shutil
import sys

from rich.cells import cell_len, set_cell_size

import memreplay
from memreplay.render import cell, one_line, plain

_NARROWEST = 10  # an id stays whole


def aligned(table: memreplay.Table) -> str:
    """On a terminal, the widest columns are cut until the table fits. If it cannot, each row becomes a block."""
    rows = [[one_line(cell(value)) for value in row] for row in [table.columns, *table.rows]]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if sys.stdout.isatty():
        columns = shutil.get_terminal_size().columns
        room = columns - 2 * (len(widths) - 1)
        caps = range(columns, _NARROWEST - 1, -1)
        if not (cap := next((cap for cap in caps if sum(min(width, cap) for width in widths) <= room), None)):
            return _blocks(rows[0], rows[1:] or [[""] * len(widths)], columns)
        widths = [min(width, cap) for width in widths]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(_sized, row, widths)).rstrip() for row in rows)


def as_csv(table: memreplay.Table) -> str:
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows([map(_csv_cell, row) for row in [table.columns, *table.rows]])
    return output.getvalue()


def _blocks(names: list[str], rows: list[list[str]], columns: int) -> str:
    width = min(max(map(cell_len, names)), columns // 2)

    def line(name: str, value: str) -> str:
        return _sized(f"{_sized(name, width)}  {value}", columns).rstrip()

    return "\n\n".join("\n".join(map(line, names, row)) for row in rows)


def _sized(text: str, width: int) -> str:
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def _csv_cell(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    text = plain(cell(value))
    return f"'{text}" if isinstance(value, str) and text.startswith(("=", "+", "-", "@", "\t")) else text
