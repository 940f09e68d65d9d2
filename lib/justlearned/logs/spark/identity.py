"""The one rule for what a row is, as hashes that the engine works out.

A row is known by its student and id. Failing that, by its student, clock or order, and problem
step. A column counts only if all the exports have it, so that a new column doubles nothing.
"""

from dataclasses import dataclass

from pyspark.sql import DataFrame

from justlearned.errors import JustLearnedError
from justlearned.logs.actions import ORDER
from justlearned.logs.log import Log
from justlearned.tables.logs import TRANSACTIONS

_PROBLEM_STEP = ("hierarchy", "problem", "step")
_IN_A_KEY = ("action_id", *ORDER, *_PROBLEM_STEP, "problem_view")
# An outcome may be respelt, and an id that the reader made only repeats other fields.
_NO_CONTENT = ("outcome_text", "action_id")
_SPELLINGS = {
    "kept": "map_keys(kept), map_values(kept)",
    "kc_names": "map_keys(kc_names), map_values(kc_names)",
    "sequence_rest": "coalesce(sequence_rest, 0D)",
}
_ORDERINGS = {"time": "their times", "sequence": "an order column", None: "file order"}


@dataclass(frozen=True)
class Identity:
    shared: frozenset[str]
    """Those of `_IN_A_KEY` that the exports and the store all have."""
    content: tuple[str, ...]
    """The fields in which a correction differs."""
    by_view: bool
    """Whether a row is a whole step, and so known by its problem view alone."""

    @classmethod
    def of(cls, log: Log, filled: set[str], stored: set[str] | None) -> "Identity":
        """`filled` and `stored` are the fields that have values, in the log and in the store."""
        fields = set.intersection(*({*log.reader(it).fields} for it in log.by_header))
        has_ids = "action_id" in fields and all(it.layout.has("action_id") for it in log.samples)
        shared = fields & filled & {*_IN_A_KEY} - {"action_id"}
        shared |= {"action_id"} if has_ids else set()
        shared &= shared if stored is None else stored
        left_out = {*_NO_CONTENT, "sequence_rest"} - shared - ({"action_id"} if has_ids else set())
        content = tuple(name for name in TRANSACTIONS.names if name in fields - left_out)
        by_view = log.layout.format.is_student_steps and {"problem", "problem_view"} <= shared
        return cls(frozenset(shared), content, by_view)

    @property
    def has_key(self) -> bool:
        return self.by_view or bool(self.shared & {"action_id", "time", "sequence"})

    @property
    def key(self) -> str:
        """With no key, a row is known only by its content."""
        if not self.has_key:
            return _hash(*self.content)
        view = ("problem_view",) if not self.shared & {"time", "sequence"} else ()
        by_place = self._hash_shared(*ORDER, *_PROBLEM_STEP, *view)
        if "action_id" not in self.shared:
            return by_place
        return f"IF(action_id IS NULL, {by_place}, {_hash('action_id')})"

    def columns(self) -> list[str]:
        """What the matchers read of a row, as SQL."""
        columns = {"student": _hash(), "content": _hash(*self.content)}
        if not self.has_key:
            return [
                f"{sql} AS {name}" for name, sql in (columns | {"name": "xxhash64(source)"}).items()
            ]
        when, minute, is_fine = "double(null)", "0", "false"
        if "time" in self.shared:
            when, minute = "double(unix_micros(time))", "unix_seconds(time) DIV 60"
            is_fine = "unix_seconds(time) % 86400 != 0"  # or the clock may give only the day
        elif "sequence" in self.shared:
            when, minute, is_fine = "sequence", "sequence", "sequence IS NOT NULL"
        likeness = _hash(minute, "problem", "outcome", "kcs")
        columns |= {
            "key": self.key,
            "place": self._hash_shared(*ORDER),
            "problem": self._hash_shared(*_PROBLEM_STEP),
            "tags": _hash("kcs", "attempt"),
            "`when`": when,
            "minute": _hash(minute),
            "likeness": f"IF({is_fine} AND problem IS NOT NULL, {likeness}, 0L)",
        }
        return [f"{sql} AS {name}" for name, sql in columns.items()]

    def _hash_shared(self, *names: str) -> str:
        return _hash(*(name for name in names if name in self.shared))


def _hash(*values: str) -> str:
    """The hash skips nulls, so constants keep one value from standing in for the next."""
    return f"xxhash64({', 0, '.join(_SPELLINGS.get(it, it) for it in ('student_id', *values))})"


def filled_in(stored: DataFrame) -> set[str] | None:
    """The fields of a key that have values. None if there are no graded rows."""
    # Format 1 did not store what tells very long orders apart.
    lost_digits = "count_if(abs(sequence) >= 9e15 AND sequence_rest IS NULL)"
    counts = {name: f"count({name})" for name in _IN_A_KEY}
    counts["sequence_rest"] = f"IF({lost_digits} > 0, 0, count(sequence))"
    graded = stored.where("outcome IS NOT NULL")
    n_rows, *found = graded.selectExpr("count(*)", *counts.values()).collect()[0]
    return {name for name, n in zip(counts, found, strict=True) if n} if n_rows else None


def refuse_other_ordering(log: Log, filled: set[str], stored: set[str] | None) -> None:
    """A student's rows cannot be put in one order if some have a clock and some do not."""

    def ordering(fields: set[str]) -> str | None:
        return next((name for name in ("time", "sequence") if name in fields), None)

    if not filled or stored is None or (new := ordering(filled)) == (old := ordering(stored)):
        return
    if old == "time" or (old and not new):
        column = "time" if old == "time" else "order"
        remedy = f"Add that column, or name it: --set input.columns.{column}=NAME"
    else:
        surplus = {"time": "time", "sequence": "order"}
        options = (
            f"--set input.columns.{it}=" for name, it in surplus.items() if name in filled - stored
        )
        remedy = f"`run` all the logs again, or if this one is in order, {' '.join(options)}"
    raise JustLearnedError(
        f"The rows of {log.layout.source} go by {_ORDERINGS[new]}, but their students' stored rows "
        f"go by {_ORDERINGS[old]}. {remedy}"
    )
