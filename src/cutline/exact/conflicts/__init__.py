"""Branch and bound over rows, bounded by packings of infeasible subsystems."""
