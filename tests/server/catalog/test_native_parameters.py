"""Kissat ignores an option that it does not know, and CaDiCaL clamps a value, so a wrong declaration would not show."""

import contextlib
from ctypes import c_char_p, c_int, c_void_p

import pysolvers
import pytest

from satfolio_server.catalog.solvers import SOLVERS
from satfolio_server.solvers import cadical, kissat, native


@contextlib.contextmanager
def new_kissat(name):
    solver = kissat._init()
    yield lambda: kissat._get_option(solver, name), lambda value: kissat._set_option(solver, name, value)
    kissat._release(solver)


@contextlib.contextmanager
def new_cadical(name):
    """As the worker makes it."""
    get = native.function(cadical._METHOD + "3getEPKc", c_int, c_void_p, c_char_p)
    solver = native.solver_in(capsule := pysolvers.cadical300_new())
    cadical._set(solver, b"factor", 0)
    yield lambda: get(solver, name), lambda value: cadical._set(solver, name, value)
    pysolvers.cadical300_del(capsule, None)


@pytest.mark.parametrize(
    ("solver", "name"), [(solver, name) for solver in ("kissat", "cadical") for name in SOLVERS[solver].parameters]
)
def test_the_solver_has_the_option_with_that_default_and_range(solver, name):
    """An unknown option always reads 0, and no range is 0 alone."""
    parameter = SOLVERS[solver].parameters[name]
    assert parameter.lowest < parameter.highest
    with {"kissat": new_kissat, "cadical": new_cadical}[solver](name.encode()) as (read, write):
        assert read() == parameter.default
        for value in (parameter.lowest, parameter.highest):
            write(value)
            assert read() == value
