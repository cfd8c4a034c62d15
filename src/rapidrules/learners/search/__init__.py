"""The default learner: grow rules, refine them, and choose the size by validation."""
