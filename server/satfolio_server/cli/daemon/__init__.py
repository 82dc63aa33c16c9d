"""The commands that run a daemon or manage one."""
