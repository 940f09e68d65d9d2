"""A methods section for a paper, from the run's own settings, counts and version."""

from collections.abc import Iterator

from justlearned.settings import Settings
from justlearned.settings.input import InputSettings
from justlearned.settings.knowledge import LOWEST, BktSettings, LabelSettings
from justlearned.tables.declaration import Rows
from justlearned.tables.detector import overall_figures
from justlearned.tables.frames import rows_in
from justlearned.tables.results import Results
from justlearned.text import counted

_BKT = "Corbett and Anderson, 1995"
_PAPER = "Baker, Goldstein and Heffernan, 2011"
_REFERENCES = {
    _PAPER: (
        "Baker, R. S. J. d., Goldstein, A. B., and Heffernan, N. T. (2011). Detecting learning "
        "moment-by-moment. International Journal of Artificial Intelligence in Education. "
        "https://doi.org/10.3233/JAI-2011-015"
    ),
    _BKT: (
        "Corbett, A. T., and Anderson, J. R. (1995). Knowledge tracing: Modeling the acquisition "
        "of procedural knowledge. User Modeling and User-Adapted Interaction, 4, 253-278."
    ),
}
_DETECTORS = {
    "enhanced": "multiplies BKT's own estimate by a bounded, fitted factor",
    "paper": "is a linear regression on that paper's features, chosen by M5'",
    "boosted": "is an ensemble of gradient-boosted trees",
}
_READINGS = {
    "posterior": "given the step's own answer",
    "before": "before the step's own answer",
    "after": "after the step's answer and its chance of learning",
}


def methods(results: Results) -> str:
    """It describes only the stages that the run reached."""
    settings, runs = results.settings, rows_in(results.table("runs"))
    runs.sort(key=lambda run: run["run_number"])
    sentences = [*_log(results, runs), *_reading(settings.input)]
    has_adjusted = not results.table("adjusted_params").isEmpty()
    if fits := rows_in(results.table("kc_params").select("n_steps", "study_learn")):
        sentences += _bkt(settings.bkt)
        if any(fit["study_learn"] for fit in fits):
            sentences.append("Study trials were further chances to learn, at a rate of their own.")
        if settings.bkt.limits_errors and has_adjusted:  # models of format 1 have neither
            sentences.append("Learn rates were limited so that errors could not lead to mastery.")
        sentences += _training(results, runs, sum(fit["n_steps"] for fit in fits))
    if has_adjusted:
        sentences.append(
            "Moments of learning came from a two-level model that allows for each problem's "
            "difficulty and each student's ability."
        )
    if results.run.row_counts.get("steps"):
        sentences += _labels(settings.label)
    if results.run.detector:
        sentences += _detector(results, settings)
    sentences += _contrasts(results)
    paragraph = " ".join(sentences)
    return "\n\n".join([paragraph, *(it for key, it in _REFERENCES.items() if key in paragraph)])


def _log(results: Results, runs: Rows) -> Iterator[str]:
    counts, transactions = results.run.row_counts, results.table("transactions")
    totals = transactions.selectExpr("count(*)", "count(DISTINCT student_id)")
    n_rows, n_students = totals.collect()[0]
    versions = ", ".join(dict.fromkeys(run["package_version"] for run in _since_fit(runs)))
    yield (
        f"We analysed {counted(n_rows, 'transaction')} from {counted(n_students, 'student')} "
        f"with justlearned {versions}."
    )
    if n_rejected := results.table("rejected_rows").count():
        yield f"We left out {counted(n_rejected, 'further row')} that could not be read."
    if counts.get("steps"):
        yield (
            f"They gave {counted(counts['steps'], 'opportunity')} to practise "
            f"{counted(counts['kcs'], 'knowledge component')} (KCs), by "
            f"{counted(counts['students'], 'student')}. An opportunity was a problem step, and was "
            "correct if its first action was a correct answer."
        )


def _since_fit(runs: Rows) -> Rows:
    """The runs that have shaped these results: the last full one, and all since."""
    first = max((at for at, run in enumerate(runs) if run["command"] == "run"), default=0)
    return runs[first:]


def _reading(chosen: InputSettings) -> Iterator[str]:
    if chosen.where:
        yield f"The log was limited to rows where {chosen.where}."
    if chosen.main_problems_only:
        yield "Scaffolding problems were left out."
    if chosen.kc_map:
        yield "KCs were assigned from a separate mapping."
    elif chosen.kc_model:
        yield f'The KC model was "{chosen.kc_model}".'
    each = "for each of them" if chosen.multi_kc == "split" else "for one joint KC"
    yield f"A step with several KCs counted {each}."
    if chosen.min_score != 1:
        yield f"A score of {chosen.min_score:g} or more was correct."
    if meanings := [f'"{word}" as {it}' for word, it in chosen.outcomes.items() if it != "ignore"]:
        yield f"We read the outcome {', and '.join(meanings)}."
    if ignored := [f'"{word}"' for word, it in chosen.outcomes.items() if it == "ignore"]:
        yield f"Rows with the outcome {' or '.join(ignored)} were not graded."


def _bkt(bkt: BktSettings) -> Iterator[str]:
    objective = "maximum likelihood" if bkt.objective == "likelihood" else "least squares"
    search = "a grid search" if bkt.search == "grid" else "a multi-start optimiser"
    yield (
        f"Bayesian Knowledge Tracing (BKT; {_BKT}) was fitted to each KC by {objective}, "
        f"with {search}."
    )
    limits = {"guess": bkt.max_guess, "slip": bkt.max_slip}
    bounds = [
        f"{name} to at most {limit:g}"
        for name, limit in limits.items()
        if limit < 1 - LOWEST and getattr(bkt.fixed, name) is None
    ]
    if bounds:
        yield f"We bounded {' and '.join(bounds)}."
    if bkt.shrinkage:
        yield (
            f"Parameters were shrunk toward their values pooled over KCs, with the weight of "
            f"{bkt.shrinkage:g} observations."
        )
    if fixed := [f"{name} at {value:g}" for name, value in bkt.fixed_for(None).items()]:
        yield f"We fixed {', and '.join(fixed)}."
    if bkt.fixed_by_kc:
        yield f"Some parameters were supplied for {counted(len(bkt.fixed_by_kc), 'KC')}."
    variants = {
        "a rate of forgetting": bkt.forgetting,
        f"guess and slip for each value of {bkt.guess_slip_by}": bkt.guess_slip_by,
        f"a learn rate for each value of {bkt.learn_by}": bkt.learn_by,
        f"a learn rate for each successive pair of {bkt.learn_by_pair}": bkt.learn_by_pair,
        "a prior that depended on the student's first answer": bkt.student_prior,
        "guess and slip estimated from each step's context": bkt.contextual == "guess_slip",
        "a learn rate estimated from each step's context": bkt.contextual == "learn",
    }
    if used := [words for words, is_used in variants.items() if is_used]:
        yield f"The model had {', and '.join(used)}."


def _training(results: Results, runs: Rows, n_steps: int) -> Iterator[str]:
    full, *later = _since_fit(runs)
    if full["run_id"] != results.run.trained_by:
        yield "All models were fitted in an earlier analysis, and applied to this log unchanged."
    elif changes := {run["command"] for run in later} & {"update", "erase"}:
        words = {"erase": "students were removed", "update": "later logs were added"}
        yield (
            f"All models were fitted to {counted(n_steps, 'opportunity')}"
            f", before {' and '.join(words[it] for it in sorted(changes))}."
        )


def _contrasts(results: Results) -> Iterator[str]:
    if factors := sorted(
        by for (by,) in results.table("contrasts").select("by").distinct().collect()
    ):
        yield (
            f"We compared the levels of {' and '.join(factors)} with a reference level, with "
            "standard errors clustered by student and the Benjamini-Hochberg correction."
        )


def _labels(label: LabelSettings) -> Iterator[str]:
    later = (
        "all the student's later answers"
        if label.lookahead == "all"
        else f"the student's next {counted(label.lookahead, 'answer')}"
    )
    yield (
        f"Opportunities were labelled with P(J), the probability that the KC was just learned "
        f"({_PAPER}), from BKT's estimate {_READINGS[label.reading]} and {later} on the KC."
    )


def _detector(results: Results, settings: Settings) -> Iterator[str]:
    name, curves = results.run.detector or "", settings.curves
    yield f"A detector predicted that label without the later answers; it {_DETECTORS[name]}."
    if settings.detector.scale == "log":
        yield "It was trained on the label's logarithm."
    if weight := settings.detector.peak_weight:
        yield f"Each step was weighted by 1 plus {weight:g} times its label."
    figures = overall_figures(metrics := rows_in(results.table("metrics")))
    own, plain = figures.get(name, {}), figures.get("bkt_only", {})
    if {"r", "r_low", "r_high"} <= own.keys() and "r" in plain:
        n_folds = len({row["fold"] for row in metrics} - {None})
        yield (
            f"In {n_folds}-fold cross-validation by student on its training log, it correlated "
            f"with the label at r = {own['r']:.3f} (95% interval {own['r_low']:.3f} to "
            f"{own['r_high']:.3f}), against {plain['r']:.3f} for BKT alone. BKT's parameters were "
            "not refitted within folds."
        )
    source = "detector's P(J)" if curves.source == "p_j" else "label"
    yield (
        f"Spikiness was the ratio of the maximum to the mean of the {source} over a student's "
        f"first {curves.max_opportunities} opportunities on a KC, where there were at least "
        f"{curves.min_opportunities}. Mastery was a BKT estimate of {curves.mastery:g} or more."
    )
