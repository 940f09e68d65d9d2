"""The tables that hold a fitted knowledge model, and the columns that tracing adds to steps."""

from justlearned.tables.declaration import KC, Field, Table

_PARAMETERS = (
    Field("prior", "double", "P(the KC is known before the first opportunity)."),
    Field("learn", "double", "P(an unknown KC is learned after an opportunity), the paper's T."),
    Field("guess", "double", "P(a right answer when the KC is not known)."),
    Field("slip", "double", "P(a wrong answer when the KC is known)."),
    Field("forget", "double", "P(a known KC is lost after an opportunity); 0 in plain BKT."),
)
PARAMETERS = tuple(field.name for field in _PARAMETERS)
STUDENT_PRIOR, STUDY_LEARN = "student_prior", "study_learn"

KC_PARAMS = Table(
    "kc_params",
    "KC",
    ("kc",),
    (
        KC,
        Field("kc_name", "string", "The KC's readable name, where the log has one beside its id."),
        *_PARAMETERS,
        Field("log_likelihood", "double", "The natural log of the probability of the answers."),
        Field("squared_error", "double", "The sum of (correct - predicted) squared."),
        Field("n_students", "bigint", "How many students practised the KC."),
        Field("n_steps", "bigint", "How many steps the fit used."),
        Field(
            "flags",
            "string",
            "Comma-separated. Reasons for doubt: few_students, all_right, all_wrong, "
            "no_second_opportunity, degenerate, errors_reach_mastery, not_converged. "
            "Mere notes: PARAMETER_on_bound, PARAMETER_fixed.",
        ),
        Field("doubtful", "boolean", "Whether the flags hold a reason for doubt."),
        *(
            Field(f"{name}_{end}", "double", f"The {end} end of {name}'s 95% interval, if asked.")
            for name in PARAMETERS
            for end in ("low", "high")
        ),
        Field(
            STUDY_LEARN,
            "double",
            "P(an unknown KC is learned at a study trial). Null if the fit saw none on the KC.",
        ),
    ),
)

CLASS_PARAMS = Table(
    "class_params",
    "learned value that is not a KC's own",
    ("kc", "parameter", "previous_class", "class"),
    (
        Field("kc", "string", "The KC. Null on the pooled values, which serve unseen KCs."),
        Field("parameter", "string", "prior, learn, guess, slip, forget or student_prior."),
        Field(
            "previous_class",
            "string",
            "For a learn rate by pair, the class of the opportunity before; null at the first.",
        ),
        Field(
            "class",
            "string",
            "The class column's value, empty where the log has none. For student_prior, the "
            "first answer: 0 or 1. Null on the pooled values.",
        ),
        Field("value", "double", "The parameter's value."),
    ),
)

BKT_COMPARISON = Table(
    "bkt_comparison",
    "knowledge model",
    ("variant",),
    (
        Field(
            "variant",
            "string",
            "`standard` is plain BKT. `adjusted`, `afm` and `pfa` are other models.",
        ),
        Field("auc", "double", "Area under the ROC curve for held-out students' answers."),
        Field("rmse", "double", "Root mean squared error of the same predictions."),
        Field("log_loss", "double", "Their mean negative log-likelihood. Lower is better."),
        Field("auc_low", "double", "The low end of the AUC's 95% interval, over students."),
        Field("auc_high", "double", "The high end."),
        Field("difference", "double", "`log_loss` less that of `standard`."),
        Field("low", "double", "The low end of that difference's 95% interval, over students."),
        Field("high", "double", "The high end."),
    ),
)

STUDY_TRIALS = Field(
    "study_trials",
    "int",
    "The student's study trials on the KC since their last opportunity. Null if the log has none.",
)

TRACE_FIELDS = (
    Field("opportunity", "int", "Counts from 1 per student and KC."),
    Field("p_known_before", "double", "P(known) before this answer, the paper's P(L n-1)."),
    Field("p_known_after", "double", "P(known) after this opportunity, the paper's P(L n)."),
    Field("p_correct", "double", "P(this answer is right), from earlier answers only."),
    Field("p_unknown", "double", "1 - q, where q is the estimate that label.reading names."),
    Field("p_unknown_after", "double", "1 - p_known_after, accurate even when it is tiny."),
    Field("p_j_bkt", "double", "(1 - q) T: P(just learned) from BKT alone."),
    Field(
        "p_j_label",
        "double",
        "P(just learned), given the next label.lookahead answers. Null where there are too few.",
    ),
    Field("p_j_hindsight", "double", "P(just learned), given all the student's answers on the KC."),
    Field("p_known_hindsight", "double", "P(known at this opportunity), given all those answers."),
    Field("learn", "double", "The learn rate used at this step."),
    Field("guess", "double", "The guess used to update knowledge at this step."),
    Field("slip", "double", "The slip used to update knowledge at this step."),
    Field("forget", "double", "The forget rate used at this step."),
    Field("pooled", "boolean", "Whether the model never saw this KC, and used pooled values."),
)
