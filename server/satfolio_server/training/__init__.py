"""The training tool: generates formulas, measures members on them, and makes bundles. The daemon never imports it."""
