import gc
import subprocess
import sys
from random import Random

from numba.core.dispatcher import Dispatcher

from benchmarks.random_tester.circuits import circuit_formula
from satfolio_server.formula.shape import Encoding, Source
from satfolio_server.proofs.formats import ProofFormat
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.launch import warm_up
from tests.server.solvers.crafted import pigeonhole
from tests.server.tasks.test_incremental import Session
from tests.server.tasks.test_parse import parsed
from tests.server.tasks.test_proofs import prove, run_prove
from tests.support.features import measured
from tests.support.formulas import flat, holding, uniform_formula
from tests.support.solving import MEMBERS, answer_of


def loaded_kernels():
    kernels = (item for item in gc.get_objects() if issubclass(type(item), Dispatcher))
    return {(kernel.py_func.__qualname__, signature) for kernel in kernels for signature in kernel.signatures}


def use_assumptions_proofs_and_sessions():
    for clauses in ([], [[]], uniform_formula(Random(1), 20, 150), uniform_formula(Random(1), 12, 500, 5), [[4, 9]]):
        parsed(flat(clauses), Source(Encoding.LITERALS, assumptions=(70,)))
        for solver in (member for member in MEMBERS.values() if not member.transforms):
            if solver.declared.gives_cores:
                answer_of(solver, clauses, (1, -70), core=True)
            if solver.declared.proves:
                prove(solver, clauses, (1, -70), core=True)
                for core in (False, True):
                    run_prove(solver, clauses, (1, -70), Evidence(core, True, True, ProofFormat.LRAT))
        run_prove(MEMBERS["kissat"], pigeonhole(8, 7), (), Evidence(check=True))
        with holding() as file:
            session = Session(file)
            session.ask()
            session.add(*clauses)
            session.ask(1, -70)


def use_transforms():
    for clauses in (circuit_formula(Random(seed), 14) for seed in range(25)):
        measured("circuit", clauses)
        for member in MEMBERS.values():
            if member.transforms:
                answer_of(member, clauses)


def test_no_worker_has_to_load_a_kernel(pytestconfig):
    """In a process of its own, since other tests load kernels too."""
    subprocess.run([sys.executable, "-m", "tests.server.tasks.test_warm_up"], cwd=pytestconfig.rootpath, check=True)


if __name__ == "__main__":
    warm_up()
    inherited = loaded_kernels()
    use_assumptions_proofs_and_sessions()
    use_transforms()
    assert inherited and loaded_kernels() == inherited, loaded_kernels() - inherited
