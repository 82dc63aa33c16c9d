"""Everything that touches a formula or a process."""
