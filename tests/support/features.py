"""Computes feature groups in the test's own process."""

import math
import statistics
from collections import Counter

from satfolio_server.catalog.features import GROUPS
from satfolio_server.tasks.definitions import Measure
from satfolio_server.tasks.evidence import Evidence
from tests.support.solving import prepared


def measured(group, clauses, assumptions=(), **evidence):
    """None if the group's form was not made."""
    with prepared(GROUPS[group].form, clauses, wanted := Evidence(**evidence), assumptions) as (context, early):
        return None if early else Measure(group, wanted).run(context)


def measure(group, clauses):
    return dict(zip(GROUPS[group].features, measured(group, clauses).values, strict=True))


def normalised(clauses):
    """Without repeated literals and tautologies."""
    return [list(dict.fromkeys(clause)) for clause in clauses if not any(-literal in clause for literal in clause)]


def propagated(clauses):
    """What unit propagation leaves, or None on a conflict."""
    while unit := next((clause[0] for clause in clauses if len(clause) == 1), 0):
        clauses = [[literal for literal in clause if literal != -unit] for clause in clauses if unit not in clause]
    return None if [] in clauses else clauses


def spread(values, unit=1):
    if not any(values):
        return [0] * 5
    mean = statistics.fmean(values)
    entropy = -sum(n / len(values) * math.log(n / len(values)) for n in Counter(values).values())
    return [mean * unit, statistics.pstdev(values) / mean, min(values) * unit, max(values) * unit, entropy]
