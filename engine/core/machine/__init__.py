"""All that touches numba's insides: kernels, records, vectors and the cache of machine code."""
