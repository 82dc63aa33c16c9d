"""The settings' declarations, and how they are gathered from flags, variables and a file."""
