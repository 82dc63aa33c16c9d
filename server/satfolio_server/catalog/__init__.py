"""The one declaration of each solver, transform, member and feature group. Nothing here imports anything heavy."""
