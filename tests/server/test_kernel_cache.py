import os
import re
import subprocess
import sys

import pytest

from satfolio_server.jit import cache as kernel_cache
from satfolio_server.jit import kernels

PROGRAM = """
import sys, tempfile
from numba.core import event
from satfolio_server.jit import cache as kernel_cache
from satfolio_server.jit.kernels import kernel

def refuse(*_, **__):
    raise PermissionError

if "read-only" in sys.argv:  # This is how numba tests a folder. Permissions would not bind root.
    tempfile.TemporaryFile = refuse
if "old-processor" in sys.argv:
    kernel_cache.portable_targets = lambda: ("generic",)

@kernel
def double(number):
    return 2 * number

with event.install_recorder("numba:compile") as compilations:
    assert double(21) == 42
print("compiled" if compilations.buffer else "loaded")
"""


@pytest.fixture
def start(tmp_path):
    (program := tmp_path / "program.py").write_text(PROGRAM)
    inherited = {name: value for name, value in os.environ.items() if not name.startswith("NUMBA_")}

    def start(*conditions, **variables):
        command = [sys.executable, program, *conditions]
        return subprocess.check_output(command, env=inherited | variables, text=True).strip()

    return start


def test_a_read_only_cache_is_used(start, tmp_path):
    assert start() == "compiled"
    assert start("read-only") == "loaded"
    assert start(NUMBA_CACHE_DIR=str(tmp_path / "empty")) == "compiled"


def test_portable_code_is_used_only_where_it_runs(start):
    if "x86-64-v3" not in kernel_cache.portable_targets():
        pytest.skip("needs AVX2")
    assert start(NUMBA_CPU_NAME="x86-64-v3", NUMBA_CPU_FEATURES="") == "compiled"
    assert start("read-only") == "loaded"
    assert start("read-only", "old-processor") == "compiled"
    assert start(NUMBA_CPU_NAME="generic") == "compiled"
    assert start("read-only", "old-processor") == "loaded"


def test_one_missing_extension_rules_a_target_out(monkeypatch):
    features = dict(kernel_cache.binding.get_host_cpu_features(), bmi2=False)
    monkeypatch.setattr(kernel_cache.binding, "get_host_cpu_features", lambda: features)
    assert kernel_cache.portable_targets.__wrapped__() == ("generic",)


@pytest.mark.parametrize(
    "statement", ["from satfolio_server.part.middle import f", "from satfolio_server.part import a, middle"]
)
def test_the_digest_follows_imports_of_compiled_code(tmp_path, monkeypatch, statement):
    (package := tmp_path / "satfolio_server/part").mkdir(parents=True)
    monkeypatch.setattr(kernels, "_SERVER", tmp_path)
    texts = {
        "top": f"{statement}\n@kernel",
        "middle": "from satfolio_server.part.bottom import (\n    g,\n)\n@helper",
        "bottom": "@view",
        "unrelated": "@helper",
    }

    def digest_after_editing(edited):
        for name, text in texts.items():
            (package / f"{name}.py").write_text(text + "\n" * (name == edited))
        kernels._digest_with_imports.cache_clear()
        return kernels._digest_with_imports(package / "top.py")

    digests = [digest_after_editing(name) for name in (None, *texts)]
    assert len(set(digests)) == 4 and digests[-1] == digests[0]


def test_files_of_compiled_code_import_each_other_as_the_digest_expects():
    """It follows `from satfolio_server... import` at the top level, and not into a package's `__init__.py`."""
    sources = [path for path in (kernels._SERVER / "satfolio_server").rglob("*.py") if kernels._is_compiled(path)]
    assert len(sources) > 30
    for path in sources:
        assert not re.search(r"^(from \.|import satfolio_server)", text := path.read_text(), re.MULTILINE), path
        assert path.name != "__init__.py" or not re.search("@helper|@view", text), path
