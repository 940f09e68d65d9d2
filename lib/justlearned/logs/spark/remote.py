"""Files that only Spark can open, such as those in cloud storage. Many files share one job."""

import io
import pickle
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import IO, Any
from urllib.parse import unquote

import pyarrow as pa
from pyspark.errors import AnalysisException
from pyspark.sql import DataFrame, SparkSession

from justlearned.engines.spark.engine import not_a_glob
from justlearned.errors import JustLearnedError
from justlearned.logs.files.sources import Source, file_source, folder_sources, members, why_no_log
from justlearned.logs.spark.failures import reading

WHOLE_FILE_BYTES = 64 << 20
"""A file up to this size is fetched whole. A larger one is read in parts."""

ROW_IN_TASK = "(monotonically_increasing_id() & 8589934591)"


def exact(paths: Iterable[str]) -> list[str]:
    return [not_a_glob(path) for path in dict.fromkeys(paths)]


def list_uri(spark: SparkSession, uri: str) -> list[Source] | None:
    """None if there is no such file or folder."""
    folder = uri.rstrip("/")
    with reading([Source(uri, "text")]):
        if _list(spark, f"{folder}/_delta_log/*.json"):
            return [Source(folder, "delta", folder, remote=True)]
        if (inside := _list(spark, uri)) is None:
            return None
    root = re.split(r"[*?{]|(?<!\\)\[", bare_path(folder))[0].replace("\\", "")
    within = {it: bare_path(it.name).removeprefix(root) for it in inside}
    found = folder_sources(
        folder, [replace(it, passed_over=why_no_log(path)) for it, path in within.items()]
    )
    held = on_files(spark, [source for source in found if source.has_members], members)
    return [it for it in found if not it.has_members] + [it for sources in held for it in sources]


def _list(spark: SparkSession, pattern: str) -> list[Source] | None:
    try:
        found = spark.read.format("binaryFile").load(pattern, recursiveFileLookup=True)
        rows = found.selectExpr("path", "length", "unix_millis(modificationTime)").collect()
    except AnalysisException as error:
        if "PATH_NOT_FOUND" not in str(error):
            raise
        return None
    return [replace(file_source(*row), remote=True) for row in rows]


def contents(spark: SparkSession, sources: Sequence[Source]) -> DataFrame:
    """A row for each file, which `streams` opens."""
    paths = exact(source.path for source in sources)
    return spark.read.format("binaryFile").load(paths).select("path", "content")


def streams(
    batches: Iterable[pa.RecordBatch], sources: Sequence[Source]
) -> Iterator[tuple[IO[bytes], Source]]:
    """Each source's bytes, from batches of `contents`."""
    by_path = defaultdict(list)
    for source in sources:
        by_path[source.path].append(source)
    for batch in batches:
        for path, content in zip(batch["path"], batch["content"], strict=True):
            for source in by_path[path.as_py()]:
                yield io.BytesIO(content.as_py()), source


def on_files[T](
    spark: SparkSession, sources: Sequence[Source], look: Callable[[IO[bytes], Source], T]
) -> list[T]:
    """What `look` makes of each file, worked out on the executors."""

    def look_at_each(batches: Iterable[pa.RecordBatch]) -> Iterator[pa.RecordBatch]:
        for stream, source in streams(batches, sources):
            try:
                result: object = look(stream, source)
            except JustLearnedError as error:
                result = error
            yield pa.record_batch({"name": [source.name], "result": [pickle.dumps(result)]})

    if not sources:
        return []
    with reading(sources):
        looked = contents(spark, sources).mapInArrow(look_at_each, "name string, result binary")
        results: dict[str, Any] = {name: pickle.loads(data) for name, data in looked.collect()}
    for result in results.values():
        if isinstance(result, JustLearnedError):
            raise result
    return [results[source.name] for source in sources]


def first_bytes(spark: SparkSession, source: Source, lines: int) -> IO[bytes]:
    """The start of a large file, already gunzipped."""
    with reading([source]):
        text = spark.read.text(exact([source.path]))
        rows = text.selectExpr("CAST(value AS BINARY)").limit(lines).collect()
    return io.BytesIO(b"\n".join(row[0] for row in rows))


def without_open_quote(spark: SparkSession, sources: Sequence[Source]) -> list[Source]:
    """The files of which `text.has_open_quote` would be false."""
    odd = "(octet_length(value) - octet_length(replace(value, '\"'))) % 2 = 1"
    lines = spark.read.text(exact(source.path for source in sources)).where(odd)
    uris = lines.select("_metadata.file_path").distinct().collect()
    paths = {bare_path(unquote(uri)) for (uri,) in uris}
    return [source for source in sources if bare_path(source.path) not in paths]


def bare_path(path: str) -> str:
    """What the spellings of one file's path have in common."""
    return re.sub(r"^[\w+.-]{2,}:/+|^/+", "", path.replace("\\", "/"))


def spellings(uri: str) -> set[str]:
    return {uri, uri.replace(":///", ":/", 1), re.sub(":/(?!/)", ":///", uri, count=1)}


def digests(spark: SparkSession, sources: Sequence[Source]) -> dict[str, str]:
    """By path. Small files get the SHA-256 that a local copy would."""
    small = [source for source in sources if (source.size or 0) <= WHOLE_FILE_BYTES]
    found = {}
    with reading(sources):
        if small:
            hashed = contents(spark, small).selectExpr("path", "sha2(content, 256)")
            found = {row[0]: row[1] for row in hashed.collect()}
        for source in sources:
            if source.path not in found:
                found[source.path] = _digest_in_parts(spark, source)
    return found


def _digest_in_parts(spark: SparkSession, source: Source) -> str:
    """Sums each line's hash times its line number, which is the same however Spark splits it."""
    lines = spark.read.text(exact([source.path])).selectExpr(
        "_metadata.file_block_start AS block",
        f"{ROW_IN_TASK} AS row",
        "CAST(xxhash64(value) AS DECIMAL(19, 0)) AS hash",
    )
    lines = lines.selectExpr("*", "hash * CAST(row AS DECIMAL(10, 0)) AS weighted")
    blocks = lines.groupBy("block").agg(
        {"*": "count", "row": "min", "hash": "sum", "weighted": "sum"}
    )
    total, before = 0, 0
    for block in sorted(blocks.collect(), key=lambda block: block["block"]):
        shift = before + 1 - block["min(row)"]
        total += int(block["sum(weighted)"]) + shift * int(block["sum(hash)"])
        before += block["count(1)"]
    return f"{source.size}-{before}-{total % (1 << 128):x}"
