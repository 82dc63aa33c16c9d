import gzip
import os
import threading
from dataclasses import replace
from random import Random

import psutil
import pytest

from satfolio_server.errors import InputError, LimitError
from satfolio_server.formula import compression
from satfolio_server.formula.shape import Encoding, Source, stored_shape
from satfolio_server.formula.stored import map_formula
from satfolio_server.runtime.task import TaskContext
from satfolio_server.tasks.definitions import Parse
from tests.support.formulas import LIMITS, clauses_as_sent, contents, dimacs, flat, holding, uniform_formula, units

CLAUSES = [[1, -7], [3, 7]]
EACH_ENCODING = pytest.mark.parametrize(
    ("encoding", "data"), [(Encoding.DIMACS, dimacs(CLAUSES)), (Encoding.LITERALS, flat(CLAUSES))], ids=["text", "flat"]
)


def run(task, upload, target, memory_limit=2**30):
    with (context := TaskContext([upload, target], memory_limit)).cleanup:
        task.run(context)
        return map_formula(target)


def parsed(data, source, **options):
    with holding(data) as upload, holding() as target:
        return run(Parse(source, LIMITS), upload, target, **options)


@EACH_ENCODING
def test_assumptions_are_the_last_clauses_and_may_add_variables(encoding, data):
    assumptions = (-3, 90, 5, -3)
    formula = parsed(data, Source(encoding, assumptions=assumptions))
    assert clauses_as_sent(formula) == CLAUSES + units(assumptions)
    assert (formula.shape.assumed, formula.shape.declared_variables, formula.shape.warnings) == (4, 90, ())
    assert clauses_as_sent(formula.assuming()) == CLAUSES


@EACH_ENCODING
@pytest.mark.parametrize("literal", [2**27 + 1, -(2**31), 2**70])
def test_assumptions_are_within_the_variable_limit(encoding, data, literal):
    with pytest.raises(LimitError, match=r"assumed variable.*max-variables"):
        parsed(data, Source(encoding, assumptions=(1, literal)))


def test_assumptions_neither_hide_nor_join_a_cut_clause():
    with pytest.raises(InputError, match="cut short"):
        parsed(b"p cnf 2 2\n1 2 0\n", Source(assumptions=(1,)))
    assert clauses_as_sent(parsed(b"1 2", Source(relaxed=True, assumptions=(-1,)))) == [[1, 2], [-1]]


@EACH_ENCODING
def test_parsing_is_repeatable_wherever_it_was_killed(encoding, data):
    with holding(b"skip" + data) as upload, holding(b"left by an earlier run" * 10) as target:
        for _ in range(2):
            formula = run(Parse(Source(encoding), LIMITS, start=4), upload, target)
            assert clauses_as_sent(formula) == CLAUSES
            assert b"earlier run" not in contents(target) and stored_shape(target) == formula.shape


def test_the_formula_counts_against_the_workers_memory():
    with pytest.raises(LimitError, match="memory-limit"):
        parsed(b"1 0\n" * 1000, Source(), memory_limit=1000)


def through_a_pipe(data, limits):
    reader, writer = os.pipe()
    feeder = threading.Thread(target=lambda: (os.write(writer, data), os.close(writer)))
    feeder.start()
    try:
        with holding() as target:
            return run(Parse(Source(), limits), reader, target)
    finally:
        feeder.join()
        os.close(reader)


def test_a_bomb_is_refused_by_its_expansion():
    bomb = compression.zstd.compress(b" " * 2**24) * 50
    with pytest.raises(LimitError, match=r"zstd data unpacks to over 200 times its size \(max-expansion\)$"):
        through_a_pipe(bomb, LIMITS)


def test_ordinary_and_allowed_expansions_are_read(monkeypatch):
    padded = gzip.compress(b" " * 2**20 + b"1 0")
    assert through_a_pipe(padded, LIMITS).shape.clauses == 1
    monkeypatch.setattr(compression, "_HARMLESS_BYTES", 0)
    assert through_a_pipe(padded, replace(LIMITS, expansion=2000)).shape.clauses == 1
    text = dimacs(uniform_formula(Random(1), 1000, 20_000))
    assert through_a_pipe(gzip.compress(text), LIMITS).shape.clauses == 20_000
    assert through_a_pipe(text, replace(LIMITS, expansion=1)).shape.clauses == 20_000


def test_a_formula_is_mapped_privately_and_read_only():
    """Older kernels and gVisor refuse a shared mapping of a sealed file."""
    formula = parsed(dimacs(CLAUSES), Source())
    mappings = [m for m in psutil.Process().memory_maps(grouped=False) if "memfd:satfolio" in m.path]
    assert {mapping.perms for mapping in mappings} == {"r--p"} and not formula.literals.flags.writeable
