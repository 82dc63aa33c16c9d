import os
import subprocess
import sys


def test_the_readers_agree_with_plain_ones_and_stay_in_bounds(tmp_path, pytestconfig):
    run = subprocess.run(
        [sys.executable, "-m", "tests.server.formula.fuzzing", "3000"],
        cwd=pytestconfig.rootpath,
        env=os.environ | {"NUMBA_BOUNDSCHECK": "1", "NUMBA_CACHE_DIR": str(tmp_path)},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stderr
    assert run.stdout.count("read") == run.stdout.count("refused") == 3
