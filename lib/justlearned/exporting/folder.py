"""`export`: writes the files, which replace an earlier export only once all are whole."""

from collections.abc import Collection
from pathlib import Path

from pyspark.sql import DataFrame

from justlearned.drafts import drafts_in
from justlearned.errors import JustLearnedError
from justlearned.exporting.codebook import CODEBOOK, DECLARED, codebook
from justlearned.exporting.methods import methods
from justlearned.exporting.workbook import write_workbook
from justlearned.logs.files.sources import URI
from justlearned.tables.destination import Directory
from justlearned.tables.exports import write_csv, write_parquet
from justlearned.tables.frames import frame_of, quoted
from justlearned.tables.results import Results

FORMATS = ("csv", "parquet", "xlsx")
SUMMARIES = (
    "kc_summary",
    "student_summary",
    "problem_summary",
    "fixes",
    "kc_params",
    "metrics",
    "bkt_comparison",
    "contrasts",
    "kc_contrasts",
)
METHODS, WORKBOOK = "methods.txt", "summaries.xlsx"


def export(
    results: Results, folder: str | Path, file_format: str, names: Collection[str]
) -> dict[str, int]:
    """Returns the rows written, by table."""
    if file_format not in FORMATS:
        raise JustLearnedError(f"The format is one of {', '.join(FORMATS)}, not {file_format!r}.")
    is_workbook = file_format == "xlsx"
    wanted = names or (SUMMARIES if is_workbook else results.names)
    tables = {name: _in_order(results, name) for name in wanted}
    meanings = frame_of(results.spark, CODEBOOK, codebook(tables))
    files = [WORKBOOK] if is_workbook else [f"{name}.{file_format}" for name in tables]
    target = _checked(folder, results, [*files, f"{CODEBOOK.name}.csv", METHODS])
    paragraphs = methods(results)
    with drafts_in(target) as drafts:
        (drafts / METHODS).write_text(f"{paragraphs}\n", encoding="utf-8")
        write_csv(meanings, drafts / f"{CODEBOOK.name}.csv")
        if is_workbook:
            sheets = tables | {CODEBOOK.name: meanings}
            counts = write_workbook(sheets, paragraphs, drafts / WORKBOOK)
            return {name: counts[name] for name in tables}
        write = write_csv if file_format == "csv" else write_parquet
        return {name: write(it, drafts / f"{name}.{file_format}") for name, it in tables.items()}


def _in_order(results: Results, name: str) -> DataFrame:
    return results.table(name).orderBy(*map(quoted, DECLARED[name].key))


def _checked(folder: str | Path, results: Results, files: list[str]) -> Path:
    if URI.match(str(folder)):
        raise JustLearnedError(f"{folder} is a URI. Export to a local folder, or to a volume.")
    target, place = Path(folder).expanduser().resolve(), results.destination
    if isinstance(place, Directory) and target.is_relative_to(Path(place.path).resolve()):
        raise JustLearnedError(
            f"{target} is among the results, where `erase` would miss it. Export beside them."
        )
    is_an_export = all((target / name).is_file() for name in files[-2:])
    if not is_an_export and (taken := [name for name in files if (target / name).exists()]):
        raise JustLearnedError(
            f"{target} already has {taken[0]}, which is not from an export. Choose another folder."
        )
    return target
