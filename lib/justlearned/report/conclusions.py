"""The plain sentences that open the report, each computed from this log."""

from collections.abc import Iterator

import pandas as pd

from justlearned.adjusted.practice import FEWEST_STUDENTS
from justlearned.adjusted.verdicts import LEARNING_VERDICTS
from justlearned.kernels.clusters import mean_with_interval
from justlearned.report.findings import Findings
from justlearned.report.wording import FIXES
from justlearned.stages.curves.learning import NEEDS_REFIT
from justlearned.stages.curves.status import STATUSES
from justlearned.tables.adjusted import ADJUSTED
from justlearned.text import counted, printable

_NAMED, _LONGEST_NAME = 3, 50
_VERDICTS = {
    "sudden": "Sudden, with each student stepping up once",
    "gradual": "Gradual, a little at a time",
    "no_learning": "Flat, with practice adding under 5 points",
}


def conclusions(found: Findings) -> dict[str, list[str]]:
    """By heading. Those with nothing to say are left out."""
    parts = {
        "How much learning there was": _amount(found),
        "Which skills were learned": _kcs(found),
        "What most needs fixing": _fixes(found),
        "What limits trust": _limits(found),
    }
    return {heading: said for heading, part in parts.items() if (said := list(part))}


def _amount(found: Findings) -> Iterator[str]:
    groups = found.statuses
    if groups.empty or found.needs_refit:
        return
    n = groups["n"].to_numpy(float)
    learned, knew_it, not_yet = (
        mean_with_interval(groups[it].to_numpy(float), n) for it in STATUSES
    )
    unclear = 1 - groups[list(STATUSES)].to_numpy().sum() / n.sum()
    yield (
        f"A curve is one student's practice on one KC, and there are {n.sum():,.0f}. In "
        f"{_share(*learned)} of them the student probably learned the KC during this practice."
    )
    yield (
        f"In {_share(*knew_it)} they knew it already, and in {_share(*not_yet)} they do not know "
        f"it yet. The other {unclear:.0%} are unclear, as short curves often are."
    )


def _kcs(found: Findings) -> Iterator[str]:
    if found.verdicts.empty:
        return
    counts, kcs = found.verdicts.groupby("verdict")["count"].sum(), found.kcs
    n_learning = counts.reindex(LEARNING_VERDICTS, fill_value=0).sum()
    sentence = f"Learning is clear in {n_learning:,} of {counted(counts.sum(), 'KC')}."
    if len(rises := kcs[kcs["verdict"].isin(LEARNING_VERDICTS)].dropna(subset="rise")):
        margin = (rises["rise_high"] - rises["rise_low"]).median() / 2
        sentence += (
            f" There, up to ten steps of practice typically add {rises['rise'].median():.0f} "
            f"percentage points (give or take {margin:.0f}) to the chance of a right answer."
        )
    yield sentence
    for verdict, words in _VERDICTS.items():
        if n_kcs := counts.get(verdict, 0):
            yield f"{words}: {_named(kcs[kcs['verdict'] == verdict], n_kcs)}."
    if n_kcs := counts.get("shape_unclear", 0):
        yield f"For {n_kcs:,} of those learned, the log cannot tell sudden from gradual."
    if n_kcs := counts.get("cannot_tell", 0):
        why = found.verdicts[found.verdicts["verdict"] == "cannot_tell"].iloc[0]
        reason = why["verdict_reason"]
        if why["count"] < n_kcs:
            reason = f"For {why['count']:,} of them, {reason[0].lower()}{reason[1:]}"
        yield f"For {n_kcs:,} it cannot tell whether there was learning. {reason}"


def _fixes(found: Findings) -> Iterator[str]:
    if found.verdicts.empty:
        return
    if found.fixes.empty:
        is_small = found.kcs["n_students"].max() < FEWEST_STUDENTS
        yield (
            f"Nothing could be checked: that takes {FEWEST_STUDENTS} students on a KC."
            if is_small
            else "Nothing stands out."
        )
        return
    first, n_problems = found.fixes.iloc[0], found.fixes["problem"].nunique()
    n_kcs = found.fixes.loc[found.fixes["problem"].isna(), "kc"].nunique()
    sizes = [counted(n, noun) for n, noun in ((n_problems, "problem"), (n_kcs, "KC")) if n]
    kc = _quoted(found.kc_names.get(first["key"], first["kc"]))
    what = (
        f"the problem {_quoted(first['problem'])}, in {kc}" if first["problem"] else f"the KC {kc}"
    )
    yield f"Worth a look: {' and '.join(sizes)}."
    yield f"First is {what}. {FIXES[first['kind']][0]}. {first['evidence']}"


def _limits(found: Findings) -> Iterator[str]:
    run, controls = found.results.run, found.metrics.get(ADJUSTED, {})
    if found.needs_refit:
        yield NEEDS_REFIT
    if not run.detector:
        yield f"This run {run.status}, so it has no detector and no curves."
    if 0 < found.student_total < FEWEST_STUDENTS:
        students = counted(found.student_total, "student")
        yield f"With {students}, every figure here is loose, and no KC can be judged."
    if n_doubtful := found.kc_totals["doubtful"]:
        yield (
            f"For {n_doubtful:,} of {counted(found.kc_totals['kcs'], 'KC')} the estimate of "
            "knowledge is doubtful. The table of KCs says why."
        )
    if found.verdicts.empty:
        return
    if not found.problem_totals["named"]:
        yield "The log names no problems, so easier problems later on would look like learning."
    if (n_shuffled := controls.get("kcs_with_learning_shuffled")) is None:
        yield "These findings have not been checked on shuffled steps, as “validate” would do."
    else:
        yield (
            "Shuffling each student's steps destroys any learning, so whatever is found then is a "
            f"false alarm. It left {counted(int(n_shuffled), 'KC')} with learning, against "
            f"{controls['kcs_with_learning']:,.0f} as logged."
        )
    yield "Learning is not seen, but inferred by a model that allows for difficulty and ability."


def _share(share: float, low: float, high: float) -> str:
    style = ".1%" if 0 < share < 0.05 else ".0%"
    ends = "" if pd.isna(low) else f" ({max(low, 0):{style}} to {min(high, 1):{style}})"
    return f"{share:{style}}{ends}"


def _named(kcs: pd.DataFrame, n_kcs: int) -> str:
    names = ", ".join(map(_quoted, kcs["name"][:_NAMED]))
    n_more = n_kcs - min(len(kcs), _NAMED)
    return f"{names} and {n_more:,} more" if names and n_more else names or counted(n_kcs, "KC")


def _quoted(name: str) -> str:
    return f"“{printable(name, _LONGEST_NAME)}”"
