"""Query the tables by name."""

import argparse
from pathlib import Path

from justlearned.commands.options import add_engine, add_results, with_results
from justlearned.errors import JustLearnedError


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_results(parser)
    add_engine(parser)
    parser.add_argument("query", metavar="QUERY", help="a SELECT, SHOW TABLES or DESCRIBE name")
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--rows", type=int, default=200, metavar="N", help="rows to print [200]")
    output.add_argument("--csv", type=Path, metavar="FILE", help="write all rows, for spreadsheets")
    output.add_argument("--parquet", type=Path, metavar="FILE", help="write all rows, unchanged")


def execute(args: argparse.Namespace) -> None:
    from justlearned.tables.exports import as_text, write_csv, write_parquet
    from justlearned.tables.queries import explaining, query
    from justlearned.tables.results import Results

    if not 1 <= args.rows <= 1_000_000:
        raise JustLearnedError("--rows takes 1 to 1000000. For more, use --csv or --parquet.")

    def answer(results: Results) -> str:
        rows = query(results, args.query)
        with explaining(results, args.query):
            if path := args.csv or args.parquet:
                n_rows = (write_csv if args.csv else write_parquet)(rows, path)
                return f"Rows written to {path}: {n_rows:,}."
            return as_text(rows, args.rows)

    print(with_results(args, answer))
