"""Check a certificate against a table."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import ArrayLike

from cutline.certificates.checker.file import (
    Claim,
    make_format_error,
    open_certificate,
    read_claim,
    read_steps,
    verify_checksum,
)
from cutline.certificates.checker.formulation import (
    check_given_options,
    check_same_formulation,
    check_subset_proofs,
    recount_objective,
)
from cutline.certificates.checker.obligations import ProofObligations
from cutline.certificates.checker.pairwise import (
    PairwiseClaim,
    check_class_count,
    compute_permutation_bound,
    compute_vote_cost,
    extract_pair_certificates,
    read_pairwise_claim,
)
from cutline.certificates.checker.steps import CertificateError
from cutline.certificates.checker.table import (
    MAX_TOTAL_WEIGHT,
    build_sorted_rows,
    check_unit,
    compute_fingerprint,
    compute_rule_cost,
    merge_duplicates,
    split_fields,
)
from cutline.certificates.scorecard.claim import is_scorecard_certificate
from cutline.certificates.scorecard.verify import VerifiedScorecard, verify_scorecard
from cutline.core.arrays import Floats
from cutline.core.formulation import ERRORS, UNCONSTRAINED, Formulation, Signs, make_formulation
from cutline.core.rule import LinearRule, PairwiseRule, list_class_pairs
from cutline.core.sample import Sample, make_sample
from cutline.runtime.files import PathName

OPTIMALITY_RTOL = 1e-12  # the fraction of the cost that may be lost by rounding weights down


@dataclass(frozen=True, slots=True, eq=False)
class Verified:
    """The claim of a certificate that passed verification.

    Attributes
    ----------
    rule : LinearRule or PairwiseRule
    classes : tuple
        The labels. With two, a positive score predicts the second.
    errors : int or float
        The exact training errors of `rule`, or their cost.
    objective_value : int or float
        What was minimized, as in `Solution`; by default, `errors`.
    lower_bound : int or float
        No linear rule that meets the constraints has a lower `objective_value`; with k > 2
        classes, no rule of k linear functions.
    optimal : bool
        Whether `lower_bound` reaches `objective_value`.
    steps : int
        The number of proof steps.
    pairs : tuple of Verified
        With more than two classes, the claim of each pair in `rule.pairs`.
    """

    rule: LinearRule | PairwiseRule
    classes: tuple[Any, ...]
    errors: float
    lower_bound: float
    optimal: bool
    steps: int
    pairs: tuple[Verified, ...] = ()
    formulation: Formulation = UNCONSTRAINED
    other_objective: float | None = None  # the objective's value, if that is not `errors`

    @property
    def objective_value(self) -> float:
        return self.errors if self.other_objective is None else self.other_objective


def verify(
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
) -> Verified | VerifiedScorecard:
    """Check a certificate, independently of the search that wrote it.

    Parameters
    ----------
    path : str or path-like
        A file written by `certify`, by `ScorecardDiscriminant.write_certificate` or by
        `cutline fit --certificate`.
    X : array-like of shape (n_samples, n_features)
        The certified observations, in any order.
    y : array-like of shape (n_samples,)
        Their labels.
    sample_weight : array-like of shape (n_samples,), optional
    costs : mapping of label to float, optional
        The cost of an error in each class.
    objective, min_sensitivity, min_specificity, signs, max_features
        As in `solve`. They state the problem, so they must be those given to `certify`. For a
        scorecard's certificate, only those that are given are compared.

    Returns
    -------
    Verified or VerifiedScorecard
        The rule, its recounted errors and the proven lower bound.

    Raises
    ------
    CertificateError
        If the file is damaged, is for other data or constraints, or has a step that fails.
    InputError
        If the file is unreadable, is no certificate, or has a later format version.

    Examples
    --------
    >>> import cutline
    >>> X, y = [[0], [1], [2]], [1, 0, 1]
    >>> solution = cutline.certify("rule.proof", X, y)
    >>> cutline.verify("rule.proof", X, y).lower_bound
    1
    """
    is_scorecard = is_scorecard_certificate(path)
    sample = make_sample(X, y, sample_weight, costs=costs, allow_nan=is_scorecard)
    formulation = make_formulation(
        sample,
        objective=objective,
        min_sensitivity=min_sensitivity,
        min_specificity=min_specificity,
        signs=signs,
        max_features=max_features,
    )
    if is_scorecard:
        verified = verify_scorecard(path, sample)
        check_given_options(verified.formulation.to_options(), formulation.to_options())
        return verified
    return verify_sample(path, sample, formulation=formulation)


def verify_sample(
    path: PathName,
    sample: Sample,
    progress: Callable[[int], None] | None = None,
    formulation: Formulation = UNCONSTRAINED,
) -> Verified:
    """Like `verify`. `progress` is called periodically with the number of steps read."""
    pairwise_claim = read_pairwise_claim(path)
    check_class_count(pairwise_claim, sample)
    if pairwise_claim is None:
        return _verify_two_classes(path, sample, progress, formulation)
    return _verify_vote(path, pairwise_claim, sample, progress)


def _verify_vote(
    path: PathName, claim: PairwiseClaim, sample: Sample, progress: Callable[[int], None] | None
) -> Verified:
    pair_paths = extract_pair_certificates(path, claim)
    pairs = tuple(
        _verify_two_classes(pair_path, sample.take_pair(*pair), progress)
        for pair, pair_path in zip(list_class_pairs(len(sample.classes)), pair_paths, strict=True)
    )
    rule = PairwiseRule(
        np.array([pair.rule.coef for pair in pairs]),
        np.array([pair.rule.intercept for pair in pairs]),
        np.array(claim.priority),
    )
    with np.errstate(all="ignore"):
        errors = compute_vote_cost(rule, sample)
    bound = compute_permutation_bound(claim, [pair.lower_bound for pair in pairs], sample)
    max_gap = OPTIMALITY_RTOL * errors if (sample.row_cost % 1).any() else 0
    return Verified(
        rule,
        sample.classes,
        _simplify_number(errors),
        _simplify_number(min(bound, errors)),
        optimal=errors - bound <= max_gap,
        steps=sum(pair.steps for pair in pairs),
        pairs=pairs,
    )


def _verify_two_classes(
    path: PathName,
    sample: Sample,
    progress: Callable[[int], None] | None,
    formulation: Formulation = UNCONSTRAINED,
) -> Verified:
    # Overflow needs no warning: every test fails on infinity and NaN.
    with open_certificate(path) as file, np.errstate(all="ignore"):
        claim = read_claim(file)
        verify_checksum(file)
        check_same_formulation(claim, formulation)
        if claim.formulation:
            return _verify_formulation(file, claim, sample, formulation, progress)
        has_swapped_classes = claim.classes == [str(label) for label in sample.classes[::-1]]
        rows = build_sorted_rows(sample, has_swapped_classes)
        _check_table(claim, rows)
        errors = _recount_errors(claim, rows)
        points, objective_offset = merge_duplicates(rows, claim.unit)
        lower_bound = _read_lower_bound(claim, claim.errors, split_fields(rows)[2])
        obligations = ProofObligations(points, read_steps(file, rows.size), progress)
        obligations.check_bound(claim.bound - objective_offset)
    entries = np.array(claim.rule)
    if has_swapped_classes:
        entries = 0.0 - entries  # unlike negation, this gives no -0.0
    rule = LinearRule(entries[:-1], float(entries[-1]))
    return Verified(
        rule, sample.classes, errors, lower_bound, claim.optimal, obligations.step_count
    )


def _verify_formulation(
    file: BinaryIO,
    claim: Claim,
    sample: Sample,
    formulation: Formulation,
    progress: Callable[[int], None] | None,
) -> Verified:
    """The order of the classes is part of a floor and of signs, so they cannot be swapped."""
    rows = build_sorted_rows(sample)
    _check_table(claim, rows)
    errors = _recount_errors(claim, rows)
    entries = np.array(claim.rule)
    cost = recount_objective(entries, sample, formulation)
    row_costs = formulation.apply_objective(sample).row_cost
    check_unit(claim.unit)
    lower_bound = _read_lower_bound(claim, cost, row_costs)
    steps = read_steps(file, rows.size)
    return Verified(
        LinearRule(entries[:-1], float(entries[-1])),
        sample.classes,
        errors,
        formulation.convert_cost(sample, lower_bound),
        claim.optimal,
        check_subset_proofs(claim, sample, formulation, steps, progress),
        formulation=formulation,
        other_objective=formulation.convert_cost(sample, _simplify_number(cost)),
    )


def _check_table(claim: Claim, rows: Floats) -> None:
    X, _, _ = split_fields(rows)
    feature_count = len(claim.rule) - 1
    if X.shape != (claim.rows, feature_count):
        raise CertificateError(
            f"The table differs: the certificate is for {claim.rows} observations of "
            f"{feature_count} features, and the table has {X.shape[0]} of {X.shape[1]}."
        )
    if claim.table != compute_fingerprint(rows):
        raise CertificateError(
            "The table differs: a cell, label, weight or cost is not as it was for the certificate."
        )


def _recount_errors(claim: Claim, rows: Floats) -> float:
    errors = _simplify_number(compute_rule_cost(np.array(claim.rule), rows))
    if errors != claim.errors:
        claimed = _simplify_number(claim.errors)
        raise CertificateError(f"The recount fails: the rule's errors are {errors}, not {claimed}.")
    return errors


def _read_lower_bound(claim: Claim, errors: float, row_costs: Floats) -> float:
    """Return the claimed bound as a cost, if it agrees with the rule's `errors`."""
    if not 0 <= claim.bound <= MAX_TOTAL_WEIGHT or claim.bound * claim.unit > 2 * errors:
        raise make_format_error("its bound is out of range")
    lower_bound = float(claim.bound * Fraction(claim.unit))
    max_gap = OPTIMALITY_RTOL * errors if np.fmod(row_costs, claim.unit).any() else 0
    if lower_bound > errors or claim.optimal != (errors - lower_bound <= max_gap):
        status = "optimal" if claim.optimal else "unproven"
        raise CertificateError(
            f"The claim fails: a rule with errors of {_simplify_number(errors)} is called "
            f"{status} on a bound of {_simplify_number(lower_bound)}."
        )
    return _simplify_number(lower_bound)


def _simplify_number(value: float) -> float:
    return int(value) if value.is_integer() else value
