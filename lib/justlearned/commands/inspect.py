"""Show how logs would be read: format, columns, KC models, outcomes, steps and usable features."""

import argparse
import shutil
import textwrap

from justlearned.commands.options import add_settings, settings_from


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("logs", nargs="+", metavar="LOG", help="files, folders, globs or tables")
    add_settings(parser)


def execute(args: argparse.Namespace) -> None:
    from justlearned.pipeline.inspection import describe

    settings = settings_from(args)
    width = max(100, shutil.get_terminal_size().columns)
    for line in describe(args.logs, settings):
        plain = "".join(character if character.isprintable() else " " for character in line)
        wrapped = textwrap.wrap(
            plain, width, subsequent_indent="      ", break_long_words=False, break_on_hyphens=False
        )
        print(*wrapped, sep="\n")
