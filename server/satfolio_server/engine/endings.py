"""Names how a job's slice ended, for traces and recorded runs alike."""

from satfolio_client.results import End
from satfolio_server.runtime.execution import Paused
from satfolio_server.runtime.failure import Failure
from satfolio_server.tasks.definitions import Answer, Measured

FAILURES = (End.CRASHED, End.OUT_OF_MEMORY, End.WRONG_ASSIGNMENT)


def end_of(outcome: object) -> End:
    match outcome:
        case Answer(verdict) | Measured(answer=Answer(verdict)):
            return End[verdict.name]
        case Failure():
            return End.OUT_OF_MEMORY if outcome.out_of_memory else End.CRASHED
        case Paused():
            return End.TIME_UP
    return End.FINISHED
