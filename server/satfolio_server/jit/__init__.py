"""How numba kernels are compiled and cached."""
