"""Tasks that are larger than a socket's buffer, through a real daemon."""

import pytest

from satfolio_client import Status

ASSUMED = list(range(3, 150_000))


@pytest.mark.parametrize("call", ["solve", "job"])
def test_a_request_with_very_many_assumptions(client, call):
    if call == "solve":
        result = client.solve([[1, -3], [-1, -2]], 60, assumptions=ASSUMED)
    else:
        result = client.wait_job(client.submit_job([[1, -3], [-1, -2]], 60, assumptions=ASSUMED))
    assert result.status is Status.SAT and result.assignment == [1, -2, *ASSUMED]


def test_a_session_with_very_many_assumptions(client):
    with client.session([[1, -3], [-1, -2]], timeout=60) as session:
        assert session.solve(ASSUMED) and session.get_model() == [1, -2, *ASSUMED]
        assert not session.solve([*ASSUMED, 2]) and sorted(session.get_core()) == [2, 3]
