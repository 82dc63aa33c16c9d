"""Jobs: solves that outlive the caller's connection, and survive a restart of the daemon."""
