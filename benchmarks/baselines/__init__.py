"""One adapter per solver: `solve_problem(X, y, time_limit) -> SolverResult`, with y of 0 and 1."""
