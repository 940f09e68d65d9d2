"""Reads a file of outside scores, such as a post-test, with a row for each student."""

from collections.abc import Collection, Container, Sequence
from pathlib import Path
from typing import NamedTuple

from justlearned.errors import JustLearnedError
from justlearned.logs.files.head import Head, whole_file
from justlearned.logs.formats import STUDENT_NAMES
from justlearned.logs.header import Header
from justlearned.logs.missing_scores import missing_codes
from justlearned.logs.values import numbers
from justlearned.logs.values.names import tidy
from justlearned.settings.input import InputSettings

Codes = Collection[str | float] | str | float | None
ByStudent = dict[str, float | None]
"""None where the cell is empty, or holds a code for no score."""


class ScoreColumns(NamedTuple):
    """The file's names for them. The first two are found if they are not given."""

    student: str | None = None
    score: str | None = None
    covariates: Sequence[str] = ()


class Scores(NamedTuple):
    by_student: ByStudent
    covariates: dict[str, ByStudent]
    coded: list[float]
    """Each code for no score, as often as it came."""
    name: str
    """The score's column."""


def read_scores(
    path: str | Path,
    settings: InputSettings,
    missing: Codes = None,
    columns: ScoreColumns = ScoreColumns(),  # noqa: B008 (it is immutable)
    has_score: bool = True,
    students: Container[str] = (),
) -> Scores:
    """-999 and its like stand for no score. `missing` lists any further codes that do."""
    named = (
        columns.student,
        settings.columns.get("student_id"),
        columns.score,
        "score",
        *columns.covariates,
    )
    known = {str(number): name for number, name in enumerate(named) if name}
    head = whole_file(path, InputSettings(columns=known, encoding=settings.encoding))
    file = _ScoreFile(path, head, settings, missing)
    student = file.student_column(columns.student, students)
    covariates = [file.position(name) for name in columns.covariates]
    score = [file.score_column(columns.score, [student, *covariates])] if has_score else []
    read = {at: file.numbers(student, at) for at in (*score, *covariates)}
    return Scores(
        read[score[0]][0] if score else {},
        {head.names[at]: read[at][0] for at in covariates},
        [code for _, coded in read.values() for code in coded],
        head.names[score[0]] if score else "",
    )


class _ScoreFile:
    def __init__(
        self, path: str | Path, head: Head, settings: InputSettings, missing: Codes
    ) -> None:
        self._path, self._head, self._header, self._settings = (
            path,
            head,
            Header(head.names),
            settings,
        )
        listed = [missing] if isinstance(missing, str | int | float) else missing or ()
        self._codes = [code.strip() for each in listed for code in str(each).split(",")]
        self._refuses_doubtful = missing is None
        self._comma = settings.decimal_comma
        if self._comma is None and head.separator != ";":
            self._comma = False

    def position(self, name: str) -> int:
        if not (found := self._header.find(name)):
            raise JustLearnedError(f"{self._path} {self._header.lacks(name)}")
        return found[0]

    def student_column(self, given: str | None, students: Container[str]) -> int:
        """By a name that logs have for it, or else as the one that holds the run's `students`."""
        usual = [self._settings.columns.get("student_id", ""), *STUDENT_NAMES]
        if name := given or next(filter(self._header.find, usual), None):
            return self.position(name)
        n_known = [
            sum(it in students for it in set(self._cells(at)))
            for at in range(len(self._head.names))
        ]
        likely = [at for at, n in enumerate(n_known) if 2 * n > max(n_known)]
        if len(likely) != 1:
            which = "Several hold" if likely else "None holds"
            raise JustLearnedError(
                f"{self._path} {self._header.lacks('student_id')} {which} "
                "the run's ids. Say which is the student, with --student-column NAME."
            )
        return likely[0]

    def score_column(self, given: str | None, taken: list[int]) -> int:
        if given or self._header.find("score"):
            return self.position(given or "score")
        others = (at for at in range(len(self._head.names)) if at not in taken)
        numeric = [
            at for at in others if any(self._number(it) is not None for it in self._cells(at))
        ]
        if len(numeric) != 1:
            raise JustLearnedError(
                f"{self._path} {self._header.lacks('score')} Say which holds the score, with "
                "--score-column NAME."
            )
        return numeric[0]

    def numbers(self, student_at: int, at: int) -> tuple[ByStudent, list[float]]:
        """The column's values, and the codes for no score that it held."""
        scores: ByStudent = {}
        for student, text in zip(self._cells(student_at), self._cells(at), strict=True):
            if not (student or text):
                continue
            if not student or student in scores:
                problem = f"student {student!r} twice" if student else "a score with no student"
                raise JustLearnedError(
                    f"{self._path} has {problem}. Give one row for each student."
                )
            scores[student] = self._number(text)
            if (
                scores[student] is None
                and text
                and text not in (*self._settings.missing, *self._codes)
            ):
                raise JustLearnedError(
                    f"{self._path} has the score {text!r}. Give a number, or nothing."
                )
        values = [score for score in scores.values() if score is not None]
        codes = {code for text in self._codes if (code := numbers.number(text, False)) is not None}
        others = [each for each in values if each not in codes]
        codes |= missing_codes(others, str(self._path), self._refuses_doubtful)
        by_student = {student: None if it in codes else it for student, it in scores.items()}
        return by_student, [value for value in values if value in codes]

    def _cells(self, at: int) -> list[str]:
        return [
            tidy(row[at], self._settings.exact_spaces) if at < len(row) else ""
            for row in self._head.sample
        ]

    def _number(self, text: str) -> float | None:
        return numbers.number(text.removesuffix("%").strip(), self._comma)
