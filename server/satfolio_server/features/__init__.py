"""Formula features. `catalog` declares the groups; the other modules run in workers."""
