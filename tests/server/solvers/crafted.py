"""Formulas that are hard through counting or symmetry, and ways to disguise and to damage them."""

from itertools import combinations, count, product


def pairwise(literals, fresh):
    return [[-first, -second] for first, second in combinations(literals, 2)]


def sequential(literals, fresh):
    clauses, before = [], None
    for literal in literals:
        seen = next(fresh)
        clauses += [[-literal, seen], *([[-before, seen], [-before, -literal]] if before else [])]
        before = seen
    return clauses


def bitwise(literals, fresh):
    bits = [next(fresh) for _ in range(len(literals).bit_length())]
    return [
        [-literal, bit if number >> place & 1 else -bit]
        for number, literal in enumerate(literals)
        for place, bit in enumerate(bits)
    ]


def _matrix(rows, columns, fresh):
    return [[next(fresh) for _ in range(columns)] for _ in range(rows)]


def placement(choices, at_most_one=pairwise):
    """Pigeon i sits in one of the holes `choices[i]`, alone."""
    fresh, holes = count(1), {}
    clauses = [[next(fresh) for _ in options] for options in choices]
    for options, literals in zip(choices, clauses, strict=True):
        for hole, literal in zip(options, literals, strict=True):
            holes.setdefault(hole, []).append(literal)
    return clauses + [clause for literals in holes.values() for clause in at_most_one(literals, fresh)]


def pigeonhole(pigeons, holes, at_most_one=pairwise):
    return placement([range(holes)] * pigeons, at_most_one)


def relativised_pigeonhole(pigeons, perches, holes):
    fresh = count(1)
    rests, (used,), flies = _matrix(pigeons, perches, fresh), _matrix(1, perches, fresh), _matrix(perches, holes, fresh)
    clauses = rests + [[-used[perch], *flies[perch]] for perch in range(perches)]
    for perch, column in enumerate(zip(*rests, strict=True)):
        clauses += pairwise(column, fresh) + [[-literal, used[perch]] for literal in column]
    for (first, second), hole in product(combinations(range(perches), 2), range(holes)):
        clauses.append([-used[first], -used[second], -flies[first][hole], -flies[second][hole]])
    return clauses


def clique_colouring(vertices, clique, colours):
    fresh = count(1)
    member, colour = _matrix(clique, vertices, fresh), _matrix(vertices, colours, fresh)
    clauses = member + colour + [clause for column in zip(*member, strict=True) for clause in pairwise(column, fresh)]
    for first, second in combinations(range(vertices), 2):
        edge = next(fresh)
        clauses += [[edge, -one[first], -other[second]] for one, other in product(member, member) if one != other]
        clauses += [[-edge, -one, -other] for one, other in zip(colour[first], colour[second], strict=True)]
    return clauses


def colouring(vertices, edges, colours):
    has = _matrix(vertices, colours, count(1))
    return has + [[-has[first][colour], -has[second][colour]] for first, second in edges for colour in range(colours)]


def random_graph(random, vertices, density):
    return [edge for edge in combinations(range(vertices), 2) if random.random() < density]


def dominoes(side, removed):
    squares = {square: [] for square in product(range(side), repeat=2) if square not in removed}
    fresh = count(1)
    for (row, column), (down, right) in product(squares, ((0, 1), (1, 0))):
        if (row + down, column + right) in squares:
            squares[row, column].append(domino := next(fresh))
            squares[row + down, column + right].append(domino)
    return [clause for covers in squares.values() for clause in (covers, *pairwise(covers, fresh))]


def two_majorities(random, groups, spare=1):
    """At most two of each group are true, and by another grouping at most two are false (Spence's sgen)."""
    clauses = []
    for sign in (-1, 1):
        row = random.sample(range(1, 4 * groups + spare + 1), 4 * groups + spare)
        parts = [row[start : start + 4] for start in range(0, 4 * groups - 4, 4)] + [row[4 * groups - 4 :]]
        clauses += [[sign * variable for variable in triple] for part in parts for triple in combinations(part, 3)]
    return clauses


def disguised(random, clauses):
    variables = sorted({abs(literal) for clause in clauses for literal in clause})
    renamed = {}
    for old, new in zip(variables, random.sample(variables, len(variables)), strict=True):
        renamed[old] = new * random.choice((-1, 1))
        renamed[-old] = -renamed[old]
    shuffled = random.sample(clauses, len(clauses))
    return [[renamed[literal] for literal in random.sample(clause, len(clause))] for clause in shuffled]


def damaged(random, clauses):
    """Up to two clauses are dropped, repeated, lengthened, shortened or have a sign flipped."""
    clauses = list(clauses)
    for _ in range(random.randint(0, 2)):
        clause = clauses.pop(random.randrange(len(clauses)))
        if clause and clauses:
            longer = [*clause, random.choice((-1, 1)) * random.randint(1, 9)]
            flipped = [-clause[0], *clause[1:]]
            clauses += random.choice(([], [clause, clause], [longer], [clause[1:]], [flipped]))
        else:
            clauses.append(clause)
    return clauses


def near_miss(random):
    """A small formula of one of the kinds above, close to the border of satisfiability."""
    size, encoding = random.randint(2, 5), random.choice((pairwise, sequential, bitwise))
    about = size + random.randint(0, 1)
    kinds = (
        lambda: pigeonhole(about, size, encoding),
        lambda: placement([random.sample(range(size + 2), random.randint(2, 4)) for _ in range(about + 2)], encoding),
        lambda: relativised_pigeonhole(about, size + 1, size),
        lambda: clique_colouring(4, random.randint(2, 4), random.randint(2, 3)),
        lambda: colouring(size + 4, random_graph(random, size + 4, 0.65), size),
        lambda: dominoes(4, random.sample(list(product(range(4), repeat=2)), 2)),
        lambda: two_majorities(random, size, random.randint(0, 1)),
    )
    return disguised(random, damaged(random, random.choice(kinds)()))
