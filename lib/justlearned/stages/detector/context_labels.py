"""Baker, Corbett and Aleven's (2008) labels for contextual guess and slip."""

from pyspark.sql import DataFrame

_SEQUENCE = "OVER (PARTITION BY student_id, kc ORDER BY opportunity)"


def add_guess_slip_labels(steps: DataFrame) -> DataFrame:
    """From P(known | the next two answers): a wrong answer's slip, and a right one's guess."""
    (k1, u1), (k2, u2) = _chances(1), _chances(2)
    ahead = steps.selectExpr(
        "*",
        f"{k1} * {k2} AS if_known",
        f"{u1} * ((1 - learn) * {u2} + learn * {k2}) AS if_not",
    )
    known = "p_known_before * if_known"
    unknown = "(1 - p_known_before) * (learn * if_known + (1 - learn) * if_not)"
    return ahead.selectExpr(
        *steps.columns,
        f"if(correct = 0, {known} / ({known} + {unknown}), null) AS context_slip_label",
        f"if(correct = 1, {unknown} / ({known} + {unknown}), null) AS context_guess_label",
    )


def _chances(ahead: int) -> tuple[str, str]:
    """SQL for the probability of a later answer if the KC is known, and if it is not."""
    return (
        f"lead(if(correct = 1, 1 - slip, slip), {ahead}) {_SEQUENCE}",
        f"lead(if(correct = 1, guess, 1 - guess), {ahead}) {_SEQUENCE}",
    )
