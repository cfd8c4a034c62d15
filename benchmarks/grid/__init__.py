"""Time and memory of every operation, through every interface, on inputs of several shapes."""
