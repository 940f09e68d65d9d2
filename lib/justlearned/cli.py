"""The `justlearned` command."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from importlib import import_module
from importlib.metadata import version

from justlearned.engines import failures
from justlearned.errors import JustLearnedError
from justlearned.interrupts import ending_on_ctrl_c
from justlearned.progress import showing_progress

COMMANDS = (
    "run",
    "update",
    "erase",
    "inspect",
    "kc-models",
    "sql",
    "report",
    "export",
    "validate",
    "compare",
    "contrast",
    "simulate",
)


def main(arguments: Sequence[str] | None = None) -> None:
    """Returns on success and raises on failure, since a Databricks task fails on any exit."""
    args = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):  # its encoding may lack some letter of a name
        sys.stdout.reconfigure(errors="backslashreplace")
    for noisy in ("SQLQueryContextLogger", "DataFrameQueryContextLogger", "py4j"):
        logging.getLogger(noisy).disabled = True
    try:
        with ending_on_ctrl_c(), showing_progress():
            args.execute(args)
    except BrokenPipeError:  # a reader such as `head` has seen enough
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except Exception as error:
        message = _explain(error)
        if message is None or os.environ.get("JUSTLEARNED_DEBUG"):
            raise
        fresh_line = "\r\x1b[K" if sys.stderr.isatty() else ""
        raise SystemExit(f"{fresh_line}justlearned: {message}") from None


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("justlearned", description="Find when students learn.")
    parser.add_argument("--version", action="version", version=version("justlearned"))
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name in COMMANDS:
        module = import_module(f"justlearned.commands.{name.replace('-', '_')}")
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(execute=module.execute)
    return parser


def _explain(error: Exception) -> str | None:
    """What to tell the user, or None for a fault of ours, whose traceback should show."""
    return str(error) if isinstance(error, JustLearnedError | OSError) else failures.explain(error)
