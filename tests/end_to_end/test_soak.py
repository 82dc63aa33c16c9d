import asyncio

from benchmarks.soak import soak


def test_a_short_soak_with_every_fault():
    assert asyncio.run(soak(requests=800, swaps=5, rough=True, seed=1)) == []
