"""Keeps students' ids out of the user's own words, where a report repeats them."""

import re

from justlearned.logs.formats import STUDENT_NAMES
from justlearned.logs.header import key
from justlearned.logs.layout import FILE_NAME
from justlearned.settings.input import InputSettings

_NAME_OR_VALUE = re.compile(r"""(`[^`]*`)|'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|\b\d[\w.]*""")


def without_ids(sql: str, settings: InputSettings) -> str:
    """If it mentions the student, all its values go: one may be the id of someone left out."""
    names = filter(None, [settings.columns.get("student_id"), *STUDENT_NAMES])
    if not any(key(name) in key(sql) for name in names):
        return sql
    return _NAME_OR_VALUE.sub(lambda found: found[1] or "…", sql)


def files_name_students(settings: InputSettings) -> bool:
    return settings.columns.get("student_id") == FILE_NAME
