"""Solves that outlive their connection, and the daemon's process."""
