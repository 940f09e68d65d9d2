"""Test what the curves measure: against shuffled steps, and against an outside score."""

import argparse

from justlearned.commands import options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    options.add_results(parser)
    options.add_engine(parser)
    parser.add_argument("--outcomes", metavar="FILE", help="a file with a score for each student")
    parser.add_argument(
        "--student-column", metavar="NAME", help="its column of ids, if that is in doubt"
    )
    parser.add_argument(
        "--score-column", metavar="NAME", help="its column of scores, if it has several"
    )
    parser.add_argument(
        "--covariate",
        action="append",
        default=[],
        metavar="NAME",
        help="a column of it to allow for, such as a pre-test; repeatable",
    )
    parser.add_argument(
        "--post-test",
        metavar="CONDITION",
        help="score the log's rows that meet this, as in input.where",
    )
    parser.add_argument("--pre-test", metavar="CONDITION", help="the same, for a covariate")
    parser.add_argument(
        "--log",
        action="append",
        default=[],
        metavar="LOG",
        help="where those rows are, if not in the run's own logs; repeatable",
    )
    parser.add_argument(
        "--missing",
        action="append",
        metavar="CODE",
        help="a code for no score besides -999 and its like, as in --missing=-1; or none",
    )


def execute(args: argparse.Namespace) -> None:
    from justlearned.api import validate

    place, codes = options.destination_from(args), args.missing
    missing = None if codes is None else [code for code in codes if code.lower() != "none"]
    results = validate(
        place,
        args.outcomes,
        missing=missing,
        student_column=args.student_column,
        score_column=args.score_column,
        covariates=args.covariate,
        post_test=args.post_test,
        pre_test=args.pre_test,
        logs=args.log,
        settings=options.engine_from(args),
    )
    options.print_summary(results)
