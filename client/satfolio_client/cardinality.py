"""Encodes as clauses that the true ones of some literals weigh at most a bound.

A decision diagram (Eén and Sörensson) lets unit propagation find all that the constraint implies, but it grows with
the bound. Past a size, a network of binary adders takes its place, which grows only with the weights' digits.
"""

import itertools
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator

Terms = list[tuple[int, int]]
"""Literals with their weights."""

_MOST_NODES = 200_000


def at_most(terms: Iterable[tuple[int, int]], bound: int, new_variable: Callable[[], int]) -> Iterator[list[int]]:
    positive: Terms = []
    for literal, weight in terms:
        bound -= min(weight, 0)
        positive += [(literal if weight > 0 else -literal, abs(weight))] if weight else []
    slack = sum(weight for _, weight in positive) - bound
    if bound < 0:
        yield []
    elif slack > 0:
        is_small = len(positive) * min(bound, slack, 2 ** min(len(positive), 64)) <= _MOST_NODES
        yield from (_diagram if is_small else _adders)(positive, bound, new_variable)


def _diagram(terms: Terms, bound: int, new_variable: Callable[[], int]) -> Iterator[list[int]]:
    """A node says that the terms from its level on weigh at most its allowance. One that always holds is left out."""
    rest = sum(weight for _, weight in terms)
    level = {bound: new_variable()}
    yield [level[bound]]
    for literal, weight in terms:
        below: dict[int, int] = defaultdict(new_variable)
        rest -= weight
        for allowance, node in level.items():
            if allowance < rest:
                yield [-node, below[allowance]]
            yield [-node, -literal, below[allowance - weight]] if allowance >= weight else [-node, -literal]
        level = below


def _adders(terms: Terms, bound: int, new_variable: Callable[[], int]) -> Iterator[list[int]]:
    columns: dict[int, deque[int]] = defaultdict(deque)
    for literal, weight in terms:
        for place in (place for place in range(weight.bit_length()) if weight >> place & 1):
            columns[place].append(literal)
    digits: list[int] = []
    """Of the sum, lowest first. 0 stands for a digit that is always zero."""
    while columns:
        column = columns.pop(len(digits), deque())
        while len(column) > 1:
            inputs = [column.popleft() for _ in range(min(3, len(column)))]
            column.append(digit := new_variable())
            columns[len(digits) + 1].append(carry := new_variable())
            for signs in itertools.product((1, -1), repeat=len(inputs)):
                unless, count = [-sign * bit for sign, bit in zip(signs, inputs, strict=True)], signs.count(1)
                yield from ([*unless, digit if count % 2 else -digit], [*unless, carry if count > 1 else -carry])
        digits.append(column[0] if column else 0)
    # The sum is too large if it has a 1 where the bound has a 0, and all of the bound's higher 1s.
    for place, digit in enumerate(digits):
        higher = [digits[above] for above in range(place + 1, len(digits)) if bound >> above & 1]
        if digit and not bound >> place & 1 and all(higher):
            yield [-digit, *(-other for other in higher)]
