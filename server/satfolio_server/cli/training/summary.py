"""What `train` and `evaluate` share: their options, and the printed results."""

from argparse import Namespace
from typing import Any

from tqdm import tqdm

from satfolio_models.evaluation.wording import result_rows, verdict
from satfolio_server.cli.options import refuse_flags
from satfolio_server.cli.terminal import print_table
from satfolio_server.errors import InputError
from satfolio_server.training.fitting import Trainer


def trainer_from(arguments: Namespace) -> Trainer:
    """Also checks the options, so that a mistake shows before the work and not after it."""
    if arguments.method != "satzilla":
        refuse_flags(arguments, ["labels", "classes"], "has no effect without --method satzilla")
    if arguments.classes in ("answers", "none"):
        refuse_flags(arguments, ["labels"], f"has no effect with --classes {arguments.classes}")
    for option in ("out", "report", "decisions"):
        if (path := getattr(arguments, option, None)) and (path.is_dir() or not path.parent.is_dir()):
            raise InputError(f"--{option} needs a file in a folder that exists, not {path}")
    return Trainer(
        arguments.method,
        arguments.seed,
        arguments.classes or "both",
        arguments.labels,
        arguments.instance_groups,
        arguments.report,
        progress=lambda folds: tqdm(folds, unit="fold", leave=False, disable=None),
    )


def print_summary(summary: dict[str, Any]) -> None:
    print_table(result_rows(summary))
    print(*verdict(summary), *(f"Warning: {warning}" for warning in summary["warnings"]), sep="\n")
