"""Sizes and names as people write and read them."""
