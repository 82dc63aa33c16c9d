"""The commands that solve or inspect formulas."""
