"""Where `validate` gets its scores: from a file, or from a test's rows in the log."""

from pathlib import Path
from typing import NamedTuple

from pyspark.sql import functions as F

from justlearned.errors import JustLearnedError
from justlearned.logs.actions import ORDER, PROBLEM_STEP
from justlearned.logs.files.sources import URI
from justlearned.logs.scores import ByStudent, Codes, ScoreColumns, Scores, read_scores
from justlearned.logs.spark.sources import Logs, list_sources
from justlearned.logs.spark.stored import StoredLog
from justlearned.pipeline.ingest import Ingested, fingerprint, ingest
from justlearned.pipeline.job import Job
from justlearned.stages.steps.roll_up import roll_up
from justlearned.stages.workspace import Workspace
from justlearned.tables.results import Results
from justlearned.text import set_option


class OutsideScores(NamedTuple):
    file: str | Path | None
    columns: ScoreColumns
    missing: Codes
    post_test: str | None
    pre_test: str | None
    logs: Logs

    def read(self, job: Job, previous: Results) -> Scores | None:
        self._check()
        if not (self.file or self.post_test):
            return None
        scores = Scores({}, {}, [], "")
        if self.file:
            ids = previous.table("student_summary").select("student_id").toArrow()["student_id"]
            scores = read_scores(
                self.file,
                previous.settings.input,
                self.missing,
                self.columns,
                not self.post_test,
                set(ids.to_pylist()),
            )
        if self.post_test:
            test = self._rows(job, previous, self.post_test, "--post-test")
            self._refuse_leak(job, previous, test)
            scores = scores._replace(
                by_student=_percent_correct(test), name="percent correct on the post-test"
            )
        if self.pre_test:
            test = self._rows(job, previous, self.pre_test, "--pre-test")
            scores.covariates["the pre-test"] = _percent_correct(test)
        return scores

    def _check(self) -> None:
        if any(self.columns) and not self.file:
            raise JustLearnedError("Those columns are a file's. Give it with --outcomes FILE.")
        if self.pre_test and not (self.file or self.post_test):
            raise JustLearnedError("A pre-test needs a score too: give --post-test or --outcomes.")
        if self.file and self.post_test and (self.columns.score or not self.columns.covariates):
            raise JustLearnedError("--outcomes and --post-test each give a score. Leave one out.")

    def _rows(self, job: Job, previous: Results, where: str, option: str) -> Ingested:
        """Read as the run read its log, but for the filter."""
        settings = previous.settings.input.model_copy(
            update={"where": where, "keep": (), "conditions": False}
        )
        own = [] if self.logs else [file["source"] for file in StoredLog.of(previous).files]
        if gone := [name for name in own if not (URI.match(name) or Path(name).exists())]:
            raise JustLearnedError(
                f"The run read {gone[0]}. Say where the test's rows are now, with --log LOG."
            )
        logs = self.logs or own
        sources = fingerprint(job.spark, list_sources(job.spark, logs), settings)
        try:
            with job.stage("ingest"):
                return ingest(job, sources, settings, needs_kcs=False)
        except JustLearnedError as error:
            error.args = (str(error).replace("input.where", option),)
            raise

    def _refuse_leak(self, job: Job, previous: Results, test: Ingested) -> None:
        where = previous.settings.input.where
        if n_rows := self._count_stored(job, previous, test):
            rest = f"NOT ({self.post_test})"
            raise JustLearnedError(
                f"{n_rows:,} of the post-test's rows are in the results too, so the measures have "
                "seen the answers that they are to foretell. Run the log again, with --replace "
                + set_option("input.where", f"({where}) AND {rest}" if where else rest)
            )

    def _count_stored(self, job: Job, previous: Results, test: Ingested) -> int:
        """Rows are known by their id or their time. With neither, by their file and its filter."""
        stored, where = StoredLog.of(previous), previous.settings.input.where
        graded = test.transactions.where("outcome IS NOT NULL")
        if test.profile.filled & {"action_id", *ORDER}:
            names = (
                ("student_id", "action_id")
                if test.log.layout.has("action_id")
                else (*PROBLEM_STEP, *ORDER)
            )
            key = F.expr(f"xxhash64({', 0, '.join(names)}) AS key")
            return graded.select(key).join(stored.transactions.select(key), "key", "semi").count()
        taken = {file["digest"] for file in stored.files}
        if not (numbers := [it["file_number"] for it in test.files if it["digest"] in taken]):
            return 0
        if where:  # a second reading gives each row the same place
            read = self._rows(job, previous, where, "input.where").transactions
            graded = graded.join(read, ["file_number", "position"], "semi")
        return graded.where(F.col("file_number").isin(numbers)).count()


def _percent_correct(test: Ingested) -> ByStudent:
    """Of each student's steps, whether or not they have a KC."""
    actions = roll_up(test.transactions, test.profile, Workspace(test.profile.n_actions), fields=())
    steps = actions.where("action_number = step_number").groupBy("student_id")
    scores = steps.agg(F.expr("100 * avg(int(outcome = 'correct'))")).toArrow()
    return dict(zip(*scores.to_pydict().values(), strict=True))
