import asyncio

from benchmarks.soak import soak


def test_a_short_soak_with_kills_cancels_drops_and_swaps():
    assert asyncio.run(soak(requests=2000, swaps=5, rough=True, seed=1)) == []
