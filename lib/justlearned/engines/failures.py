"""Puts an engine's errors into words that name the cause and the remedy."""

import re

_PACKAGES = ("pyspark", "py4j", "delta", "_internal")  # the last is deltalake's
WINUTILS = (
    "On Windows, Spark needs winutils.exe and hadoop.dll in HADOOP_HOME's bin folder. "
    "--engine embedded needs neither."
)
POOL_IS_FULL = "Resources exhausted|Failed to allocate|Additional allocation failed|enough memory"
_MASKED = "COLUMN_MASKS|ROW_LEVEL_SECURITY|ROW_COLUMN_ACCESS"
_NO_GRANT = "PERMISSION_DENIED|INSUFFICIENT_PERMISSIONS|UNAUTHORIZED_ACCESS"
IS_FORBIDDEN = f"{_MASKED}|{_NO_GRANT}"
_REMEDIES = {
    _MASKED: (
        "justlearned reads its tables by version, which a column mask or row filter forbids. "
        "Drop it from the table, and put it in a view."
    ),
    _NO_GRANT: (
        "The job needs USE CATALOG, and on the schema USE SCHEMA, CREATE TABLE, SELECT and MODIFY."
    ),
    "TIME_TRAVEL_BEYOND_DELETED_FILE_RETENTION": (
        "A run was interrupted long ago. Raise the tables' property "
        "delta.deletedFileRetentionDuration to cover that time, and run it again."
    ),
    "OutOfMemory": "Give Spark more memory, as with --set spark.memory=8g.",
    POOL_IS_FULL: "Allow more memory with --set spark.memory=8g, or use --engine spark.",
    "DATA_SOURCE_NOT_FOUND|DeltaCatalog|DELTA_CONFIGURE_SPARK": (
        "Give Spark Delta's jars with --packages or --jars (see docs/clusters.md)."
    ),
    "winutils|HADOOP_HOME|NativeIO.Windows": WINUTILS,
    "Mkdirs failed|Cannot create|Permission denied|No space left|Read-only": (
        "Check that the destination can be written to, and has room."
    ),
}


def is_engine_error(error: BaseException) -> bool:
    return type(error).__module__.startswith(_PACKAGES)


def explain(error: Exception) -> str | None:
    """None for an error that has nothing to do with an engine."""
    if isinstance(error, ModuleNotFoundError) and error.name in ("pyspark", "py4j", "delta"):
        return 'this command needs an engine. Install one with pip install ".[embedded]".'
    if not is_engine_error(error):
        return None
    trace = str(error)
    causes = re.findall(r"^(?:Caused by: |: )?[\w.$]*(?:Exception|Error): (.+)", trace, re.M)
    cause = (causes[-1] if causes else trace.strip().partition("\n")[0])[:400].rstrip(".")
    remedies = (remedy for signs, remedy in _REMEDIES.items() if re.search(signs, trace))
    remedy = next(remedies, "Set JUSTLEARNED_DEBUG=1 for the details.")
    return f"The engine failed: {cause}. {remedy} The last complete run is unchanged."
