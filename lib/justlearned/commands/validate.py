"""Test what the curves measure: against shuffled steps, and against an outside score."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_results(parser)
    parser.add_argument("--outcomes", metavar="FILE", help="a file of student_id and score")


def execute(args: argparse.Namespace) -> None:
    from justlearned.api import validate

    options.print_summary(validate(options.destination_from(args), args.outcomes))
