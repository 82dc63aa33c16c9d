"""A session's clauses and phases, as they are sent. The client keeps them, so that any daemon can take over.

A cardinality constraint becomes clauses with auxiliary variables, which the caller must neither see nor collide with.
So from the first such constraint on, each new variable is sent under the next free number.
"""

from collections.abc import Iterable
from dataclasses import replace

from satfolio_client.cardinality import at_most
from satfolio_client.literals import Clauses, packed, packed_blocks, unpacked
from satfolio_client.results import Result


class SessionFormula:
    def __init__(self) -> None:
        self.literals = bytearray()
        self.phases: dict[int, int] = {}
        """The preferred literal of each variable that has one."""
        self.is_renumbered = False
        self._variables = self._clauses = self._counted = 0
        self._unchanged = 0
        """Once it is renumbered, the variables up to this one keep their numbers."""
        self._last_sent = 0
        self._sent_numbers: dict[int, int] = {}

    @property
    def variables(self) -> int:
        self._count()
        return self._variables

    @property
    def clauses(self) -> int:
        self._count()
        return self._clauses

    @property
    def least_sent_variables(self) -> int:
        """What the assignment must cover, besides the clauses that have not been counted."""
        return self._last_sent if self.is_renumbered else self._variables

    def declare(self, variables: int) -> None:
        self._variables = max(self._variables, variables)

    def add(self, clauses: Clauses) -> None:
        """All of them or, if any is malformed, none."""
        words = b"".join(packed_blocks(clauses))
        if self.is_renumbered:
            own = unpacked(words)
            self._clauses += own.count(0)
            words = packed(self.sent(own))
        self.literals += words

    def add_at_most(self, literals: list[int], weights: list[int], bound: int) -> None:
        if not self.is_renumbered:
            self._unchanged = self._last_sent = self.variables
            self.is_renumbered = True
        terms = zip(self.sent(literals), weights, strict=True)
        self.literals += b"".join(packed_blocks(at_most(terms, bound, self._new_variable)))

    def sent(self, literals: Iterable[int]) -> list[int]:
        if not self.is_renumbered:
            return list(literals)
        return [self._sent_number(literal) if literal >= 0 else -self._sent_number(-literal) for literal in literals]

    def own(self, sent: Iterable[int]) -> list[int]:
        """Without the auxiliary variables."""
        if not self.is_renumbered:
            return list(sent)
        others = {sign * number: sign * own for own, number in self._sent_numbers.items() for sign in (1, -1)}
        return [
            others.get(literal, literal) for literal in sent if abs(literal) <= self._unchanged or literal in others
        ]

    def own_result(self, result: Result) -> Result:
        if not self.is_renumbered:
            self.declare(result.variables)
            return result
        bitmap = bytearray((self._variables + 7) // 8 if result.assignment else 0)
        for true in self.own(literal for literal in result.assignment or () if literal > 0):
            bitmap[(true - 1) // 8] |= 1 << (true - 1) % 8
        core = result.core and self.own(result.core)
        return replace(result, variables=self._variables, bitmap=bytes(bitmap), core=core)

    def _sent_number(self, variable: int) -> int:
        if variable > self._unchanged and variable not in self._sent_numbers:
            self._sent_numbers[variable] = self._new_variable()
            self.declare(variable)
        return self._sent_numbers.get(variable, variable)

    def _new_variable(self) -> int:
        self._last_sent += 1
        return self._last_sent

    def _count(self) -> None:
        """Only on demand, since adding clauses should be quick."""
        if not self.is_renumbered:
            words = unpacked(self.literals[self._counted :])
            self.declare(max(max(words, default=0), -min(words, default=0)))
            self._clauses, self._counted = self._clauses + words.count(0), len(self.literals)
