"""Turns first-pass predictions into a step's own BKT parameters, for the contextual variants."""

from justlearned.features.values import Value, clipped, field

_LEAST = 0.001
_MOST_NOISE = 0.499  # guess + slip must stay under 1, or a right answer would count against

CONTEXT: dict[str, dict[str, Value]] = {
    "none": {},
    "guess_slip": {
        name: clipped(field(name), _LEAST, _MOST_NOISE)
        for name in ("context_guess", "context_slip")
    },
    "learn": {
        "context_learn": clipped(field("context_learn") / field("p_unknown"), _LEAST, 1 - _LEAST)
    },
}
"""By variant: each model's name, and the parameter made from its score (a field of that name)."""
