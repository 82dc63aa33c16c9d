import os
import signal
import subprocess

from satfolio_server.runtime import accounting


def test_a_fork_that_has_not_started_its_program_is_not_measured():
    with subprocess.Popen(["sh", "-c", "(sleep 60; :) & sleep 60; :"], start_new_session=True) as shell:
        try:
            while [process.name() for process in accounting.family(shell.pid, True)].count("sleep") < 2:
                pass
            kept = accounting.without_forks(accounting.family(shell.pid, True))
            assert [process.name() for process in kept] == ["sh", "sleep", "sleep"]
        finally:
            os.killpg(shell.pid, signal.SIGKILL)
