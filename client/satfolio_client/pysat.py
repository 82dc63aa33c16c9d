"""`pysat.solvers.Solver`, with the solver in a daemon. A pysat program changes its import, and nothing else."""

import functools
import sys
from typing import Any

from satfolio_client import environment
from satfolio_client.client import Client
from satfolio_client.errors import InvalidInput
from satfolio_client.literals import Clauses
from satfolio_client.options import NO_TIMEOUT
from satfolio_client.session import Session

_WITH_CARDINALITY = "gc3 gc30 gluecard3 gluecard30 gc4 gc41 gluecard4 gluecard41 mc mcard minicard"
_NAMES = f"""
    cd cd103 cdl cdl103 cadical103 cd15 cd153 cdl15 cdl153 cadical153 cd19 cd195 cdl19 cdl195 cadical195
    cd30 cd300 cdl30 cdl300 cadical300 cms cms5 crypto crypto5 cryptominisat cryptominisat5 ergo
    g3 g30 glucose3 glucose30 g4 g41 glucose4 glucose41 g42 g421 glucose42 glucose421 ks ks4 kissat kissat4 kissat404
    lgl lingeling mcb chrono chronobt maplechrono mcm maplecm mpl maple maplesat mg3 mgs3 mergesat3 mergesat30
    m22 msat22 minisat22 mgh msat-gh minisat-gh mep msat-ep minisat-ep minisatep {_WITH_CARDINALITY}
"""


class Solver(Session):
    """Whichever of pysat's solvers is named, the daemon's CaDiCaL answers.

    `server` is an address or a `Client`, and by default SATFOLIO_SERVER. `timeout` is for each solve.
    """

    def __init__(
        self,
        name: str = "m22",
        bootstrap_with: Clauses | None = None,
        use_timer: bool = False,
        *,
        server: str | Client | None = None,
        timeout: float | None = None,
        **options: Any,
    ) -> None:
        address = server or environment.variable(environment.SERVER)
        self._client = address if isinstance(address, Client) else _client(address, environment.credentials())
        self.timeout = NO_TIMEOUT if timeout is None else timeout
        self._is_deleted = True
        self.new(name, bootstrap_with, use_timer, **options)

    def new(
        self,
        name: str = "m22",
        bootstrap_with: Clauses | None = None,
        use_timer: bool = False,
        *,
        incr: bool = False,
        with_proof: bool = False,
        warm_start: bool = False,
        native_card: bool = False,
        sync_with: Any = None,
    ) -> None:
        """Does nothing unless the solver has been deleted."""
        if not self._is_deleted:
            return
        if name.lower() not in _NAMES.split():
            # Whoever catches pysat's exception has imported it.
            raise getattr(sys.modules.get("pysat.solvers"), "NoSuchSolverError", InvalidInput)(name)
        if incr or warm_start:
            raise NotImplementedError("CaDiCaL has neither Glucose's incremental mode nor a warm-start mode")
        for method in _METHODS:
            vars(self).pop(method, None)
        super().__init__(self._client._connection, self._client._retries, None, self.timeout)
        self._is_deleted, self._uses_timer, self._has_proof = False, use_timer, with_proof
        self.clear_interrupt()
        self._supports_atmost = native_card or name.lower() in _WITH_CARDINALITY.split()
        if bootstrap_with is not None:
            self.append_formula(bootstrap_with)
        self.attach_vpool(sync_with)

    def delete(self) -> None:
        """Frees the solver and the clauses. As in pysat, each method then returns None, until `new`."""
        super().delete()
        super().__init__(self._connection, self._retries, None, self.timeout)
        vars(self).update(dict.fromkeys(_METHODS, _do_nothing), _is_deleted=True)

    def get_core(self) -> list[int] | None:
        """None where the clauses alone are UNSAT."""
        return super().get_core() or None

    def get_proof(self) -> list[str] | None:
        return super().get_proof() if self._has_proof else None


_METHODS = [name for name in dir(Solver) if not name.startswith("_") and name != "new"]


def _do_nothing(*_: object, **__: object) -> None:
    pass


@functools.cache
def _client(address: str | None, _credentials: object) -> Client:
    """Programs make solvers by the thousand, so they share their connection."""
    return Client.from_environment(address)
