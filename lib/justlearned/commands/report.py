"""Write one HTML page of the results, which works offline."""

import argparse
from pathlib import Path

from justlearned.commands.options import add_results, results_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results(parser)
    parser.add_argument(
        "--html", type=Path, default=Path("report.html"), metavar="FILE", help="[report.html]"
    )
    parser.add_argument("--title", help="the page's heading")
    parser.add_argument(
        "--student-ids", action="store_true", help="name the students whose curves are shown"
    )


def execute(args: argparse.Namespace) -> None:
    from justlearned.report import write_report

    path = write_report(results_from(args), args.html, args.title, args.student_ids)
    print(f"The report is {path.absolute()}")
