"""Sequence files, which give each student's steps as lists: three-line files and pyKT's."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, dropwhile, islice, product

from justlearned.errors import JustLearnedError
from justlearned.logs.files.sources import Source
from justlearned.logs.files.text import FILLER, SEPARATORS, split_cells
from justlearned.logs.header import Header

Student = tuple[str, dict[str, list[str]]]
"""An id, and lists by pyKT's names for them."""

_UNDER_THE_LENGTH = {
    3: ("concepts", "responses"),
    4: ("questions", "concepts", "responses"),
    6: ("questions", "concepts", "responses", "timestamps", "usetimes"),
}
_COLUMNS = {"concepts": "kc", "responses": "correct", "questions": "problem", "timestamps": "stamp"}
_LISTS = (*_COLUMNS, "is_repeat", "selectmasks")
_NO_LIST = ["NA"]


def students_in(
    start: Sequence[str], lines: Iterator[str], source: Source
) -> tuple[str, Iterator[Student]] | None:
    """The layout's name and its students, if the first lines that are filled show one."""
    filled = (line for line in lines if line.strip(FILLER))
    for size in _UNDER_THE_LENGTH:
        blocks = [start[at : at + size] for at in range(0, len(start) - size + 1, size)]
        if blocks and all(map(_is_a_student, blocks)):
            return f"{size}-line sequences", _by_blocks(filled, size, source)
    for line, separator in product(start, SEPARATORS):
        header = Header(split_cells(line[:1000], separator) if "uid" in line.lower() else [])
        if all(map(header.find, ("uid", "concepts", "responses"))):
            return "pyKT sequences", _by_rows(dropwhile(line.__ne__, filled), header, separator)
    return None


def rows_of(students: Iterator[Student], between_kcs: str) -> Iterator[Iterable[str]]:
    """A plain log, header first."""
    first = list(islice(students, 1))
    names = [name for name in _COLUMNS if not first or name in first[0][1]]
    yield "student_id", *(_COLUMNS[name] for name in names)
    for student, lists in chain(first, students):
        if len(set(map(len, lists.values()))) > 1:
            raise JustLearnedError(f"The lists of student {student} differ in length. Mend them.")
        for step in _steps(lists, between_kcs):
            yield student, *(step.get(name, "") for name in names)


def _steps(lists: dict[str, list[str]], between_kcs: str) -> list[dict[str, str]]:
    """pyKT pads with -1, masks what an earlier row gave, and repeats an answer for each KC."""
    steps: list[dict[str, str]] = []
    for items in zip(*lists.values(), strict=True):
        step = dict(zip(lists, items, strict=True))
        if "-1" in (step["responses"], step.get("selectmasks")):
            continue
        if re.fullmatch(r"[\d_]+", step["concepts"]):
            step["concepts"] = step["concepts"].replace("_", between_kcs)
        if step.get("is_repeat") == "1" and steps:
            steps[-1]["concepts"] += between_kcs + step["concepts"]
        else:
            steps.append(step)
    return steps


def _items(line: str) -> list[str]:
    return [item.strip(' "') for item in re.split("[,;\t]", line.rstrip(FILLER))]


def _named(pairs: Iterable[tuple[str, list[str]]]) -> dict[str, list[str]]:
    return {
        name: items
        for name, items in pairs
        if name in ("concepts", "responses") or items not in (_NO_LIST, [""])
    }


def _is_a_student(block: Sequence[str]) -> bool:
    """A length, perhaps after an id, and then lists of that length."""
    first, *lists = map(_items, block)
    fits = all(str(len(items)) == first[-1] or items == _NO_LIST for items in lists)
    answers = lists[_UNDER_THE_LENGTH[len(block)].index("responses")]
    return len(first) <= 2 and fits and set(answers) <= {"0", "1", "-1"}


def _by_blocks(lines: Iterator[str], size: int, source: Source) -> Iterator[Student]:
    for number, block in enumerate(iter(lambda: list(islice(lines, size)), []), start=1):
        if len(block) < size or not _is_a_student(block):
            raise JustLearnedError(
                f"In {source.name}, the lines of student {number:,} are not a length and lists of "
                "that length, with answers of 0 or 1. Mend them, or download the file again."
            )
        first, *lists = map(_items, block)
        student = first[0] if len(first) == 2 else f"{source.stem}:{number}"
        yield student, _named(zip(_UNDER_THE_LENGTH[size], lists, strict=True))


def _by_rows(lines: Iterator[str], header: Header, separator: str) -> Iterator[Student]:
    places = {name: at for name in _LISTS for at in header.find(name)}
    for line in lines:
        cells = split_cells(line, separator)
        if tuple(cells) != header.names:
            cells += [""] * len(header.names)
            lists = ((name, _items(cells[at])) for name, at in places.items())
            yield cells[header.find("uid")[0]], _named(lists)
