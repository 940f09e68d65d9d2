"""The engine for logs and results in local folders."""

import re
import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, cast
from uuid import uuid4

import pyarrow as pa
from pyspark.sql import DataFrame

from justlearned.engines.embedded.dialect import for_sail, require_tested
from justlearned.engines.embedded.session import TOO_LARGE, running
from justlearned.engines.embedded.tables import LocalTable, read_parquet, write_parquet
from justlearned.engines.engine import DeltaTable, Engine, NeedsSparkError
from justlearned.kernels.arrays import Floats
from justlearned.kernels.moments import Moments
from justlearned.kernels.ridge import solve_directly
from justlearned.settings.spark import SparkSettings


class EmbeddedEngine(Engine):
    KEEPS_ROW_ORDER = False

    @property
    def title(self) -> str:
        return f"embedded (Sail {version('pysail')})"

    @property
    def _settings(self) -> SparkSettings:
        embedded = running()
        assert embedded is not None
        return embedded.settings

    def require_spark(self, what: str) -> None:
        raise NeedsSparkError(what)

    def require_room(self, n_bytes: float) -> None:
        """Sail holds a grouped UDF's whole input. Whoever asks for it by name may try anyway."""
        if self._settings.engine == "auto" and n_bytes > self._settings.memory_mb << 20:
            raise NeedsSparkError(TOO_LARGE)

    def elsewhere(self, path: str) -> str | None:
        return None

    def table_at(self, path: str) -> DeltaTable:
        if re.match(r"[A-Za-z][\w+.-]+:/", path):
            raise NeedsSparkError("A destination given as a URI")
        return LocalTable(self.spark, Path(path))

    def table_named(self, identifier: str) -> DeltaTable:
        raise NeedsSparkError("A catalog")

    def through_parquet(self, frame: DataFrame, path: str) -> DataFrame:
        return read_parquet(self.spark, write_parquet(frame, Path(path)), frame.schema)

    @contextmanager
    def scratch(self) -> Iterator[Callable[[str, DataFrame], DataFrame]]:
        with TemporaryDirectory(prefix="justlearned-") as folder:
            yield lambda _name, frame: self.through_parquet(frame, f"{folder}/{uuid4().hex}")

    def remove_folder(self, path: str) -> None:
        shutil.rmtree(path, ignore_errors=True)

    def in_dialect(self, sql: str) -> str:
        require_tested(reworded := for_sail(sql))
        return reworded

    def stream(self, frame: DataFrame) -> Iterator[pa.Table]:
        """As `toLocalIterator` does it, but without making Python rows."""
        client, plan = self.spark.client, cast(Any, frame)._plan
        parts = client.to_table_as_iterator(plan.to_proto(client), {})
        return (part for part in parts if isinstance(part, pa.Table))

    def solve(self, moments: Moments, with_intercept: bool) -> tuple[Floats, float]:
        return solve_directly(moments, with_intercept)

    def naming_jobs(self, stage: str) -> AbstractContextManager[None]:
        return nullcontext()
