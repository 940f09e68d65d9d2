"""Write one HTML page of the results, which works offline."""

import argparse
from pathlib import Path

from justlearned.commands.options import add_engine, add_results, with_results


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results(parser)
    add_engine(parser)
    parser.add_argument(
        "--html", type=Path, default=Path("report.html"), metavar="FILE", help="[report.html]"
    )
    parser.add_argument("--title", help="the page's heading")
    parser.add_argument(
        "--student-ids", action="store_true", help="for teachers: each student's standing, by name"
    )
    parser.add_argument(
        "--only", metavar="COLUMN=VALUE", help="name only these students, as in --only 'Class=7B'"
    )


def execute(args: argparse.Namespace) -> None:
    from justlearned.report import write_report

    path = with_results(
        args, lambda it: write_report(it, args.html, args.title, args.student_ids, args.only)
    )
    print(f"The report is {path.absolute()}")
