"""Delta tables in a local folder. Sail reads and writes the Parquet, and `deltalake` the log.

Sail's own Delta writer is not used: under a path with a space, it writes to another folder.
"""

import json
import uuid
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import deltalake
from deltalake.exceptions import DeltaError, TableNotFoundError
from deltalake.transaction import AddAction, create_table_with_add_actions
from pyarrow import parquet
from pyspark.sql import DataFrame, SparkSession
from pyspark.sql.types import StructField, StructType

from justlearned.engines import delta_log
from justlearned.engines.delta_log import Commit
from justlearned.engines.engine import DeltaTable, NeedsSparkError, NotDeltaError
from justlearned.errors import JustLearnedError

# Until a run is complete, the version before it must stay readable, however old.
_KEEPING_THE_LOG: dict[str, Any] = {
    "post_commithook_properties": deltalake.PostCommitHookProperties(cleanup_expired_logs=False)
}


@dataclass(frozen=True)
class LocalTable(DeltaTable):
    spark: SparkSession
    folder: Path

    def schema(self) -> StructType | None:
        try:
            return _schema_of(self._open()) if self.folder.exists() else None
        except TableNotFoundError as error:
            raise NotDeltaError(self.folder) from error

    def read(self, version: int | None = None) -> DataFrame:
        table = self._open(version)
        return read_parquet(self.spark, [*map(Path, table.file_uris())], _schema_of(table))

    def write(self, frame: DataFrame, note: str, append: bool = False) -> None:
        commit = deltalake.CommitProperties({"userMetadata": note})
        self._commit(self._current(), frame, "append" if append else "overwrite", commit)

    def write_turn(self, frame: DataFrame, turn: int) -> None:
        table = self._current()
        if table and (table.transaction_version(self.TURNS) or 0) >= turn:
            return
        # With no retries, the commit fails if a rival has made one since `table` was opened.
        commit = deltalake.CommitProperties(None, 0, [deltalake.Transaction(self.TURNS, turn)])
        try:
            self._commit(table, frame, "overwrite", commit)
        except DeltaError:
            if (now := self._current()) is None or (table and now.version() == table.version()):
                raise

    def history(self, limit: int = 1000) -> dict[int, Commit]:
        return delta_log.commits_in(self.folder, limit)

    def touch(self) -> None:
        table = self._open()
        table.create_write_transaction([], "append", table.schema(), **_KEEPING_THE_LOG)

    def delete_history(self) -> tuple[bool, bool]:
        delta_log.delete_history(self.folder)
        return True, True

    def vacuum(self) -> None:
        table = self._open()
        table.vacuum(dry_run=False, full=True)
        table.cleanup_metadata()

    def _open(self, version: int | None = None) -> deltalake.DeltaTable:
        table = deltalake.DeltaTable(self.folder.as_uri(), version)
        protocol = table.protocol()
        if protocol.min_writer_version > 2 or table.metadata().partition_columns:
            raise NeedsSparkError(f"{self.folder}, which has been given optional Delta features,")
        return table

    def _current(self) -> deltalake.DeltaTable | None:
        with suppress(TableNotFoundError):
            return self._open() if self.folder.exists() else None
        return None

    def _commit(
        self,
        table: deltalake.DeltaTable | None,
        frame: DataFrame,
        mode: str,
        commit: deltalake.CommitProperties,
    ) -> None:
        schema = deltalake.Schema.from_json(json.dumps(frame.schema.toNullable().jsonValue()))
        added = self._write_files(frame)
        if table is None:
            uri = self.folder.as_uri()
            create_table_with_add_actions(
                uri, schema, added, configuration=self.PROPERTIES, commit_properties=commit
            )
            return
        known = {field.name for field in table.schema().fields}
        if mode == "append" and (new := [it for it in schema.fields if it.name not in known]):
            table.alter.add_columns(new, commit_properties=commit)  # it is of an earlier format
        table.create_write_transaction(
            [*added], mode, schema, commit_properties=commit, **_KEEPING_THE_LOG
        )

    def _write_files(self, frame: DataFrame) -> list[AddAction]:
        """No reader sees them until a commit lists them."""
        draft = self.folder / uuid.uuid4().hex
        added: list[AddAction] = []
        for written in write_parquet(frame, draft):
            file = written.rename(self.folder / f"part-{len(added):05}-{draft.name}.parquet")
            counts = json.dumps({"numRecords": parquet.read_metadata(file).num_rows})
            size, modified = file.stat().st_size, int(file.stat().st_mtime * 1000)
            added.append(AddAction(file.name, size, {}, modified, True, counts))
        draft.rmdir()
        return added


def write_parquet(frame: DataFrame, folder: Path) -> list[Path]:
    folder.mkdir(parents=True)
    frame.write.mode("append").parquet(folder.as_uri())  # Sail reads a plain path as a glob
    return sorted(folder.iterdir())


def read_parquet(spark: SparkSession, files: Sequence[Path], schema: StructType) -> DataFrame:
    if gone := [file for file in files if not file.is_file()]:  # Sail would skip it
        raise JustLearnedError(
            f"{gone[0]} is missing. Restore it, or run the logs again into a new folder."
        )
    # With metadata on its columns, Sail fails to plan some queries.
    bare = StructType([StructField(field.name, field.dataType) for field in schema])
    if not files:
        return spark.createDataFrame([], bare)
    return spark.read.schema(bare).parquet(*(file.as_uri() for file in files))


def _schema_of(table: deltalake.DeltaTable) -> StructType:
    return StructType.fromJson(json.loads(table.schema().to_json()))
