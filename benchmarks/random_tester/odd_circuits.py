"""Circuits of odd shapes, on either side of the sizes at which gate recovery and the encoders change their ways."""

import itertools
from random import Random

from benchmarks.random_tester.circuits import Circuit, Clauses, scrambled, signed


def odd_circuit_formula(random: Random) -> Clauses:
    """One odd part among a few ordinary gates, with units, repeated clauses and literals, and tautologies."""
    circuit = Circuit(random, random.randint(11, 14))
    circuit.grow(random.randint(0, 6))
    clauses = random.choice((_wide_gate, _wide_table, _high_fanout, _chain, _unused_gates))(circuit)
    if random.random() < 0.5:
        circuit.grow(random.randint(1, 6))
    clauses += [circuit.pick(1) for _ in range(random.choice((0, 0, 1, 2, 5)))]
    clauses = circuit.encode(clauses, one_sided=random.random() < 0.25)
    for clause in random.choices(clauses, k=random.choice((0, 0, 3))):
        clauses.append(random.choice((list(clause), clause + clause[:1], [*clause, -clause[0]])))
    return scrambled(random, clauses) if random.random() < 0.5 else clauses


def wide_miter(random: Random, outputs: int) -> Clauses:
    """Its goal is one clause, which says that some pair of equal gates differs. One pair may be unequal after all."""
    circuit, faulty = Circuit(random, outputs + 1), random.randrange(2 * outputs)
    differences = []
    for number in range(outputs):
        pair = [circuit.add("and", [number + 1, sign * (number + 2)]) for sign in (1, -1 if number == faulty else 1)]
        differences.append(circuit.add("xor", pair))
    clauses = circuit.encode([differences], one_sided=False)
    return scrambled(random, clauses) if random.random() < 0.5 else clauses[1:] + clauses[:1]


def _wide_gate(circuit: Circuit) -> Clauses:
    """Past the 10 inputs of a truth table, the 62 of simulation, and the 256 clauses of other definitions."""
    random = circuit.random
    circuit.grow(width := random.choices((9, 10, 11, 63, 257), (5, 5, 5, 2, 1))[0])
    inputs = signed(random, random.sample(range(1, circuit.variables + 1), width))
    return [signed(random, [circuit.add(random.choice(("and", "or")), inputs)])]


def _wide_table(circuit: Circuit) -> Clauses:
    """Past the 6 inputs of one word, and the 10 inputs and 256 clauses of a definition."""
    random = circuit.random
    inputs = signed(random, random.sample(range(1, 12), random.randint(5, 11)))
    if len(inputs) < 10 and random.random() < 0.7:
        return [signed(random, [circuit.add(random.choice(("xor", "table")), inputs)])]
    circuit.variables += 1  # A sum of two products, which has few clauses for its width.
    output, first, second = circuit.variables, inputs[:4], inputs[4:]
    on = [[output, *(-literal for literal in cube)] for cube in (first, second)]
    return [*on, *([-output, *pair] for pair in itertools.product(first, second)), signed(random, [output])]


def _high_fanout(circuit: Circuit) -> Clauses:
    """Past the 1,024 buckets over which structural hashing spreads a node's parents."""
    random = circuit.random
    circuit.grow(count := random.choices((20, 1100), (30, 1))[0])
    others, hub = range(1, count + 1), circuit.add("xor", circuit.pick(2))
    return [[circuit.add("and", signed(random, [hub, other])) for other in others]]


def _chain(circuit: Circuit) -> Clauses:
    """Deep, with every link used once or twice."""
    random, kind = circuit.random, circuit.random.choice(("and", "or", "xor", "ite", "equivalence"))
    for _ in range(random.choice((5, 40, 150))):
        others = circuit.pick({"ite": 2, "equivalence": 0}.get(kind, 1))
        circuit.add(kind, random.sample([circuit.variables, *others], len(others) + 1))
    return [signed(random, [circuit.variables])]


def _unused_gates(circuit: Circuit) -> Clauses:
    """The circuit's output is one of its inputs, a clause of them, or a constant."""
    circuit.grow(12)
    return [signed(circuit.random, range(1, circuit.random.randint(2, 4)))]
