"""`satfolio evaluate`."""

from argparse import Namespace

from satfolio_models.files import replace_file
from satfolio_models.tables.scenario import FOLDS
from satfolio_server.cli.terminal import to_json, warn
from satfolio_server.cli.training.summary import print_summary, trainer_from
from satfolio_server.configuration.settings import Settings
from satfolio_server.training.collection.tabulation import load_scenarios
from satfolio_server.training.fitting import narrowed


def run(arguments: Namespace, settings: Settings) -> int:
    trainer = trainer_from(arguments)
    scenario, warnings = load_scenarios(arguments.scenarios, arguments.cutoff)
    warn(warnings)
    scenario = trainer.with_classes(narrowed(scenario, arguments.solvers, arguments.groups))
    evaluation = trainer.evaluate(trainer.with_folds(scenario, FOLDS) if trainer.instance_groups else scenario)
    if arguments.decisions:
        replace_file(arguments.decisions, to_json(evaluation.decisions).encode())
    if arguments.json:
        print(to_json(evaluation.summary()))
    else:
        print_summary(evaluation.summary())
    return 0
