"""Run the whole pipeline. With no LOG, refit on the stored transactions."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="*", metavar="LOG", help="files, folders, globs or tables")
    options.add_out(parser)
    options.add_settings(parser)
    parser.add_argument("--stop-after", choices=("ingest", "bkt", "labels"))
    model = parser.add_mutually_exclusive_group()
    model.add_argument("--model", metavar="OTHER_DIR", help="score with that run's stored model")
    model.add_argument("--model-schema", metavar="CATALOG.SCHEMA", help="the same, from a schema")
    parser.add_argument("--replace", action="store_true", help="discard other logs stored there")


def execute(args: argparse.Namespace) -> None:
    settings = options.settings_from(args)
    from justlearned.api import run
    from justlearned.tables.destination import Schema

    results = run(
        args.logs,
        options.destination_from(args),
        settings,
        stop_after=args.stop_after,
        model=Schema(args.model_schema) if args.model_schema else args.model,
        replace=args.replace,
    )
    options.print_summary(results)
