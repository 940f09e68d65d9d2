"""How logs are read."""

from pathlib import Path
from typing import Literal
from zoneinfo import ZoneInfo

from pydantic import Field, field_validator

from justlearned.settings.section import Section

FormatName = Literal[
    "plain",
    "datashop_transactions",
    "datashop_steps",
    "kdd_cup",
    "assistments_2009",
    "assistments_2012",
    "assistments_2015",
    "assistments_2017",
]


class InputSettings(Section):
    format: FormatName | None = None
    """The log's format. By default it is recognised from the header."""
    columns: dict[str, str] = Field(default_factory=dict)
    """The log's own name for a column, as in `input.columns.kc = "skill_id"`. An empty name
    leaves that column unread. docs/logs.md lists the columns."""
    kc_model: str | None = None
    """The KC model to use, where the log holds several."""
    kc_map: str | None = None
    """A local file that gives each problem's, or problem step's, KCs, in place of the log's own."""
    kc_separator: str | None = None
    """What stands between several KCs in one cell. If empty, cells are not split. By default it is
    `~~`, or what the log shows, and a list in brackets is read as one."""
    repeats: Literal["retries", "steps"] | None = None
    """Whether consecutive rows on one problem step are retries or steps of their own. By default
    the format or the rows must show it."""
    duplicates: Literal["drop", "keep"] | None = None
    """What to do with a row that has the identity of an earlier one in its file. By default it is
    dropped, and the run stops if the log's ids or orders do not tell its actions apart."""
    exports: Literal["overlapping", "separate"] | None = None
    """Whether a file may repeat and correct the rows of earlier ones, or holds only new answers. By
    default it may, and the run stops where that is in doubt."""
    help_values: tuple[str, ...] = ()
    """The values of the `help` column that mark a hint, where it does not hold yes and no."""
    sheets: tuple[str, ...] = ()
    """The sheets of a workbook to read. By default, those that have a log's header."""
    shift_by_zone: bool = True
    """Whether a `Time Zone` such as `EDT` or `UTC-4` moves the row's time."""
    exact_spaces: bool = False
    """Keep apart names that differ only in the kind of space."""
    multi_kc: Literal["split", "combine"] = "split"
    """A step with several KCs counts for each (`split`), or for one joint KC (`combine`)."""
    outcomes: dict[str, Literal["correct", "incorrect", "hint", "study", "ignore"]] = Field(
        default_factory=dict
    )
    """What an outcome means, as in `input.outcomes.JIT = "incorrect"`. Letter case is ignored.
    These come before the built-in words and numbers."""
    studies: bool = True
    """Whether the outcome `study` marks a study trial. If not, such rows count for nothing."""
    min_score: float = Field(default=1.0, gt=0)
    """The least score that counts as correct. Scores run from 0 to 1 unless this is above 1."""
    main_problems_only: bool = False
    """Leave out scaffolding problems."""
    where: str | None = None
    """Keep only the rows that meet this SQL condition on the log's own columns."""
    keep: tuple[str, ...] = ()
    """Columns of the log to carry through to `steps`."""
    conditions: bool = True
    """Give each `Condition Type` a column of `steps`, which holds its `Condition Name`."""
    missing: tuple[str, ...] = (".", "NA", "N/A", "n/a", "#N/A", "NaN", "nan", "NULL", "null")
    """Cells that stand for no value, as an empty one does. Letter case counts."""
    encoding: str = "utf-8"
    """The encoding of text files, such as `windows-1252`. A UTF-16 byte-order mark overrides it."""
    date_order: Literal["day_first", "month_first"] | None = None
    """How to read 01/02/2024. By default the log must show it, by a day above 12."""
    decimal_comma: bool | None = None
    """True if 1,234 is a little over one and 1.234 over a thousand; false for the reverse. By
    default the log must show it, by semicolons between cells or by a number such as 1,5."""
    time_unit: Literal["seconds", "milliseconds"] | None = None
    """The unit of times written as numbers. By default their size tells epoch times from
    spreadsheet dates, and small numbers are rejected."""
    school_time_zone: str | None = None
    """The school's zone, such as `America/New_York`. It gives logs in UTC a school clock."""
    max_rejected_share: float = Field(default=0.05, ge=0, le=1)
    """The run stops if more than this share of the rows cannot be used."""

    @property
    def between_kcs(self) -> str:
        """What joins the items of a list that was not text."""
        return self.kc_separator or "~~"

    def pinning(self, **choices: object) -> "InputSettings":
        """With these choices made, but for any that are made already."""
        made = {name: it for name, it in choices.items() if getattr(self, name) in (None, ())}
        return self.model_copy(update={name: it for name, it in made.items() if it is not None})

    @field_validator("kc_map")
    @classmethod
    def _from_any_folder(cls, path: str | None) -> str | None:
        return str(Path(path).expanduser().resolve()) if path else None

    @field_validator("keep", "missing", "help_values", "sheets", mode="before")
    @classmethod
    def _one_or_many(cls, value: object) -> object:
        return [part.strip() for part in value.split(",")] if isinstance(value, str) else value

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str) -> str:
        try:
            "a".encode(name)
        except LookupError:
            raise ValueError("name a text encoding, such as utf-8 or windows-1252") from None
        return name

    @field_validator("school_time_zone")
    @classmethod
    def _known_zone(cls, name: str | None) -> str | None:
        try:
            return name if name is None else ZoneInfo(name).key
        except (KeyError, ValueError, OSError):
            raise ValueError("name a time zone, such as America/New_York") from None
