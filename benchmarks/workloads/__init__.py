"""Application formulas in ten workloads, made from public designs by real tools."""
