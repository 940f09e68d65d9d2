"""The report's fixed words and figures."""

MODELS = {
    "enhanced": "BKT's estimate, corrected by behaviour",
    "boosted": "Boosted trees",
    "paper": "The paper's features",
    "paper_no_knowledge": "The same, without knowledge",
    "bkt_only": "BKT alone: the baseline",
}

PUBLISHED_R = {"paper": (0.446, 0.397), "paper_no_knowledge": (0.438, 0.301)}
"""On the paper's Cognitive Tutor and ASSISTments logs."""

VERDICTS = {
    "sudden": "sudden",
    "gradual": "gradual",
    "shape_unclear": "learning, shape unclear",
    "no_learning": "no learning",
    "cannot_tell": "cannot tell",
}

DOUBTS = {
    "few_students": "few students",
    "all_right": "every answer right",
    "all_wrong": "every answer wrong",
    "no_second_opportunity": "no second opportunity",
    "degenerate": "parameters that make no sense",
    "errors_reach_mastery": "errors alone lead to mastery",
    "not_converged": "the search did not settle",
}
