"""Formula features. `catalog.features` declares their groups; the modules here compute them in workers."""
