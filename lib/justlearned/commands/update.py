"""Add new logs, and score them with the stored model."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", metavar="LOG", help="new logs, or a landing folder")
    options.add_out(parser)
    options.add_settings(parser)


def execute(args: argparse.Namespace) -> None:
    settings = options.settings_from(args)
    from justlearned.api import update

    options.print_summary(update(args.logs, options.destination_from(args), settings))
