"""Tables as the sheets of one Excel workbook."""

from collections.abc import Mapping
from pathlib import Path

from pyspark.sql import DataFrame
from xlsxwriter import Workbook

from justlearned.errors import JustLearnedError
from justlearned.tables.exports import flat_parts

MOST_ROWS = 2**20 - 1
_OPTIONS = {
    "constant_memory": True,
    "strings_to_formulas": False,
    "strings_to_urls": False,
    "nan_inf_to_errors": True,
    "default_date_format": "yyyy-mm-dd hh:mm:ss",
    "use_zip64": True,
}


def write_workbook(tables: Mapping[str, DataFrame], methods: str, path: Path) -> dict[str, int]:
    """Text stays text, however like a formula, a date or a number. Returns the rows written."""
    counts = {name: frame.count() for name, frame in tables.items()}
    if too_long := [name for name, n_rows in counts.items() if n_rows > MOST_ROWS]:
        raise JustLearnedError(
            f"A sheet holds {MOST_ROWS:,} rows, and {too_long[0]} has {counts[too_long[0]]:,}. "
            "Export it as csv or parquet."
        )
    # Its rows wait in files meanwhile, which belong in the user's own folder.
    with Workbook(path, _OPTIONS | {"tmpdir": path.parent}) as book:
        bold = book.add_format({"bold": True})
        for name, frame in tables.items():
            sheet = book.add_worksheet(name)
            sheet.add_write_handler(str, type(sheet).write_string)  # or "{=...}" is a formula
            sheet.freeze_panes(1, 0)
            sheet.set_column(0, len(frame.columns) - 1, 20)
            sheet.write_row(0, 0, frame.columns, bold)
            parts = (part.to_pydict().values() for part in flat_parts(frame))
            for at, row in enumerate((it for part in parts for it in zip(*part, strict=True)), 1):
                sheet.write_row(at, 0, row)
        sheet = book.add_worksheet("methods")
        sheet.set_column(0, 0, 120, book.add_format({"text_wrap": True, "valign": "top"}))
        sheet.write_column(0, 0, methods.split("\n\n"))
    return counts
