"""The work that workers do. `definitions` names it for the daemon, and the other modules do it."""
