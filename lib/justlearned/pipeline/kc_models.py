"""`kc-models`: ranks all the KC models of a log, from one reading of it."""

from collections import Counter
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd
import pyarrow as pa
from pyspark.sql import DataFrame, SparkSession

from justlearned.baselines.factors import MOST_STEPS
from justlearned.engines.choice import engine_of
from justlearned.errors import JustLearnedError
from justlearned.kernels.clusters import mean_with_interval
from justlearned.logs.files.sources import passed_over_note
from justlearned.logs.rivals import open_with_rivals
from justlearned.logs.spark.sources import Logs, list_sources
from justlearned.pipeline.ingest import fingerprint, ingest
from justlearned.pipeline.method import BYTES_OF_A_NARROW_ROW
from justlearned.settings import Settings
from justlearned.stages.kc_models import score_kc_models
from justlearned.stages.steps.sampling import some_students
from justlearned.stages.workspace import Workspace
from justlearned.tables.exports import write_csv
from justlearned.text import counted, printable

_PREFIXES = {"bkt": "", "afm": "afm_"}


class Ranking(NamedTuple):
    table: pd.DataFrame
    """A row a KC model, with the best for BKT first."""
    summary: list[str]


@dataclass(frozen=True)
class _Scratch:
    spark: SparkSession
    materialize: Callable[[str, DataFrame], DataFrame]
    erased: None = None


def rank_kc_models(
    spark: SparkSession,
    logs: Logs,
    settings: Settings,
    maps: Collection[str] = (),
    columns: Collection[str] = (),
    csv: str | Path | None = None,
) -> Ranking:
    sources, engine = list_sources(spark, logs), engine_of(spark)
    inputs = [*(source.path for source in sources), *maps, settings.input.kc_map]
    if csv and Path(csv).resolve() in {Path(it).resolve() for it in inputs if it}:
        raise JustLearnedError(f"{csv} is one of the inputs. Give --csv another name.")
    opener = partial(open_with_rivals, maps=maps, columns=columns)
    with engine.scratch() as materialize:
        digests = fingerprint(spark, sources, settings.input)
        read = ingest(_Scratch(spark, materialize), digests, settings.input, opener=opener)
        names, n_actions = [rival.name for rival in read.log.rivals], read.profile.n_actions
        _require_a_contest(names, some_students(read.transactions, MOST_STEPS / n_actions))
        workspace = Workspace(min(n_actions, MOST_STEPS), materialize)
        engine.require_room(workspace.n_rows * len(names) * BYTES_OF_A_NARROW_ROW)
        scores = score_kc_models(read.transactions, read.profile, settings, workspace)
    table = _ranked(scores, names)
    if csv:
        write_csv(
            spark.createDataFrame(pa.Table.from_pandas(table)).orderBy("log_loss", "kc_model"), csv
        )
    n_steps = int(scores["n_steps"].sum()) // len(names) // len(_PREFIXES)
    sample = " They are a random sample of the students." if n_actions > MOST_STEPS else ""
    scored = (
        f"Every model predicts the same {counted(n_steps, 'step')} of "
        f"{counted(scores['n_students'][0], 'student')}, from a fit without them.{sample}"
    )
    reading = [*passed_over_note([*sources, *read.log.passed_over]), read.counts.lines()[0]]
    return Ranking(table, [*reading, *read.log.notes(), scored, *_lines(table)])


def _require_a_contest(names: list[str], transactions: DataFrame) -> None:
    if len(names) < 2:
        raise JustLearnedError(
            f"The log has one KC model, {names[0]}. Give another to rank against it, with "
            "--kc-map FILE or --kc-column NAME."
        )
    if twice := [name for name, times in Counter(names).items() if times > 1]:
        raise JustLearnedError(f"Two KC models are named {twice[0]}. Leave one out, or rename it.")
    tagged = transactions.where("outcome IS NOT NULL AND size(kcs) > 0")
    if tagged.select("student_id").distinct().limit(2).count() < 2:
        raise JustLearnedError("Ranking KC models needs at least two students, to hold one out.")


def _ranked(scores: pd.DataFrame, names: list[str]) -> pd.DataFrame:
    by_model = scores.groupby("model").first()
    columns: dict[str, Any] = {"kc_model": names, **by_model[["n_kcs", "coverage"]]}
    for method, prefix in _PREFIXES.items():
        own = scores[scores["method"] == method]
        losses, n_steps = (
            own.pivot(index="model", columns="cluster", values=it).to_numpy()
            for it in ("loss", "n_steps")
        )
        best = losses[losses.sum(axis=1).argmin()]
        intervals = [mean_with_interval(it - best, n_steps[0]) for it in losses]
        columns[f"{prefix}log_loss"] = losses.sum(axis=1) / n_steps[0].sum()
        columns[f"{prefix}auc"] = own.groupby("model")["auc"].first()
        for name, values in zip(
            ("difference", "low", "high"), zip(*intervals, strict=True), strict=True
        ):
            columns[f"{prefix}{name}"] = values
    return pd.DataFrame(columns).sort_values(["log_loss", "kc_model"], ignore_index=True)


def _lines(table: pd.DataFrame) -> list[str]:
    lines = []
    for method, prefix in _PREFIXES.items():
        title = f"With {method.upper()}"
        lines.append(
            f"{title:<36}{'KCs':>7}{'covers':>8}{'AUC':>7}{'log loss':>10}  worse than the best by"
        )
        ranked = table.sort_values([f"{prefix}log_loss", "kc_model"]).to_dict("records")
        for row in ranked:
            auc, loss, difference, low, high = (
                row[prefix + it] for it in ("auc", "log_loss", "difference", "low", "high")
            )
            behind = f"{difference:.4f} ({low:.4f} to {high:.4f})"
            if pd.isna(low):
                behind = "" if row is ranked[0] else f"{difference:.4f}"
            lines.append(
                f"  {printable(row['kc_model'], 33):<34}{row['n_kcs']:>7,}{row['coverage']:>8.0%}"
                f"{auc:>7.3f}{loss:>10.4f}  {behind}".rstrip()
            )
    return [
        *lines,
        "Intervals are 95%. Where one holds 0, the log does not tell that model from the best.",
        "Splitting KCs by difficulty can predict better without describing learning better.",
    ]
