"""The learners that ours are compared with. Each runs on one thread."""
