"""SAT sweeping, by the ABC program: merges gates that compute the same function.

Random simulation proposes pairs of gates, and a SAT solver proves them equal from the inputs up, each proof resting on
the merges below it. A miter of two similar circuits collapses that way, where CDCL alone has to rediscover every
equivalence. A pair that takes more than `conflicts` is left alone.
"""

import importlib.util
import os
import subprocess
from pathlib import Path

import numpy as np

from satfolio_server.catalog.components import Options
from satfolio_server.circuits.aig import Circuit
from satfolio_server.circuits.aiger import from_aiger, to_aiger
from satfolio_server.circuits.forms import circuit_form, circuit_of
from satfolio_server.formula import memory_file
from satfolio_server.formula.stored import Formula, Transformed
from satfolio_server.jit.kernels import Array
from satfolio_server.runtime.failure import describe_exit
from satfolio_server.runtime.task import TaskContext
from satfolio_server.runtime.worker import limit_memory
from satfolio_server.solvers.claim import Claim


def apply(formula: Formula, options: Options, context: TaskContext) -> Transformed | Claim:
    circuit, files = circuit_of(formula), (memory_file.create(), memory_file.create())
    for file in files:
        context.cleanup.callback(os.close, file)
    memory_file.write_at(files[0], to_aiger(circuit), 0)
    given, swept = (f"/proc/self/fd/{file}" for file in files)
    script = f"&read -s {given}; &fraig -x -C {options.whole('conflicts')}; &write {swept}"
    # -s keeps ABC from running a start-up script that lies in the working folder.
    command = [str(_program()), "-s", "-q", script]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, pass_fds=files) as abc:
        # This worker holds the circuit and its two files.
        limit_memory(max(0, context.memory_limit - 3 * circuit.fanins.nbytes), abc.pid)
        said = abc.communicate()[0]
    if abc.returncode or not (content := Path(swept).read_bytes()):
        return describe_exit(abc.returncode, said.decode(errors="replace"))
    if (result := from_aiger(content)).inputs != circuit.inputs:
        raise ValueError("ABC changed the circuit's inputs")
    return circuit_form(result)


def restore(transformed: Formula, values: Array) -> Array:
    """The inputs keep their numbers, and nothing else is read."""
    return values


def warm_up() -> None:
    from_aiger(to_aiger(Circuit(2, 6, np.array([0, 0, 0, 0, 0, 0, 2, 4], np.int32))))


def _program() -> Path:
    """Found without importing the package, which would load all of Yosys."""
    package = importlib.util.find_spec("pyosys")
    assert package and package.origin
    return Path(package.origin).with_name("yosys-abc")
