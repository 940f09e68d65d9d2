"""Test what the curves measure: against shuffled steps, and against an outside score."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_results(parser)
    options.add_engine(parser)
    parser.add_argument("--outcomes", metavar="FILE", help="a file of student_id and score")
    parser.add_argument(
        "--missing",
        action="append",
        metavar="CODE",
        help="a code for no score besides -999 and its like, as in --missing=-1; or none",
    )


def execute(args: argparse.Namespace) -> None:
    from justlearned.api import validate

    place, codes = options.destination_from(args), args.missing
    missing = None if codes is None else [code for code in codes if code.lower() != "none"]
    settings = options.engine_from(args)
    options.print_summary(validate(place, args.outcomes, missing=missing, settings=settings))
