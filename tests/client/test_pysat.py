"""`satfolio_client.pysat.Solver` against pysat's own CaDiCaL, call by call and under pysat's example programs."""

import asyncio
import copy
import inspect
import itertools
import threading
from random import Random

import dratify
import pysat.solvers
import pytest
from pysat.engines import BooleanEngine
from pysat.examples import bbscan, hitman, lbx, lsu, mcsls, models, musx, rc2
from pysat.formula import CNF, WCNF, CNFPlus, IDPool

from satfolio_client import AsyncClient, cardinality
from satfolio_client.pysat import Solver
from tests.support.formulas import dimacs, hard_formula, satisfies, uniform_formula, units

Local = pysat.solvers.Solver


@pytest.fixture(autouse=True)
def server(daemon, monkeypatch):
    monkeypatch.setenv("SATFOLIO_SERVER", daemon.address)


def both(program, *arguments):
    return program(Local, *arguments), program(Solver, *arguments)


def test_every_method_takes_pysats_arguments_and_every_name_is_known():
    for name, method in inspect.getmembers(Local, inspect.isfunction):
        theirs = [p for p in inspect.signature(method).parameters if p != "kwargs"]
        assert (
            name.startswith("_") or list(inspect.signature(getattr(Solver, name)).parameters)[: len(theirs)] == theirs
        )
    for names in (names for name, names in vars(pysat.solvers.SolverNames).items() if not name.startswith("_")):
        assert all(Solver(name.upper()).nof_vars() == 0 for name in names)


@pytest.mark.parametrize(
    "call",
    [
        lambda kind: kind("nonesuch"),
        lambda kind: kind("cd300", nonesuch=1),
        lambda kind: kind("cd300", incr=True),
        lambda kind: kind("cd300", warm_start=True),
        lambda kind: kind("cd300", sync_with=3),
        lambda kind: kind("cd300").prop_budget(1),
        lambda kind: kind("cd300").start_mode(True),
        lambda kind: kind("cd300").set_activities({}),
        lambda kind: kind("cd300").get_activities([1]),
        lambda kind: kind("cd300").apply_jw(),
        lambda kind: kind("cd300").add_atmost([1, 2], 1),
        lambda kind: kind("cd300").add_clause([0]),
        lambda kind: list(kind("cd300", [[1]]).enum_models(projection=[-1])),
        lambda kind: [list(solver.enum_models(projection=[2])) for solver in [kind("cd300", [[1]])]],
    ],
)
def test_what_pysat_refuses_raises_the_same(call):
    with pytest.raises(Exception) as expected:
        call(Local)
    with pytest.raises(expected.type):
        call(Solver)


def test_small_calls_mean_what_they_do_in_pysat():
    def calls(kind):
        pool = IDPool()
        solver = kind("cd300", [[1, 2], [-1, 30], [4], [-30, 5]], sync_with=pool)
        yield pool.top, solver.get_status(), solver.get_model(), solver.get_proof(), solver.time(), solver.nof_vars()
        yield [solver.propagate(assumed) for assumed in ([], [1], [1, 4], [1, -5], [-4], [-5, 1])]
        yield solver.solve([1, -5]), sorted(solver.get_core()), solver.propagate([2]), solver.get_status()
        yield pool.id("new"), solver.solve(), len(solver.get_model()), solver.get_core()
        yield sorted(solver.enum_models([-2], projection=[5, 3])), sorted(solver.accum_stats())
        yield solver.add_clause([-4], no_return=False), solver.solve([1]), solver.get_core(), solver.get_model()
        yield solver.delete(), solver.solve(), solver.nof_vars(), solver.add_clause([1], False)
        yield solver.new("cd300", [[-1]], use_timer=True), solver.solve(), solver.get_model(), solver.time() > 0

    assert list(calls(Solver)) == list(calls(Local))


def test_phases_are_kept_also_by_a_copy():
    def models_under(kind, random):
        solver = kind("cd300", [[1, 2, 3]])
        for phases in ([1, *(v * random.choice((1, -1)) for v in range(2, 20))] for _ in range(4)):
            solver.set_phases(phases)
            assert solver.solve() and solver.get_model() == phases
        return solver, phases

    models_under(Local, Random(0))
    solver, phases = models_under(Solver, Random(0))
    assert (other := copy.deepcopy(solver)).solve() and other.get_model() == phases


def test_parameters_reach_cadical_or_are_named():
    with Solver(bootstrap_with=[[1, 2, 3]]) as solver:
        for phase in (0, 1):
            solver.configure({"phase": phase, "forcephase": 1, "lucky": 0})
            assert solver.solve() and sum(literal > 0 for literal in solver.get_model()) == 1 + 2 * phase
        solver.configure({"factor": 1, "rnd-seed": 3})
        with pytest.warns(UserWarning, match="factor, rnd-seed"):
            assert solver.solve()


def test_a_budget_limits_the_next_limited_call_and_the_solver_stays_warm():
    with Solver(bootstrap_with=uniform_formula(Random(1), 130, 600)) as solver:
        solver.dec_budget(5)
        assert solver.solve_limited() is None and solver.get_status() is None
        for _ in range(100):
            before = solver.accum_stats()["conflicts"]
            solver.conf_budget(100)
            if solver.solve_limited() is not None:
                break
            assert 100 <= solver.accum_stats()["conflicts"] - before < 150
        assert solver.get_status() is False and before > 100
    with Solver(bootstrap_with=uniform_formula(Random(1), 130, 600)) as solver:
        solver.conf_budget(1)
        assert solver.solve() is False


def test_an_interrupt_ends_limited_calls_until_it_is_cleared():
    with Solver(bootstrap_with=[[*clause, 1000] for clause in hard_formula()]) as solver:
        threading.Timer(0.1, solver.interrupt).start()
        assert solver.solve_limited([-1000], expect_interrupt=True) is None
        assert solver.solve_limited([1000]) is None and solver.solve([1000])
        solver.clear_interrupt()
        assert solver.solve_limited([1000]) is True


def test_calls_that_need_no_answer_need_no_daemon():
    solver = Solver(bootstrap_with=[[1, 2]], native_card=True, server="unix:/dev/null/none")
    solver.add_atmost([1, 2, 3], 1), solver.set_phases([4]), solver.configure({"elim": 0}), solver.conf_budget(9)
    assert (solver.nof_vars(), solver.nof_clauses(), solver.accum_stats()["conflicts"]) == (4, 1, 0)


@pytest.mark.parametrize("assumed", [[], [61]])
def test_a_proof_has_lemmas_that_rest_on_no_assumption(assumed):
    clauses = [[*clause, *(-literal for literal in assumed)] for clause in uniform_formula(Random(2), 60, 330)]
    with Solver(bootstrap_with=clauses, with_proof=True) as solver:
        assert not solver.solve(assumed)
        lines = solver.get_proof()

    def check(formula, steps):
        return dratify.check_proof(dratify.parse_dimacs(dimacs(formula).decode()), "\n".join(steps))

    assert check(clauses + units(assumed), [*lines, "0"]).ok and check(clauses, lines).failed_step < 0
    assert (lines[-1] == "0") is (not assumed)


def test_local_search_gives_a_checked_model_and_its_cost(daemon):
    async def flips():
        async with AsyncClient(daemon.address) as client, client.session([[10, 20], [-10, -20]]) as session:
            assert await session.propagate([10]) == (True, [10, -20]) and await session.solve()
            return [await session.flip_bits(*given) for given in (([], {10: 5, 20: 3}), ([20],), ([10, 20],))]

    (first, cheapest), (second, dearer), nothing = asyncio.run(flips())
    assert (10 in first, cheapest, 20 in second, dearer, nothing) == (True, 3, True, 5, (None, None))


@pytest.mark.parametrize("most_nodes", [0, 1000], ids=["adders", "diagram"])
def test_cardinality_constraints_hide_their_variables(monkeypatch, most_nodes):
    monkeypatch.setattr(cardinality, "_MOST_NODES", most_nodes)
    random = Random(3)
    for _ in range(12):
        solver, constraints = Solver("minicard", [[1, -1]]), []
        for highest in (3, 5):
            literals = [random.randint(1, highest) * random.choice((1, -1)) for _ in range(4)]
            constraints.append((literals, random.randint(-1, 12), [random.randint(-2, 9) for _ in literals]))
            solver.add_atmost(*constraints[-1])
        solver.add_clause([6, 5])
        expected = [
            list(model)
            for model in itertools.product(*((-v, v) for v in range(1, 7)))
            if all(sum(w for x, w in zip(xs, ws, strict=True) if x in model) <= k for xs, k, ws in constraints)
        ]
        assert not solver.solve([-5, -6]) and set(solver.get_core() or ()) <= {-5, -6}
        found = sorted(solver.enum_models(projection=range(1, 7))) if solver.solve() else []
        assert found == [model for model in expected if satisfies([[6, 5]], model)], constraints


def test_pysats_own_propagator_gives_the_same_models():
    def enumerate_with(kind):
        engine = BooleanEngine([("linear", ([1, 2, 3, 4, 5], 2)), ("parity", ([2, 3, 6], 1))], adaptive=False)
        with kind("cd300", [[1, 4], [-6, 5]]) as solver:
            solver.connect_propagator(engine)
            engine.setup_observe(solver)
            return sorted(solver.enum_models())

    expected, found = both(enumerate_with)
    assert found == expected and len(found) > 3


def weighted(seed, weights=(1,)):
    random, formula = Random(seed), WCNF()
    formula.extend(uniform_formula(random, 12, 20))
    for clause in uniform_formula(random, 12, 10, 1) + uniform_formula(random, 12, 8, 2):
        formula.append(clause, weight=random.choice(weights))
    return formula


def run_rc2():
    with rc2.RC2Stratified(weighted(0, (1, 3, 20)), adapt=True, exhaust=True, minz=True, trim=2) as stratified:
        stratified.compute()
        with rc2.RC2(weighted(1), solver="minicard") as native:
            return stratified.cost, [native.cost for _ in itertools.islice(native.enumerate(), 20)]


def run_lsu():
    return (program := lsu.LSU(weighted(2))).solve(), program.cost


def run_musx():
    formula = WCNF()
    formula.extend([[5, 6], [1], [-1, 2], [7], [-2, 3], [-7, 8], [-3, -1]], weights=[1] * 7)
    return musx.MUSX(formula, verbosity=0).compute()


def correction_sets(kind):
    program, found = kind(weighted(3), use_cld=True), []
    for correction in program.enumerate():
        program.block(correction)
        found.append(sorted(correction))
    return sorted(found)


def run_hitman():
    sets = [[1, 2, 3], [1, 4], [5, 6, 7], [2, 7]]
    kinds = [("sorted", "g3"), ("lbx", "g3"), ("mcsls", "g3"), ("sat", "cd195")]
    return [sorted(map(sorted, hitman.Hitman(sets, htype=kind, solver=name).enumerate())) for kind, name in kinds]


def run_models(capsys):
    formula = CNFPlus()
    formula.extend(uniform_formula(Random(4), 6, 10))
    formula.append([[1, 2, 3, 4], 2], is_atmost=True)
    models.enumerate_models(formula, "all", "minicard")
    return sorted(line for line in capsys.readouterr().out.splitlines() if line.startswith("v"))


def run_bbscan():
    formula = CNF(from_clauses=uniform_formula(Random(7), 20, 80))
    algorithms = ("enum", "iter", "compl", "chunk", "core", "corechunk")
    return [sorted(bbscan.BBScan(formula).compute(algorithm, 5)) for algorithm in algorithms]


EXAMPLES = {
    "rc2": lambda _: run_rc2(),
    "lsu": lambda _: run_lsu(),
    "musx": lambda _: run_musx(),
    "mcsls": lambda _: correction_sets(mcsls.MCSls),
    "lbx": lambda _: correction_sets(lbx.LBX),
    "hitman": lambda _: run_hitman(),
    "models": run_models,
    "bbscan": lambda _: run_bbscan(),
}


@pytest.mark.parametrize("name", EXAMPLES)
def test_pysats_examples_give_the_same_results(name, monkeypatch, capsys):
    expected, made = EXAMPLES[name](capsys), []
    for module in (bbscan, hitman, lbx, lsu, mcsls, models, musx, rc2):
        monkeypatch.setattr(module, "Solver", lambda *a, **k: made.append(Solver(*a, **k)) or made[-1])
    assert EXAMPLES[name](capsys) == expected and expected and made


def test_a_cpmpy_model_with_a_time_limit(monkeypatch):
    cp = pytest.importorskip("cpmpy")

    def queens_and_pigeons(kind):
        monkeypatch.setattr(pysat.solvers, "Solver", kind)
        board, seats = cp.boolvar(shape=(6, 6)), cp.boolvar(shape=(15, 14))
        diagonals = [side.diagonal(offset) for side in (board, board[::-1]) for offset in range(-4, 5)]
        queens = cp.Model([cp.sum(row) == 1 for row in board], [cp.sum(line) <= 1 for line in [*board.T, *diagonals]])
        pigeons = cp.Model([cp.any(seat) for seat in seats])
        pigeons += [~a | ~b for hole in seats.T for a, b in itertools.combinations(hole, 2)]
        boards = []
        queens.solveAll("pysat", time_limit=60, display=lambda: boards.append(board.value().tolist()))
        return sorted(boards), pigeons.solve("pysat", time_limit=0.2), pigeons.status().exitstatus.name

    expected, found = both(queens_and_pigeons)
    assert found == expected and len(found[0]) == 4 and found[2] == "UNKNOWN"
