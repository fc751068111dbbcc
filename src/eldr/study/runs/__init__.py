"""The optimisation experiment: planning, computing and summarising runs."""
