"""Write the tables as files, with a codebook and a methods paragraph."""

import argparse
from pathlib import Path

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_results(parser)
    parser.add_argument("folder", metavar="FOLDER", help="where to write the files")
    parser.add_argument(
        "--format",
        choices=("csv", "parquet", "xlsx"),
        default="csv",
        help="a file for each table, or with xlsx one workbook of the summaries [csv]",
    )
    parser.add_argument(
        "--table", action="append", default=[], metavar="NAME", help="just this one; repeatable"
    )
    options.add_engine(parser)


def execute(args: argparse.Namespace) -> None:
    from justlearned.api import export

    place, settings = options.destination_from(args), options.engine_from(args)
    counts = export(place, args.folder, args.format, args.table, settings=settings)
    print(f"{'Table':<20}{'Rows':>12}")
    for name, n_rows in counts.items():
        print(f"{name:<20}{n_rows:>12,}")
    print(f"They are in {Path(args.folder).absolute()}, with codebook.csv and methods.txt.")
