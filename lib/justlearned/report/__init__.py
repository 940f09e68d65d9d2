"""A run's results for people to read: one HTML page, and its charts for notebooks."""

from justlearned.report import charts
from justlearned.report.findings import Findings
from justlearned.report.page import write_report

__all__ = ["Findings", "charts", "write_report"]
