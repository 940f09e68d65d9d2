"""Remove students for good, and keep them out of later logs."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.usage = "justlearned erase (DIR | --schema CATALOG.SCHEMA) STUDENT... [--engine ENGINE]"
    parser.add_argument(
        "words", nargs="+", metavar="DIR STUDENT", help="the folder of a run's tables, then the ids"
    )
    parser.add_argument("--schema", metavar="CATALOG.SCHEMA", help=options.SCHEMA_HELP)
    options.add_engine(parser)


def execute(args: argparse.Namespace) -> None:
    from justlearned.api import erase

    args.dir, students = (None, args.words) if args.schema else (args.words[0], args.words[1:])
    place, settings = options.destination_from(args), options.engine_from(args)
    options.print_summary(erase(place, students, settings=settings))
