"""The options that several commands share."""

import argparse
import json
import shutil
import textwrap
from collections.abc import Callable
from typing import TYPE_CHECKING

from justlearned.settings import PRESETS, Settings, load_settings

if TYPE_CHECKING:
    from justlearned.tables.destination import Destination
    from justlearned.tables.results import Results


SCHEMA_HELP = "a schema of the catalog, in place of a folder"


def add_settings(parser: argparse.ArgumentParser, with_kc_model: bool = True) -> None:
    parser.set_defaults(kc_model=None)
    if with_kc_model:
        parser.add_argument(
            "--kc-model", metavar="NAME", help="the KC model, if the log has several"
        )
    parser.add_argument("--preset", choices=PRESETS, help="the paper's own choices")
    parser.add_argument("--config", metavar="FILE", help="a TOML file of settings")
    parser.add_argument(
        "--set", action="append", default=[], metavar="KEY=VALUE", help="one setting; repeatable"
    )
    add_engine(parser)


def add_engine(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--engine",
        choices=("auto", "embedded", "spark"),
        help="auto runs embedded, with no Java, unless something needs Spark [auto]",
    )


def settings_from(args: argparse.Namespace) -> Settings:
    name = json.dumps(args.kc_model, ensure_ascii=False)
    kc_model = [f"input.kc_model={name}"] if args.kc_model else []
    return load_settings(args.preset, args.config, [*args.set, *kc_model, *_engine(args)])


def engine_from(args: argparse.Namespace) -> Settings:
    """For a command that takes no other settings."""
    return load_settings(assignments=_engine(args))


def _engine(args: argparse.Namespace) -> list[str]:
    return [f"spark.engine={args.engine}"] if args.engine else []


def add_out(parser: argparse.ArgumentParser) -> None:
    place = parser.add_mutually_exclusive_group(required=True)
    place.add_argument("--out", dest="dir", metavar="DIR", help="the folder for the tables")
    place.add_argument("--schema", metavar="CATALOG.SCHEMA", help=SCHEMA_HELP)


def add_results(parser: argparse.ArgumentParser) -> None:
    place = parser.add_mutually_exclusive_group(required=True)
    place.add_argument("dir", nargs="?", metavar="DIR", help="the folder of a run's tables")
    place.add_argument("--schema", metavar="CATALOG.SCHEMA", help=SCHEMA_HELP)


def destination_from(args: argparse.Namespace) -> "Destination":
    from justlearned.tables.destination import Schema, destination_of

    return Schema(args.schema) if args.schema else destination_of(args.dir)


def with_results[T](args: argparse.Namespace, work: Callable[["Results"], T]) -> T:
    from justlearned.engines.choice import EngineChoice
    from justlearned.tables.results import Results

    engine = EngineChoice(engine_from(args).spark, uses_catalog=bool(args.schema))
    return engine.run(lambda spark: work(Results.open(spark, destination_from(args))))


def print_summary(results: "Results") -> None:
    print_lines(results.run.summary)
    print(f"Results are in {results.destination}")


def print_lines(lines: list[str]) -> None:
    width = max(100, shutil.get_terminal_size().columns)
    for line in lines:
        print(textwrap.fill(line, width, subsequent_indent="    ", break_long_words=False))
