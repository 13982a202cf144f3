"""Replace a proof plan that the checker cannot follow under a floor."""

from cutline.core.errors import OptionError
from cutline.core.solution import ProofPlan
from cutline.exact.boxes.engine import BoxEngine
from cutline.exact.cones.engine import ConeEngine
from cutline.exact.driver import Search
from cutline.exact.problem import Problem, SearchGoal
from cutline.exact.search.executor import TaskExecutor
from cutline.exact.search.termination import Termination
from cutline.exact.search.tree import SearchContext
from cutline.exact.statistics import SearchStatistics

MAX_REPLANNING_NODES = 5_000_000


def ensure_checkable_plan(problem: Problem, plan: ProofPlan) -> ProofPlan:
    """Return `plan`, or one for the same bound without cones if `problem` has a cap."""
    if plan.engine_name != ConeEngine.name or not problem.cap.label:
        return plan
    termination = Termination(None, MAX_REPLANNING_NODES)
    context = SearchContext(termination, TaskExecutor(1), SearchStatistics())
    search = Search(problem._replace(cutoff=plan.bound), SearchGoal(), context, BoxEngine)
    search.run()
    if termination.reason is not None and problem.cap.round_up(search.lower_bound) < plan.bound:
        raise OptionError(
            "No certificate was written. With `min_sensitivity` or `min_specificity`, it "
            f"needs a proof by boxes, and on these data that exceeds {MAX_REPLANNING_NODES:,} "
            "nodes. Use fewer predictors.",
            "min_sensitivity",
            "min_specificity",
        )
    return search.get_result().proof_plan._replace(bound=plan.bound)
