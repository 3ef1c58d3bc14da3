"""grader new, verify, handout and check."""

import argparse
from pathlib import Path

from grader import api
from grader.cli.printing import Commands, say


def add_commands(commands: Commands) -> None:
    about = "test exercises before students do"
    verify = commands.add_parser("verify", help=about, description=f"{about.capitalize()}.")
    verify.set_defaults(run=_verify)
    add = verify.add_argument
    add("exercises", type=Path, metavar="EXERCISES", help="an exercise, or a folder of them")
    add(
        "--samples",
        type=Path,
        metavar="DIR",
        help="submissions with a line '# expected mark: N'; by default, those in the "
        "submissions folder beside the exercises' folder",
    )


def _verify(options: argparse.Namespace) -> int:
    verification = api.verify(options.exercises, options.samples)
    say(str(verification))
    return verification.status
