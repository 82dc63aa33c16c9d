"""What a session can ask its warm solver.

Each module answers the alternative of `SessionRequest.question` that has its name. Its `ask` takes the `WarmSolver`,
and that message's fields by keyword.
"""
