"""What kernels are written with, and the loading of their machine code. It imports no numba."""
