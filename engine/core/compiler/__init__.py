"""From kernels to LLVM bitcode. All that imports numba is here, and playing needs none of it."""
