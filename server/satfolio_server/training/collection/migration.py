"""Brings a journal's records of format 1 up to date as they are read."""

from typing import Any

from satfolio_models.basics import SolverFacts
from satfolio_models.migration import member_of_format_1
from satfolio_server.training.collection.records import SolverRecord


def record_of_format_1(fields: dict[str, Any]) -> list[dict[str, Any]]:
    """Its members were known only by name, and its formulas' sizes only from the feature group `size`."""
    match fields:
        case {"record": "solver", "name": name, "version": version, "complete": complete}:
            return [fields | vars(member_of_format_1(SolverFacts(name, version, complete)))]
        case {"record": "run", "solver": name, "version": version}:
            member = SolverRecord(**vars(member_of_format_1(SolverFacts(name, version))))
            return [fields | {"version": member.version, "member": member.fingerprint}]
        case {"record": "features", "group": "size", "formula": digest, "values": [_, clauses, literals, *_]}:
            return [fields, {"record": "formula", "digest": digest, "name": "", "words": int(clauses + literals)}]
    return [fields]
