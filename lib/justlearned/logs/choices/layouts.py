"""Finds each source's layout, and says what a source is when it has none."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence

from justlearned.errors import JustLearnedError
from justlearned.logs.choices.sample import Sample, shared_student
from justlearned.logs.files.head import Head
from justlearned.logs.files.sources import Source
from justlearned.logs.formats import known_columns
from justlearned.logs.header import key
from justlearned.logs.layout import FILE_NAME, Layout, recognise
from justlearned.settings.input import InputSettings
from justlearned.text import set_option

_KDD_SUBMISSION_FORM = ["row", "correctfirstattempt"]


def recognise_all(heads: Mapping[Source, Head], settings: InputSettings) -> list[Sample]:
    """What comes with logs and is none, such as a sheet of notes, is left out."""
    layouts: dict[tuple[str, ...], Layout] = {}
    samples, refusals = [], []
    for source, head in heads.items():
        if source.kind == "sheet" and source.member not in (settings.sheets or [source.member]):
            continue
        try:
            if head.names not in layouts:
                layouts[head.names] = recognise(source.name, head.names, settings)
            samples.append(Sample(source, head, layouts[head.names]))
        except JustLearnedError as error:
            shape = _other_shape(head, settings)
            refusal = JustLearnedError(f"{source.name} {shape}" if shape else str(error))
            if not _may_be_no_log(source, head, settings):
                raise refusal from None
            refusals.append((len(known_columns(head.names, settings)), refusal))
    if not samples:
        no_sheet = JustLearnedError("The workbook has no sheet that input.sheets names.")
        raise max(refusals, key=lambda it: it[0])[1] if refusals else no_sheet
    return samples


def _may_be_no_log(source: Source, head: Head, settings: InputSettings) -> bool:
    is_notes = source.kind == "sheet" or re.match("readme|licen[cs]e", source.stem.lower())
    is_form = list(map(key, head.names)) == _KDD_SUBMISSION_FORM
    return is_form or bool(is_notes and len(known_columns(head.names, settings)) < 3)


def _other_shape(head: Head, settings: InputSettings) -> str | None:
    """Where columns are not found, no mapping helps if the file has another shape altogether."""
    if re.match(r"[\[{]$|\[\{", "".join(head.names[:1])):
        return "is JSON, but not one object to a line. Save it as JSON Lines."
    columns = list(zip(head.names, *head.sample[:200], strict=False)) if head.sample else []
    known = known_columns(head.names, settings)
    if not known and 2 * sum(name in cells for name, *cells in columns) >= len(columns) > 2:
        return (
            "has no header. Add a first line that names its columns, in their order: "
            "student_id, kc, correct and any others."
        )
    marks = [name for name, *cells in columns if set(cells) <= {"0", "1", "", *settings.missing}]
    if len(marks) > max(2, len(columns) // 2) and len(known) < 2:
        student = next((name for name in head.names if name not in marks), "student_id")
        return (
            "is wide, with a column for each question. Give each answer a row, as pandas does with "
            f"melt({student!r}, var_name='kc', value_name='correct'), and "
            f"{set_option('input.columns.student_id', student)}. Where questions share KCs, use "
            "var_name='problem' and input.kc_map."
        )
    return None


def refuse_mixture(samples: Sequence[Sample], settings: InputSettings) -> None:
    def kind(layout: Layout) -> str:
        grain = layout.grain(settings.repeats)
        rows = "steps" if grain == "step" else f"actions grouped by {grain}"
        return f"{rows}, ordered by {next(filter(layout.has, ('time', 'order')), 'file order')}"

    first = samples[0].layout
    for _, _, other in samples:
        if other is not first and kind(other) != kind(first):
            raise JustLearnedError(
                f"These logs cannot be read as one: the rows of {first.source} are {kind(first)}, "
                f"and those of {other.source} are {kind(other)}. Run them separately, or give "
                "them the same columns."
            )
    by_name = FILE_NAME in settings.columns.values()
    stems = Counter(it.source.stem for it in samples if by_name or "-line" in it.head.saved_as)
    if twice := [stem for stem, count in stems.items() if count > 1]:
        raise JustLearnedError(
            f"Several files are named {twice[0]}, and students are named after their files. "
            "Rename them, or if they are one student's, join them."
        )
    for path in {it.source.path for it in samples if it.source.kind == "sheet"}:
        sheets = [sample for sample in samples if sample.source.path == path]
        if not settings.sheets and (student := shared_student(sheets)):
            names = ",".join(str(sheet.source.member) for sheet in sheets)
            raise JustLearnedError(
                f"Student {student} is on several sheets of {path}, which may repeat each other. "
                f"List those to read, as in {set_option('input.sheets', names)}"
            )
