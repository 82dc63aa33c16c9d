"""The commands that collect runs, and train, evaluate and compare bundles."""
