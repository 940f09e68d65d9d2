"""The record of each complete run."""

from collections.abc import Mapping
from dataclasses import dataclass
from datetime import datetime

from justlearned.engines.delta_log import Commit
from justlearned.errors import JustLearnedError
from justlearned.tables.declaration import Field, Table

FORMAT_VERSION = 2
COMMIT_PREFIX = "justlearned run "

RUNS = Table(
    "runs",
    "complete run",
    ("run_number",),
    (
        Field("run_number", "int", "Counts from 1. The highest is the current result."),
        Field("run_id", "string", "The run's id, which Delta's history shows on its commits."),
        Field("command", "string", "run, update, erase, validate, compare or contrast."),
        Field("status", "string", "complete, or the stage after which the run stopped."),
        Field("started", "timestamp", "When the run began."),
        Field("finished", "timestamp", "When its last table was published."),
        Field("package_version", "string", "The version of justlearned."),
        Field("format_version", "int", "The version of these tables' layout."),
        Field("settings", "string", "Every setting, as JSON."),
        Field("inputs", "array<string>", "The files and tables that this run read."),
        Field("row_counts", "map<string,bigint>", "Rows read, used and skipped, and steps made."),
        Field("stage_seconds", "map<string,double>", "How long each stage took."),
        Field("table_versions", "map<string,bigint>", "Each table's Delta version after the run."),
        Field("trained_by", "string", "The run whose model and quality figures these are."),
        Field("detector", "string", "The model behind `p_j`, or null if none ran."),
        Field("supplied", "array<string>", "The fields that the model's training log supplied."),
        Field("kept", "array<string>", "The columns carried from the log into `steps`."),
        Field("summary", "array<string>", "The lines that the run printed at its end."),
    ),
)


@dataclass(frozen=True)
class Run:
    """A row of `runs`."""

    run_number: int
    run_id: str
    command: str
    status: str
    started: datetime
    finished: datetime
    package_version: str
    format_version: int
    settings: str
    inputs: list[str]
    row_counts: dict[str, int]
    stage_seconds: dict[str, float]
    table_versions: dict[str, int]
    trained_by: str
    detector: str | None
    supplied: list[str]
    kept: list[str]
    summary: list[str]


def require_known_format(version: int, place: str) -> None:
    if version > FORMAT_VERSION:
        raise JustLearnedError(
            f"{place} is in format {version}, and this justlearned reads up to format "
            f"{FORMAT_VERSION}. Upgrade justlearned."
        )


def version_left_by(recorded: int, commits: Mapping[int, Commit]) -> int:
    """A table's last version before any later run wrote to it.

    That takes in the owner's own OPTIMIZE or DELETE since the run. Holding to the recorded
    version would bring deleted students back, and fail once a VACUUM had followed.
    """
    ours = (version for version, it in commits.items() if (it.note or "").startswith(COMMIT_PREFIX))
    later = [version for version in ours if version > recorded]
    return min(later) - 1 if later else max(commits)
