"""The least that Spark must do with a log: read it, shuffle and sort it by student, write it.

    python floor.py LOG OUT N_ROWS

It gets the session and the number of partitions that the pipeline gets.
"""

import sys
from pathlib import Path

from justlearned.engines.spark.session import spark_session
from justlearned.settings.spark import SparkSettings
from justlearned.stages.workspace import Workspace

log, out, n_rows = sys.argv[1:]
with Path(log).open() as file:
    header = file.readline().rstrip("\n")
separator, name = ("\t", "Anon Student Id") if "\t" in header else (",", "student_id")
names = header.split(separator)
student = f"c{names.index(name)}"
spark = spark_session(SparkSettings(memory="4g"))
schema = ", ".join(f"c{position} string" for position in range(len(names)))
rows = spark.read.csv(log, schema=schema, sep=separator, header=True)
shuffled = rows.repartition(Workspace(int(n_rows)).n_buckets, student).sortWithinPartitions(student)
shuffled.write.format("delta").save(out)
