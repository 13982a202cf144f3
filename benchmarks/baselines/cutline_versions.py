"""cutline itself: the working tree in this process, or another version in a subprocess."""

from benchmarks import jobs
from benchmarks.baselines.result import SolverResult
from benchmarks.versions import Version, VersionWorker
from cutline.core.rule import LinearRule


def solve_problem(X, y, time_limit, **options):
    return _convert_solution(jobs.solve_table(X, y, time_limit, options))


def load_solver(version: Version):
    """Start and warm up a worker, and return its `solve_problem`."""
    worker = VersionWorker(version)
    worker.run_job(jobs.warm_up_search)

    def solve_in_worker(X, y, time_limit, **options):
        return _convert_solution(worker.run_job(jobs.solve_table, X, y, time_limit, options))

    return solve_in_worker


def _convert_solution(solution):
    if solution["status"] == "interrupted":
        raise KeyboardInterrupt
    rule = LinearRule(solution["coef"], solution["intercept"])
    return SolverResult(
        solution["optimal"], solution["errors"], rule, solution["lower_bound"], solution["seconds"]
    )
