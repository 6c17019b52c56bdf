"""The compiled core: numba kernels over NumPy records. Imports nothing outside itself."""
