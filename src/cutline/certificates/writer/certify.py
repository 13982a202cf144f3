"""Search, and write a certificate of the proven lower bound."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from numpy.typing import ArrayLike

from cutline.certificates.checker.file import Claim
from cutline.certificates.checker.table import build_sorted_rows, compute_fingerprint
from cutline.certificates.writer.blocks import BlockWriter
from cutline.certificates.writer.formulation import FormulationProof
from cutline.certificates.writer.pairwise import write_pairwise_certificate
from cutline.certificates.writer.replay import BoundNotReachedError, ProofReplay
from cutline.core.defaults import ALL_CORES, DEFAULT_TIME_LIMIT
from cutline.core.formulation import ERRORS, Signs
from cutline.core.limits import TimeLimit
from cutline.core.pairwise_solution import PairwiseSolution
from cutline.core.sample import Sample, make_sample
from cutline.core.solution import Solution
from cutline.exact.presolve.cost_scaling import scale_costs
from cutline.exact.problem import build_problem
from cutline.exact.solve import solve_sample
from cutline.runtime.files import CERTIFICATE_FORMAT, PathName, atomic_write, check_replaceable


def certify(
    path: PathName,
    X: ArrayLike,
    y: ArrayLike,
    sample_weight: ArrayLike | None = None,
    *,
    costs: Mapping[Any, float] | None = None,
    objective: str = ERRORS,
    min_sensitivity: float | None = None,
    min_specificity: float | None = None,
    signs: Signs | None = None,
    max_features: int | None = None,
    time_limit: TimeLimit = DEFAULT_TIME_LIMIT,
    node_limit: int | None = None,
    n_jobs: int | None = ALL_CORES,
) -> Solution:
    """Run `solve`, and write a certificate of its result that `verify` checks independently.

    Parameters
    ----------
    path : str or path-like
        The file to write. An existing file is replaced only if it is a certificate.
    X : array-like of shape (n_samples, n_features)
        Finite feature values.
    y : array-like of shape (n_samples,)
        Labels. With more than two classes, the file holds the proof of each pair.
    sample_weight : array-like of shape (n_samples,), optional
        Non-negative weights, by which each observation's error is multiplied.
    costs : mapping, optional
        The cost of misclassifying an observation, by its label. The default is 1.
    objective, min_sensitivity, min_specificity, signs, max_features
        As in `solve`. With `max_features`, the file holds a proof for every subset.
    time_limit : float or None, default=60
        Seconds after which the search stops. Writing the certificate takes additional time.
    node_limit : int, optional
        The number of branch-and-bound nodes after which the search stops.
    n_jobs : int or None, default=-1
        The number of threads for the search; -1 uses all cores.

    Returns
    -------
    Solution
        Its `lower_bound` is the certified one. If rounding left that below a proven minimum, the
        status is "precision".

    Raises
    ------
    InputError
        If the data or an option is invalid, or `path` cannot be written.

    Examples
    --------
    >>> import cutline
    >>> X, y = [[1], [2], [3], [4], [5]], ["a", "a", "b", "a", "b"]
    >>> cutline.certify("minimum.proof", X, y).lower_bound
    1
    """
    check_replaceable(path, CERTIFICATE_FORMAT)
    sample = make_sample(X, y, sample_weight, costs=costs)
    solution = solve_sample(
        sample,
        objective=objective,
        min_sensitivity=min_sensitivity,
        min_specificity=min_specificity,
        signs=signs,
        max_features=max_features,
        time_limit=time_limit,
        node_limit=node_limit,
        n_jobs=n_jobs,
    )
    bound = write_certificate(path, sample, solution)
    if bound == solution.lower_bound:
        return solution
    status = "precision" if solution.optimal else solution.status
    return replace(solution, lower_bound=bound, status=status)


def write_certificate(
    path: PathName,
    sample: Sample,
    solution: Solution,
    table_options: Mapping[str, Any] | None = None,
    progress: Callable[[int], None] | None = None,
) -> float:
    """Certify `solution`, from `solve_sample` on `sample`, and return the certified bound.

    Rounding may, rarely, leave that below the solution's. `table_options` are those that read the
    data file. `progress` is called with the bytes written.
    """
    if isinstance(solution, PairwiseSolution):
        write_pair = partial(write_certificate, progress=progress)
        return write_pairwise_certificate(path, sample, solution, table_options or {}, write_pair)
    options = solution.formulation.to_options()
    proof = FormulationProof(sample, solution) if options else _MinimumProof(sample, solution)
    integer_bound = proof.compute_initial_bound()
    table_hash = compute_fingerprint(build_sorted_rows(sample))
    while True:
        lower_bound = proof.convert_bound(integer_bound)
        claim = Claim(
            rows=len(sample.X),
            features=list(sample.features),
            classes=[str(label) for label in sample.classes],
            table=table_hash,
            options=dict(table_options or {}),
            rule=[*solution.coef.tolist(), float(solution.intercept)],
            errors=float(solution.errors),
            unit=proof.unit,
            bound=integer_bound,
            optimal=lower_bound == solution.objective_value,
            formulation=options,
        )
        try:
            with atomic_write(path) as file:
                writer = BlockWriter(file, claim)
                proof.write_steps(writer, integer_bound, progress)
                writer.finish_file()
        except BoundNotReachedError as error:
            integer_bound = max(integer_bound - error.deficit, 0)
        else:
            return lower_bound


class _MinimumProof:
    """The proof for an unconstrained `solution`. Its bounds are in multiples of `unit`."""

    def __init__(self, sample: Sample, solution: Solution) -> None:
        assert solution.proof_plan is not None, "the solution is not the result of a search"
        self._plan = solution.proof_plan
        self._errors = solution.errors
        self._scale = scale_costs(sample)
        self._problem = build_problem(sample, self._scale.row_costs)
        self.unit = self._scale.unit

    def compute_initial_bound(self) -> int:
        return self._plan.bound + self._problem.objective_offset

    def convert_bound(self, bound: int) -> float:
        return self._scale.unscale_bound(bound, self._errors)

    def write_steps(
        self, writer: BlockWriter, bound: int, progress: Callable[[int], None] | None
    ) -> None:
        plan = self._plan._replace(bound=bound - self._problem.objective_offset)
        if plan.bound > 0:
            ProofReplay(writer, self._problem, progress).write_proof(plan)
