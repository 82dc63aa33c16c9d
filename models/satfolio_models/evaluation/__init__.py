"""Replays the policy on recorded runs, and reports how it does."""
