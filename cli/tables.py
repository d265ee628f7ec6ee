"""A query's result as aligned columns or as CSV."""

import csv
import io
import shutil
import sys

from rich.cells import cell_len, set_cell_size

import memreplay
from memreplay.render import cell, one_line, plain

_NARROWEST = 8


def aligned(table: memreplay.Table) -> str:
    """On a terminal, the widest columns are cut until the table fits."""
    rows = [[one_line(cell(value)) for value in row] for row in [table.columns, *table.rows]]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    if sys.stdout.isatty():
        room = shutil.get_terminal_size().columns - 2 * (len(widths) - 1)
        cap = next((cap for cap in range(room, _NARROWEST, -1) if sum(min(w, cap) for w in widths) <= room), _NARROWEST)
        widths = [min(width, cap) for width in widths]
    rows.insert(1, ["-" * width for width in widths])
    return "\n".join("  ".join(map(_sized, row, widths)).rstrip() for row in rows)


def as_csv(table: memreplay.Table) -> str:
    output = io.StringIO()
    csv.writer(output, lineterminator="\n").writerows([map(_csv_cell, row) for row in [table.columns, *table.rows]])
    return output.getvalue()


def _sized(text: str, width: int) -> str:
    return set_cell_size(text, width) if cell_len(text) <= width else set_cell_size(text, width - 1) + "…"


def _csv_cell(value: object) -> str:
    """A leading apostrophe keeps a spreadsheet from running text as a formula."""
    text = plain(cell(value))
    return f"'{text}" if isinstance(value, str) and text.startswith(("=", "+", "-", "@", "\t")) else text
