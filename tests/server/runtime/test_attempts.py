"""Transforms under the runtime, which pauses and evicts them as it does solvers."""

import uvloop

from satfolio_server.engine.attempts import Attempts
from satfolio_server.engine.capacity import Capacity
from satfolio_server.formula.shape import Source
from satfolio_server.runtime.execution import Paused
from satfolio_server.tasks.definitions import Parse
from satfolio_server.tasks.evidence import Evidence
from satfolio_server.tasks.results import Verdict
from satfolio_server.text.sizes import MIB
from satfolio_server.transforms import sweep
from tests.support.formulas import LIMITS, XOR_GATE, dimacs
from tests.support.processes import with_abc
from tests.support.solving import MEMBERS, assert_satisfied


def test_a_sweep_continues_after_a_pause_and_starts_again_after_an_eviction(tmp_path, monkeypatch):
    starts, go = tmp_path / "starts", tmp_path / "go"
    script = f'echo >> {starts}; until [ -e {go} ]; do sleep 0.01; done; exec {sweep._program()} "$@"'
    monkeypatch.setenv("PYTHONPATH", with_abc(tmp_path, script))
    recovered, swept, encoded = MEMBERS["sweep-minicdcl"].forms

    async def make(attempts, form):
        assert attempts.keep_form(form, await attempts.execution(form).run(60))

    async def scenario(attempts):
        await make(attempts, recovered)
        sweeping = attempts.execution(swept)
        while not starts.exists():
            assert await sweeping.run(sweeping.usage.seconds + 0.05) is Paused.PAUSED
        assert await sweeping.run(sweeping.usage.seconds + 0.2) is Paused.PAUSED
        assert starts.read_text() == "\n"

        assert (await attempts.execution("circuit-minicdcl").run(60)).verdict is Verdict.SAT
        assert sweeping.usage.seconds == 0, "there is no room for both"
        go.touch()
        await make(attempts, swept)
        await make(attempts, encoded)
        assert starts.read_text() == "\n\n"
        assert_satisfied(XOR_GATE, (await attempts.execution("sweep-minicdcl").run(60)).bitmap)

    async def main():
        async with Capacity(1, 200 * MIB, 201 * MIB, ()).runtime() as runtime:
            runtime.ledger.most_paused = 0
            with runtime.file() as formula, Attempts(runtime, formula, MEMBERS, Evidence()) as attempts:
                with runtime.execution(Parse(Source(), LIMITS, text=dimacs(XOR_GATE)), formula.descriptor) as parsing:
                    await parsing.run(60)
                await scenario(attempts)
            assert runtime.ledger.file_bytes == 0

    uvloop.run(main())
