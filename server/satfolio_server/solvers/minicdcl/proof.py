"""Logs learned and deleted clauses as binary DRAT, in which a literal has the same code as here."""

from satfolio_server.jit.kernels import Array, helper
from satfolio_server.solvers import native
from satfolio_server.solvers.minicdcl.state import Solver, int64


@helper
def log_clause(solver: Solver, step: int, literals: Array) -> None:
    put, stream = solver.scalars[0].put_byte, solver.scalars[0].proof_stream
    if stream:
        native.call(put, step, stream, 0)
        for literal in literals:
            rest = int64(literal)
            while rest > 0x7F:
                native.call(put, rest & 0x7F | 0x80, stream, 0)
                rest >>= 7
            native.call(put, rest, stream, 0)
        native.call(put, 0, stream, 0)
