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

FEW_STUDENTS = 10
"""A figure that rests on fewer is drawn hollow, or set in grey."""

LEARNING_CURVE_READING = (
    "The share of students who were right at their first step on the KC, their second, and so on, "
    f"with a 95% interval. Hollow points rest on under {FEW_STUDENTS} students. It can fall as "
    "those who have mastered the KC leave, or as problems get harder. The verdict allows for both."
)

FIXES = {
    "able_students_miss": ("Able students miss it too", "Check its answer key, and its KC."),
    "rarely_right": ("Almost nobody gets it right", "Check its key, wording and accepted answers."),
    "no_learning": ("No learning", "Add teaching, or check that it is one skill."),
    "wheel_spinning": ("Many spin their wheels", "Check its prerequisites, and offer other help."),
    "already_known": ("Already known", "Let students test out of it."),
    "wasted_practice": ("Practice after mastery", "Let students move on sooner."),
}
"""For each kind: its name, and what to try."""

MEASURES = {
    "ability": "Ability, allowing for difficulty",
    "percent_correct": "Percent correct",
    "final_knowledge": "Final knowledge, by BKT",
    "p_learned": "Moments of learning a curve",
    "percent_not_yet": "Share of KCs not yet known",
    "spikiness": "Spikiness",
    "peak_height": "Height of the peak of P(J)",
    "area": "Area under P(J)",
    "n_peaks": "Peaks of P(J)",
}
"""What `validate` relates to a post-test."""
