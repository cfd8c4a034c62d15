"""The counting engine: distinct rows, cuts, bitsets and the compiled kernels."""
