"""The launcher's entry point. It does every kind of task once, so that workers inherit loaded kernels."""

import contextlib
import importlib
import os
import socket
import sys
from collections.abc import Iterator

from satfolio_models.definitions import forms_in
from satfolio_server.catalog.features import GROUPS
from satfolio_server.catalog.members import Member, parse_form, parse_member
from satfolio_server.catalog.solvers import SOLVERS
from satfolio_server.catalog.transforms import TRANSFORMS
from satfolio_server.errors import UnsupportedBuildError
from satfolio_server.formula import memory_file
from satfolio_server.formula.shape import Limits, Shape, Source
from satfolio_server.proofs.formats import ProofFormat
from satfolio_server.runtime import launcher
from satfolio_server.runtime.task import TaskContext
from satfolio_server.tasks.definitions import Measure, Parse, Prove, Query, Solve, Transform
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.text.sizes import GIB, KIB

# Satisfiable, with a unit clause and a gap in its numbers, so that checking, simplifying and renumbering run.
# A module whose kernels it does not all reach lists further samples in its WARM_UP.
_SAMPLE = b"1 2 -4 0 -1 2 0 -2 4 0 -4 -1 0 5 0"
# An AND and an XOR, under a constraint that is not a unit clause.
_CIRCUIT = b"-3 1 0 -3 2 0 3 -1 -2 0 -4 1 2 0 -4 -1 -2 0 4 -1 2 0 4 1 -2 0 3 4 0"
_REFUTABLE = b"1 2 0 1 -2 0 -1 2 0 -1 -2 0"
_RAT_PROOF = b"-3 1 0 3 0 0 "
"""Of that formula, with a lemma that is RAT but not RUP."""
_LIMITS = Limits(GIB, GIB, GIB)


def warm_up() -> None:
    from satfolio_server.formula.stored import map_formula
    from satfolio_server.formula.writer import dimacs_blocks
    from satfolio_server.proofs.checker import Checker
    from satfolio_server.proofs.elaboration import elaborate
    from satfolio_server.proofs.reading import StepReader

    for group in GROUPS.values():
        with _stored(_CIRCUIT if group.form else _SAMPLE, group.form) as context:
            Measure(group.name).run(context)
    for package, declarations in (("solvers", SOLVERS), ("transforms", TRANSFORMS)):
        for declared in (declared for declared in declarations.values() if declared.is_installed):
            module = importlib.import_module(f"satfolio_server.{package}.{declared.name}")
            if warm_up_alone := getattr(module, "warm_up", None):  # A sample would take too long.
                warm_up_alone()
                continue
            definition = "circuit > " * declared.needs_circuit + declared.name + " > kissat" * (package == "transforms")
            for sample in (_SAMPLE, _CIRCUIT, *getattr(module, "WARM_UP", ())):
                _solve(parse_member("", definition), sample)
    with _stored(_REFUTABLE) as context:
        formula = map_formula(context.files[0])
        list(dimacs_blocks(formula.literals, formula.shape.variables))
        Query(formula.shape.length, (1,), _LIMITS).run(context)
        context.files = [*context.files, _new_file(context), _new_file(context)]
        Prove(parse_member("", "kissat"), Evidence(proof=True), KIB).run(context)
        checker = Checker(formula.literals)
        for steps in elaborate(formula.literals, [StepReader(ProofFormat.DRAT).read(_RAT_PROOF)]):
            checker.take(steps)


def _solve(member: Member, text: bytes) -> None:
    with _stored(text, member.definition) as context:
        if len(context.files) > len(member.transforms):
            Solve(member).run(context)


@contextlib.contextmanager
def _stored(text: bytes, definition: str = "") -> Iterator[TaskContext]:
    """Its files are the formula and the definition's forms, as far as they can be made."""
    with (context := TaskContext([], GIB)).cleanup:
        context.files = [_new_file(context)]
        Parse(Source(), _LIMITS, text=text).run(context)
        for form in forms_in(definition):
            context.files = [*context.files, _new_file(context)]
            if not isinstance(Transform(parse_form(form), Evidence(), GIB).run(context), Shape):
                context.files = context.files[:1]
                break
        yield context


def _new_file(context: TaskContext) -> int:
    file = memory_file.create()
    context.cleanup.callback(os.close, file)
    return file


def _start() -> None:
    # The embedded solvers would take options from these, and CaDiCaL the name of a file to copy its input to.
    # They stay in `os.environ`, for external programs.
    for name in filter(lambda name: name.startswith(("CADICAL", "KISSAT")), os.environ):
        os.unsetenv(name)
    try:
        from satfolio_server.jit.kernels import on_first_compilation

        notice = "satfolio: compiling kernels, which only the first run has to do"
        with on_first_compilation(lambda: print(notice, file=sys.stderr)):
            warm_up()
    except UnsupportedBuildError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    # numba would import SciPy's linear algebra only to see whether it is there, which takes a fifth of a second.
    sys.modules["scipy"] = None  # type: ignore[assignment]
    launcher.serve(socket.socket(fileno=int(sys.argv[1])), int(sys.argv[2]), _start)
