"""Compare BKT's variants, the adjusted model, AFM and PFA on held-out students."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_results(parser)
    options.add_settings(parser)
    parser.add_argument(
        "--variant", action="append", default=[], metavar="NAME", help="only this one; repeatable"
    )


def execute(args: argparse.Namespace) -> None:
    settings = options.settings_from(args)
    from justlearned.api import compare

    options.print_summary(compare(options.destination_from(args), settings, args.variant))
