"""Prints how fast exhaustive simulation evaluates gates, on a proof that a multiplier is commutative."""

import time
from functools import reduce

from satfolio_server.circuits.aig import FALSE, TRUE, Circuit, make_mux, new_builder
from satfolio_server.circuits.program import compile_program, simulation_work
from satfolio_server.solvers.claim import NoValues
from satfolio_server.solvers.simulation import PATTERNS, search


def commutativity_miter(bits: int) -> Circuit:
    graph = new_builder(2 * bits, 40 * bits**2)

    def xor(left: int, right: int) -> int:
        return make_mux(graph, left, right ^ 1, right)

    def product(first: range, second: range) -> list[int]:
        total = [FALSE] * 2 * bits
        for shift, factor in enumerate(first):
            carry = FALSE
            for place, other in enumerate(second, shift):
                term = make_mux(graph, factor, other, FALSE)
                differ = xor(total[place], term)
                total[place], carry = xor(differ, carry), make_mux(graph, differ, carry, term)
            total[shift + bits] = carry
        return total

    a, b = range(2, 2 * bits + 2, 2), range(2 * bits + 2, 4 * bits + 2, 2)
    differences = map(xor, product(a, b), product(b, a))
    output = reduce(lambda left, right: make_mux(graph, left, TRUE, right), differences)
    return Circuit(2 * bits, output, graph.fanins[: 2 * graph.size[0]])


def main() -> None:
    search(compile_program(commutativity_miter(6)))  # Loads the kernels.
    print("| Inputs | ANDs | Seconds | Gate evaluations a second |\n|---|---|---|---|")
    for bits in (12, 14):
        circuit, started = commutativity_miter(bits), time.process_time()
        if search(compile_program(circuit)) is not NoValues.UNSATISFIABLE:
            raise SystemExit("the miter should be unsatisfiable")
        seconds = time.process_time() - started
        rate = simulation_work(circuit) * PATTERNS / seconds
        print(f"| {circuit.inputs} | {circuit.ands} | {seconds:.3f} | {rate / 1e9:.0f} billion |")


if __name__ == "__main__":
    main()
