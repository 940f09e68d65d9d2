"""Rank a log's KC models by how well they predict held-out students."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", metavar="LOG", help="files, folders, globs or tables")
    parser.add_argument(
        "--kc-map",
        metavar="FILE",
        help="a further model, as in input.kc_map; repeatable",
        action="append",
        default=[],
    )
    parser.add_argument(
        "--kc-column",
        metavar="NAME",
        help="a further column of the log to try as KCs; repeatable",
        action="append",
        default=[],
    )
    parser.add_argument("--csv", metavar="FILE", help="also write the ranking here")
    options.add_settings(parser, with_kc_model=False)


def execute(args: argparse.Namespace) -> None:
    settings = options.settings_from(args)
    from justlearned.api import kc_models

    ranking = kc_models(args.logs, settings, maps=args.kc_map, columns=args.kc_column, csv=args.csv)
    options.print_lines(ranking.summary)
