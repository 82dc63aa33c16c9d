"""The learned part of each method, as the daemon runs it."""
