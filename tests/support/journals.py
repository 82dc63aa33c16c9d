import json


def records(scenario, kind="run"):
    """From a journal that may be growing."""
    lines = (scenario / "journal.jsonl").read_text().splitlines(keepends=True)
    return [record for line in lines if line.endswith("\n") and (record := json.loads(line)).get("record") == kind]
