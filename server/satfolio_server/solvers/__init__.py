"""The members of the portfolio. `catalog` declares them; the other modules run in workers."""
