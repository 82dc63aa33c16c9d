"""`satfolio job`."""

from argparse import Namespace

from satfolio_client import Job
from satfolio_server.cli.daemon.remote import connected, formula_named, solve_options
from satfolio_server.cli.solving.answers import print_answer
from satfolio_server.cli.terminal import local_time, print_table, to_json
from satfolio_server.configuration.settings import Settings
from satfolio_server.text.printing import printable


def run(arguments: Namespace, settings: Settings) -> int:
    with connected(arguments) as client:
        match arguments.action:
            case "submit":
                formula, options = formula_named(arguments.file), solve_options(arguments)
                job = client.submit_job(formula, arguments.timeout, key=arguments.key, proof=arguments.proof, **options)
                print(to_json(job) if arguments.json else job.id)
            case "wait":
                return print_answer(client.wait_job(arguments.id, proof=arguments.proof), arguments.json)
            case "list":
                _print(client.list_jobs(), arguments.json)
            case _:
                ask = client.cancel_job if arguments.action == "cancel" else client.job_status
                _print(ask(arguments.id), arguments.json)
    return 0


def _print(jobs: Job | list[Job], as_json: bool) -> None:
    if as_json:
        print(to_json(jobs))
        return
    rows = [
        (job.id, job.state.name, local_time(job.submitted), job.status.name if job.status else printable(job.error))
        for job in (jobs if isinstance(jobs, list) else [jobs])
    ]
    print_table([("ID", "STATE", "SUBMITTED", "RESULT"), *rows])
