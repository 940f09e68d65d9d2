"""What the rest of the package may ask of an engine, besides DataFrame calls."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass
from typing import ClassVar

import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructType

from justlearned.engines.delta_log import Commit
from justlearned.errors import JustLearnedError
from justlearned.kernels.arrays import Floats
from justlearned.kernels.moments import Moments


class NeedsSparkError(JustLearnedError):
    """The embedded engine cannot do this. `auto` then starts again on Spark."""

    def __init__(self, what: str) -> None:
        super().__init__(f"{what} needs Spark. Use --engine spark.")
        self.what = what


class NotDeltaError(Exception):
    """Something has the name, but it is not a Delta table."""


class DeltaTable(ABC):
    """A table at a path or in a catalog. It may not exist yet."""

    TURNS = "justlearned_lease"
    """The application id under which Delta's log counts turns."""
    PROPERTIES: ClassVar[dict[str, str]] = {"delta.dataSkippingNumIndexedCols": "4"}
    """Keys come first, and statistics on the other columns would cost more than they could skip."""

    @abstractmethod
    def schema(self) -> StructType | None:
        """With each column's metadata. None if nothing has the name."""

    @abstractmethod
    def read(self, version: int | None = None) -> DataFrame: ...

    @abstractmethod
    def write(self, frame: DataFrame, note: str, append: bool = False) -> None:
        """Replace the rows and columns, or add to them, in one commit that carries the note."""

    @abstractmethod
    def write_turn(self, frame: DataFrame, turn: int) -> None:
        """Replace the rows, unless some writer has taken this turn or a later one."""

    @abstractmethod
    def history(self, limit: int = 1000) -> dict[int, Commit]:
        """The latest versions."""

    @abstractmethod
    def touch(self) -> None:
        """Make a commit that changes no row, and has no note."""

    @abstractmethod
    def delete_history(self) -> tuple[bool, bool]:
        """Delete all that the latest version does not need, as far as the storage allows.

        Returns whether the old files are gone, and whether the old entries of the log are.
        """

    @abstractmethod
    def vacuum(self) -> None:
        """Delete the files that are past Delta's retention: 7 days, unless the owner changed it."""


@dataclass(frozen=True)
class Engine(ABC):
    spark: SparkSession
    KEEPS_ROW_ORDER: ClassVar[bool]
    """Whether a DataFrame's rows stay in the order in which they were made or read."""

    @property
    @abstractmethod
    def title(self) -> str:
        """How a run's summary names the engine."""

    @abstractmethod
    def require_spark(self, what: str) -> None:
        """Call this before doing what only Spark can."""

    @abstractmethod
    def require_room(self, n_bytes: float) -> None:
        """Call this before work that would take this much memory if it were all held at once."""

    @abstractmethod
    def elsewhere(self, path: str) -> str | None:
        """The URI that the engine makes of an absolute path, if that is not on this machine."""

    @abstractmethod
    def table_at(self, path: str) -> DeltaTable: ...

    @abstractmethod
    def table_named(self, identifier: str) -> DeltaTable: ...

    @abstractmethod
    def through_parquet(self, frame: DataFrame, path: str) -> DataFrame:
        """Write the frame to a new folder, and read it back."""

    @abstractmethod
    def scratch(self) -> AbstractContextManager[Callable[[str, DataFrame], DataFrame]]:
        """For work that has no destination: a way to compute a frame once, for a while."""

    @abstractmethod
    def remove_folder(self, path: str) -> None: ...

    @abstractmethod
    def in_dialect(self, sql: str) -> str:
        """A user's Spark SQL, as this engine needs it in order to give Spark's answer."""

    @abstractmethod
    def stream(self, frame: DataFrame) -> Iterator[pa.Table]:
        """All the rows in order, a part at a time."""

    @abstractmethod
    def solve(self, moments: Moments, with_intercept: bool) -> tuple[Floats, float]:
        """The least-squares weights and intercept."""

    @abstractmethod
    def naming_jobs(self, stage: str) -> AbstractContextManager[None]:
        """Within this, the engine's own monitoring shows the stage's name."""
