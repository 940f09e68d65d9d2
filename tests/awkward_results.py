"""A run's results with names that look like markup, formulas and templates."""

from dataclasses import replace

from pyspark.sql import functions as F

from justlearned.tables.results import Results

QUIET = ["--disable-gpu", "--disable-quic", "--disable-background-networking"]
"""For the browser that opens their report."""
AWKWARD = {
    "Add fractions": "</script><b>",
    "Multiply fractions": "$x^2$",
    "Order decimals": "=1+1",
    "Percent of a number": "'; --",
    "Equivalent ratios": "{{ 7 * 7 }} $\\bad{ 分数",
    "Negative numbers": "Négatif two-step <img src=x onerror=alert(1)>",
}
STUDENT, CLASS, PROBLEM = "@<u>Stu_1", '"><s>', "<i>$y$"


class Altered(Results):
    """A run's tables, each passed through a function."""

    def __init__(self, results, change, **facts):
        super().__init__(results.spark, results.destination, replace(results.run, **facts))
        self.table = lambda name: change(name, results.table(name))


def with_awkward_names(name, table):
    if name == "problem_summary":
        table = table.withColumn("stands_out", F.expr("problem = 'P1-1' AND kc = 'Add fractions'"))
    names = {"kc": AWKWARD, "student_id": {"Stu_000001": STUDENT}}
    names |= {"class": {"Class 1": CLASS}, "problem": {"P1-1": PROBLEM}}
    for column in names.keys() & {*table.columns}:
        table = table.replace(names[column], subset=column)
    return table
