"""IMLI and MLIC: the MaxSAT encoding, the solver, batches and the polish."""
