"""Writes the reference pages from the declarations. `make docs` runs it."""

import json
import re
from pathlib import Path

from pydantic import BaseModel

from justlearned.features.catalog import all_features
from justlearned.settings import Settings
from justlearned.settings.detector import FeatureSettings
from justlearned.tables.catalog import TABLES
from justlearned.tables.erased import ERASED_STUDENTS
from justlearned.tables.runs import RUNS

DOCS = Path(__file__).parent
MARKER = "<!-- Below this line, `make docs` writes the page. -->"
FEATURES = [feature for feature in all_features(FeatureSettings()) if feature.stored]


def table(header, rows):
    lines = [header, ["---"] * len(header), *rows]
    cells = ([" ".join(cell.split()).replace("|", r"\|") for cell in line] for line in lines)
    return "\n".join(f"| {' | '.join(line)} |" for line in cells)


def tables_page():
    features = {feature.name for feature in FEATURES}
    for each in (*TABLES.values(), RUNS, ERASED_STUDENTS):
        fields = [f for f in each.fields if each.name != "steps" or f.name not in features]
        yield f"## {each.name}\n\nOne row per {each.row}. Key: `{', '.join(each.key)}`."
        rows = [(f"`{f.name}`", f"`{f.type}`", f.meaning) for f in fields]
        yield table(["Column", "Type", "Meaning"], rows)
        if len(fields) < len(each.fields):
            yield "The [features](features.md) follow, and then the columns carried from the log."


def features_page():
    for title, in_paper in (("The paper's features", True), ("Further features", False)):
        rows = [(f"`{f.name}`", f.meaning) for f in FEATURES if f.in_paper == in_paper]
        yield f"## {title}"
        yield table(["Column", "Meaning"], rows)


def setting_rows(section, prefix):
    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        if isinstance(inner := getattr(section, name), BaseModel):
            yield from setting_rows(inner, f"{prefix}{name}.")
            continue
        default = "" if values[name] is None else f"`{json.dumps(values[name])}`"
        choices = (
            re.findall(r"'(\w+)'", str(field.annotation))
            if "Literal" in str(field.annotation)
            else []
        )
        listed = f" Takes {', '.join(f'`{choice}`' for choice in choices)}." if choices else ""
        yield f"`{prefix}{name}`", default, field.description + listed


def settings_page():
    for name, section in Settings():
        yield f"## {name}"
        yield table(["Setting", "Default", "Meaning"], setting_rows(section, f"{name}."))


def pages():
    """Each page's path, and what it should hold."""
    makers = {"tables": tables_page, "features": features_page, "settings": settings_page}
    for name, maker in makers.items():
        path = DOCS / f"{name}.md"
        introduction = path.read_text(encoding="utf-8").partition(MARKER)[0]
        yield path, introduction + "\n\n".join([MARKER, *maker()]) + "\n"


if __name__ == "__main__":
    for path, text in pages():
        path.write_text(text, encoding="utf-8")
