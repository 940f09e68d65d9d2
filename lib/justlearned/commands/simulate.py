"""Write a simulated tutor log."""

import argparse
from pathlib import Path

from justlearned.settings.world import World


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="the log to write; a name ending .gz compresses it")
    parser.add_argument("--students", type=int, required=True, metavar="N")
    parser.add_argument(
        "--format",
        choices=("datashop", "assistments", "plain", "answers"),
        help="default: plain for a .csv file, otherwise datashop",
    )
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--truth", type=Path, metavar="FILE", help="also write what was known when")
    parser.add_argument("--replace", action="store_true", help="overwrite existing files")
    world = parser.add_argument_group("the simulated world")
    for name, field in World.model_fields.items():
        option, meaning = f"--{name.replace('_', '-')}", f"{field.description} [{field.default}]"
        kind = (
            {"action": argparse.BooleanOptionalAction}
            if field.annotation is bool
            else {"metavar": "X"}
        )
        world.add_argument(option, help=meaning, **kind)


def execute(args: argparse.Namespace) -> None:
    from justlearned.simulation import simulate

    world = {
        name: value for name in World.model_fields if (value := getattr(args, name)) is not None
    }
    log = simulate(
        args.file, args.students, args.format, args.seed, args.truth, args.replace, **world
    )
    print(
        f"Wrote {log.path}: {log.n_rows:,} simulated rows in {log.format} form, "
        f"{log.n_steps:,} steps by {args.students:,} students."
    )
