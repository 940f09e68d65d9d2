"""Compare conditions, classes or schools, overall and by KC."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_results(parser)
    parser.add_argument(
        "--by",
        required=True,
        metavar="COLUMN",
        help="a column of steps, or SQL such as substr(name, 1, 1)",
    )
    parser.add_argument(
        "--reference", metavar="LEVEL", help="what the others are compared with [the first by name]"
    )
    options.add_engine(parser)


def execute(args: argparse.Namespace) -> None:
    from justlearned.api import contrast

    place, settings = options.destination_from(args), options.engine_from(args)
    options.print_summary(contrast(place, args.by, args.reference, settings=settings))
