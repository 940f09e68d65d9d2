"""Logs in the shapes of published files give the counts that an independent reader got."""

import pytest

from log_reading import inspected, step_counts

SEQUENCES, TWO_KCS, TRIES = (144, 12, 3, 78), (240, 12, 4, 137), (144, 12, 3, 80)
CASES = {
    "assist2017_trimmed": ("", TRIES),
    "attempt_from_zero": ("", TRIES),
    "retries_without_attempt": ("student_id=SubjectID kc=Skill problem=ProblemID", TRIES),
    "oatutor": (
        "student_id=oats_user_id kc=knowledgeComponents correct=isCorrect problem=problemID "
        "step=stepID",
        (216, 12, 4, 120),
    ),
    "kc_list_brackets": ("student_id=UserId kc=SubjectId correct=IsCorrect", TWO_KCS),
    "kc_list_semicolons": ("", TWO_KCS),
    "kcs_in_second_file": ("", TWO_KCS),
    "section_kc_names": ("", (144, 12, 4, 87)),
    "pybkt_order_time": ("", (144, 12, 4, 87)),
    "lkt_trials": ("", (144, 12, 4, 72)),
    "student_in_file_name": ("student_id=file_name", (144, 12, 4, 82)),
    "xapi_json": ("student_id=actor.account.name kc=object.id correct=result.success", SEQUENCES),
    **dict.fromkeys(
        ["kdd_download", "three_line", "pykt_sequences", "excel_workbook"], ("", SEQUENCES)
    ),
}


def case(shared, name):
    folder, (mapping, counts) = shared / "cases/reading" / name, CASES[name]
    settings = {"columns": dict(pair.split("=") for pair in mapping.split())}
    if (folder / "questions.csv").exists():
        settings["kc_map"] = str(folder / "questions.csv")
    return folder, settings, counts


@pytest.mark.parametrize("name", CASES)
def test_inspect_counts_them(shared, name):
    folder, settings, counts = case(shared, name)
    assert "{} steps, {} students, {} KCs; {} correct".format(*counts) in inspected(
        folder, **settings
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES)
def test_a_run_counts_them(spark, shared, name):
    folder, settings, counts = case(shared, name)
    assert step_counts(spark, folder, **settings) == counts
