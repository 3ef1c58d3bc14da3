"""From an exercise to its key: one evaluator, run with different things replaced."""
