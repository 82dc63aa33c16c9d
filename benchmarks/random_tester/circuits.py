"""Random circuits in CNF, for the members that recover gates from clauses.

Such a member is most likely to go wrong on clauses that nearly define a gate. So half of the formulas are then damaged:
a clause is dropped, added or changed, a gate reads a later one, or a variable is defined twice. Whether a formula is
satisfiable is not known here; ask a solver. About half are.
"""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from random import Random

Clauses = list[list[int]]
Cover = list[list[int]]
"""A disjunction of cubes, each a conjunction of literals."""

GATE_KINDS = ("and", "or", "xor", "ite", "equivalence", "majority", "table")


@dataclass(frozen=True)
class Gate:
    kind: str
    output: int
    inputs: list[int]
    on: Cover
    """Where the output is true."""
    off: Cover

    def clauses(self) -> Clauses:
        halves = (self.output, self.on), (-self.output, self.off)
        return [[output, *_negated(cube)] for output, cover in halves for cube in cover]

    def substituted(self, literal_of: dict[int, int]) -> "Gate":
        """The same function of other inputs."""
        on, off = ([_renamed(cube, literal_of) for cube in cover] for cover in (self.on, self.off))
        return replace(self, inputs=_renamed(self.inputs, literal_of), on=on, off=off)


def circuit_formula(random: Random, most_inputs: int = 30, damaged: bool | None = None) -> Clauses:
    """A miter or a constrained circuit, in the full Tseitin encoding or in Plaisted and Greenbaum's one-sided one."""
    inputs = random.randint(2, random.choice((min(6, most_inputs), min(12, most_inputs), most_inputs)))
    circuit = Circuit(random, inputs)
    circuit.grow(random.randint(1, 2 * inputs + 4))
    constraints = _miter(circuit) if random.random() < 0.5 else _constraints(circuit)
    if damaged is None:
        damaged = random.random() < 0.5
    if damaged and random.random() < 0.4:
        _damage_gates(circuit)
    clauses = circuit.encode(constraints, one_sided=random.random() < 0.35)
    for _ in range(damaged * random.randint(0, 2)):
        _damage_clauses(random, clauses, circuit.variables)
    return scrambled(random, clauses) if random.random() < 0.7 else clauses


def scrambled(random: Random, clauses: Clauses) -> Clauses:
    """With the variables' numbers and signs, the clauses, and the literals in each clause shuffled."""
    variables = sorted({abs(literal) for clause in clauses for literal in clause})
    literal_of = dict(zip(variables, signed(random, random.sample(variables, len(variables))), strict=True))
    renamed = [_renamed(random.sample(clause, len(clause)), literal_of) for clause in clauses]
    random.shuffle(renamed)
    return renamed


def signed(random: Random, variables: Sequence[int]) -> list[int]:
    return [variable if random.getrandbits(1) else -variable for variable in variables]


class Circuit:
    """The variables 1 to `inputs` are its inputs. Each gate reads only inputs and earlier gates."""

    def __init__(self, random: Random, inputs: int) -> None:
        self.random = random
        self.variables = inputs
        self.gates: list[Gate] = []

    def grow(self, count: int) -> None:
        """Add random gates. Many circuits use only a few kinds, as an and-inverter graph does."""
        random = self.random
        kinds = random.sample(GATE_KINDS, random.randint(1, len(GATE_KINDS)))
        for _ in range(count):
            kind = random.choice(kinds)
            self.add(kind, self.pick(self._width(kind)))

    def pick(self, count: int) -> list[int]:
        """Random literals. Recent gates are preferred, which makes the circuit deep. A variable may repeat."""
        random = self.random
        pool = range(max(1, self.variables - count - 3) if random.random() < 0.4 else 1, self.variables + 1)
        repeats = count > len(pool) or random.random() < 0.03
        return signed(random, random.choices(pool, k=count) if repeats else random.sample(pool, count))

    def add(self, kind: str, inputs: list[int]) -> int:
        return self._append(Gate(kind, 0, inputs, *_covers(self.random, kind, inputs)))

    def add_rewritten(self, gate: Gate) -> int:
        """Add the gate's function in a form drawn at random, and return the literal that computes it."""
        form = self.random.randrange(4)
        if form == 0:
            return self.add("or", [self.add("and", cube) for cube in gate.on])
        if form == 1:
            return self.add("and", [self.add("or", _negated(cube)) for cube in gate.off])
        if form == 2 and gate.kind in ("and", "or", "xor") and gate.inputs:
            chain, *others = self.random.sample(gate.inputs, len(gate.inputs))
            for other in others:
                chain = self.add(gate.kind, [chain, other])
            return chain
        return self._append(gate)

    def encode(self, constraints: Clauses, one_sided: bool) -> Clauses:
        """The one-sided encoding keeps a gate's clause only if its output literal occurs negated further on."""
        clauses = list(constraints)
        used = {literal for clause in clauses for literal in clause}
        for gate in reversed(self.gates):
            kept = [clause for clause in gate.clauses() if not one_sided or -clause[0] in used]
            used.update(literal for clause in kept for literal in clause[1:])
            clauses += kept
        return clauses[::-1]

    def _append(self, gate: Gate) -> int:
        self.variables += 1
        self.gates.append(replace(gate, output=self.variables))
        return self.variables

    def _width(self, kind: str) -> int:
        match kind:
            case "and" | "or":  # Without inputs, it is a constant.
                return self.random.choices((0, 1, 2, 3, 4, self.random.randint(5, 20)), (1, 2, 50, 20, 8, 8))[0]
            case "xor":
                return self.random.choice((2, 2, 2, 2, 3, 3, 4))
            case "table":
                return self.random.randint(2, 4)
        return 1 if kind == "equivalence" else 3


def _covers(random: Random, kind: str, inputs: list[int]) -> tuple[Cover, Cover]:
    """Where a gate of this kind is true, and where it is false."""
    match kind:
        case "and" | "equivalence":
            return [inputs], [[-literal] for literal in inputs]
        case "or":
            return [[literal] for literal in inputs], [_negated(inputs)]
        case "ite":
            condition, then, otherwise = inputs
            size = random.choice((2, 2, 3))  # Some encoders add the third, redundant cube.
            on, off = (
                [[condition, sign * then], [-condition, sign * otherwise], [sign * then, sign * otherwise]][:size]
                for sign in (1, -1)
            )
            return on, off
        case "majority":
            pairs = [list(pair) for pair in itertools.combinations(inputs, 2)]
            return pairs, [_negated(pair) for pair in pairs]
    rows = set(range(1 << len(inputs)))
    true = {row for row in sorted(rows) if (row.bit_count() % 2 if kind == "xor" else random.getrandbits(1))}
    return _irredundant_cover(random, true, inputs), _irredundant_cover(random, rows - true, inputs)


def _irredundant_cover(random: Random, rows: set[int], inputs: list[int]) -> Cover:
    """Prime cubes for these rows of a truth table, none of which can be left out. Bit i of a row is `inputs[i]`."""
    positions = range(len(inputs))
    primes: list[tuple[list[int], set[int]]] = []
    for row in sorted(rows):
        if any(row in covered for _, covered in primes):
            continue
        covered, cube = {row}, []
        for position in random.sample(positions, len(inputs)):
            if (mirrored := {other ^ 1 << position for other in covered}) <= rows:
                covered |= mirrored
            else:
                cube.append(inputs[position] if row >> position & 1 else -inputs[position])
        primes.append((cube, covered))
    for prime in list(primes):
        if prime[1] <= {row for other in primes if other is not prime for row in other[1]}:
            primes.remove(prime)
    return [cube for cube, _ in primes]


def _miter(circuit: Circuit) -> Clauses:
    """Add a rewritten copy, and demand that some output differs. That is UNSAT, unless the copy is given a fault."""
    random, originals = circuit.random, list(circuit.gates)
    faulty = random.choice(originals) if random.random() < 0.7 else None
    copy_of: dict[int, int] = {}
    for gate in originals:
        fault = {abs(literal): circuit.pick(1)[0] for literal in gate.inputs[:1]} if gate is faulty else {}
        copy_of[gate.output] = circuit.add_rewritten(gate.substituted(copy_of | fault))
    read = {abs(literal) for gate in originals for literal in gate.inputs}
    outputs = [gate.output for gate in originals if gate.output not in read][-random.choice((1, 3, 100)) :]
    differences = [circuit.add("xor", [output, copy_of[output]]) for output in outputs]
    return [differences] if random.random() < 0.5 else [[circuit.add("or", differences)]]


def _constraints(circuit: Circuit) -> Clauses:
    random = circuit.random
    lengths = random.choice(((1,), (1, 1, 2, 3), (2, 2, 2, 3)))
    count = random.randint(1, 2 + circuit.variables * min(lengths) ** 2 // 5)
    return [circuit.pick(random.choice(lengths)) for _ in range(count)]


def _damage_gates(circuit: Circuit) -> None:
    random, gates = circuit.random, circuit.gates
    position = random.randrange(len(gates))
    gate = gates[position]
    if gate.inputs and random.random() < 0.5:  # It reads itself or a later gate, which often closes a cycle.
        gates[position] = gate.substituted({abs(random.choice(gate.inputs)): random.choice(gates[position:]).output})
    else:
        circuit.grow(1)
        gates[-1] = replace(gates[-1], output=gate.output)


def _damage_clauses(random: Random, clauses: Clauses, variables: int) -> None:
    if not clauses:
        return
    clause = clauses.pop(position := random.randrange(len(clauses)))
    first, *rest = random.sample(clause, len(clause))
    others = signed(random, random.choices(range(1, variables + 1), k=3))
    clauses[position:position] = random.choice(
        (
            [],
            [[-first, *rest]],
            [rest or clause],
            [[*clause, others[0]]],
            [clause, [-first, *rest]],
            [clause, list(clause)],
            [clause, others[: random.randint(1, 3)]],
        )
    )


def _negated(literals: Sequence[int]) -> list[int]:
    return [-literal for literal in literals]


def _renamed(literals: Sequence[int], literal_of: dict[int, int]) -> list[int]:
    return [literal_of.get(abs(literal), abs(literal)) * (1 if literal > 0 else -1) for literal in literals]
