"""`cutline verify`: check a certificate against a table."""

import shlex
from collections.abc import Callable, Iterator
from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from cutline.certificates.checker.file import (
    CertificateError,
    make_format_error,
    open_certificate,
    read_claim,
    read_options,
)
from cutline.certificates.checker.formulation import check_given_options
from cutline.certificates.checker.pairwise import read_pairwise_claim
from cutline.certificates.checker.verify import OPTIMALITY_RTOL, Verified, verify_sample
from cutline.certificates.scorecard.claim import is_scorecard_certificate, read_scorecard_claim
from cutline.certificates.scorecard.verify import VerifiedScorecard, verify_scorecard
from cutline.cli.console import print_message, print_notes, substitute_flags, track_progress
from cutline.cli.options.method import OPTIONS, MethodOptions, add_method_options
from cutline.cli.options.table import add_optional_table_options, get_table_options
from cutline.core.errors import InputError
from cutline.core.formatting import format_count, format_number
from cutline.core.formulation import (
    FORMULATION_OPTIONS,
    make_formulation,
)
from cutline.core.results import ReportContent
from cutline.core.sample import WEIGHT_TYPES
from cutline.core.scorecard_json import write_scorecard
from cutline.report.documents.equation import format_dataset_equation
from cutline.report.documents.evaluated_fit import build_dataset_json
from cutline.report.documents.formulation import (
    describe_constraints,
    format_feasible_rule,
    format_objective_value,
)
from cutline.report.documents.scorecard import (
    describe_card_constraints,
    describe_card_scope,
    group_candidates,
)
from cutline.report.documents.sentences import format_by_class
from cutline.report.documents.truncation import format_predictor_list
from cutline.report.renderers import terminal
from cutline.report.renderers.write import format_json
from cutline.tables.dataset import Dataset, build_dataset
from cutline.tables.options import build_dataset_options
from cutline.tables.raw_table import ReadRequest
from cutline.tables.readers.dispatch import read_raw_table
from cutline.tables.readers.source import read_source
from cutline.tables.version1 import build_version1_dataset

type VerifiedClaim = Verified | VerifiedScorecard

EXIT_REJECTED = 1
_STRING_OPTIONS = ("target", "positive", "weights", "sheet", "encoding", "separator")
_LIST_OPTIONS = (
    *("features", "drop", "categorical", "numeric", "reference", "groups"),
    *("missing", "missing_in", "not_missing"),
)


@click.command("verify", short_help="Check a certificate against its table.")
@click.argument("proof")
@click.argument("file")
@add_optional_table_options
@add_method_options(omit=[name for name in OPTIONS if name not in FORMULATION_OPTIONS])
@click.option("--json", "as_json", is_flag=True, help="Print one JSON object instead of text.")
def run_command(proof: str, file: str, as_json: bool, options: MethodOptions, **_: Any) -> None:
    """Check that the certificate PROOF, from `fit --certificate`, holds for FILE.

    FILE is read with the table options that fit was given; an option given here replaces its
    stored value. Exits with 0 if the proof holds, and with 1 at the first step that fails.
    """
    try:
        stored_options = _read_stored_options(proof)
        _check_stored_options(stored_options)
        formulation_options = _read_formulation_options(proof) | options.keywords
        table_options = stored_options | get_table_options()
        if "target" not in table_options:
            raise InputError(f"{proof} was not made from a file: name the labels with --target.")
        with track_progress(kernels=False) as show_progress:

            def report_steps(count: int) -> None:
                show_progress(f"Checked {count:,} steps")

            def verify_dataset(dataset: Dataset) -> VerifiedClaim:
                sample = dataset.sample
                formulation = make_formulation(sample, **formulation_options)
                if is_scorecard_certificate(proof):
                    verified = verify_scorecard(proof, sample, report_steps)
                    check_given_options(verified.formulation.to_options(), formulation.to_options())
                    return verified
                return verify_sample(proof, sample, report_steps, formulation)

            dataset, result = _verify_file(proof, file, table_options, verify_dataset)
    except CertificateError as error:
        if as_json:
            click.echo(format_json({"verified": False, "reason": str(error), "step": error.step}))
        print_message(f"Not verified. {error}")
        raise click.exceptions.Exit(EXIT_REJECTED) from None
    notes = list(map(substitute_flags, dataset.notes))
    if as_json:
        click.echo(format_json(_build_json(result, dataset, table_options) | {"notes": notes}))
        print_notes(notes)
    else:
        title = f"Certificate {Path(proof).name} for {Path(dataset.source).name}"
        content = ReportContent(
            title, list(_describe_result(result, dataset, table_options)), (), notes
        )
        equation = format_dataset_equation(result.rule, dataset)
        click.echo(terminal.render_text(content, equation, terminal.UNLIMITED_WIDTH))


def _read_stored_options(proof: str) -> dict[str, Any]:
    if is_scorecard_certificate(proof):
        return read_scorecard_claim(proof).options
    pairwise_claim = read_pairwise_claim(proof)
    return pairwise_claim.options if pairwise_claim else read_options(proof)


def _verify_file(
    proof: str,
    file: str,
    keywords: dict[str, Any],
    verify_dataset: Callable[[Dataset], VerifiedClaim],
) -> tuple[Dataset, VerifiedClaim]:
    """Verify under today's defaults, or else under those of the first release."""
    options = build_dataset_options(**keywords)
    source = read_source(file)
    request = ReadRequest(*source, options.reading, [options.target])
    try:
        dataset = build_dataset(read_raw_table(request), source.name, options)
        return dataset, verify_dataset(dataset)
    except (InputError, CertificateError) as error:
        is_step_failure = isinstance(error, CertificateError) and error.step is not None
        is_later_kind = is_scorecard_certificate(proof) or read_pairwise_claim(proof)
        if is_step_failure or get_table_options() or is_later_kind:
            raise
        with open(proof, "rb") as certificate:
            features = list(map(str, read_claim(certificate).features))
        try:
            dataset = build_version1_dataset(request, options, features)
            return dataset, verify_dataset(dataset)
        except InputError, CertificateError:
            raise error from None


def _read_formulation_options(proof: str) -> dict[str, Any]:
    if is_scorecard_certificate(proof) or read_pairwise_claim(proof):
        return {}
    with open_certificate(proof) as file:
        options = read_claim(file).formulation
    if not set(options) <= set(FORMULATION_OPTIONS):
        raise make_format_error("it has an unknown objective or constraint")
    return options


def _check_stored_options(options: dict[str, Any]) -> None:
    """Require each to be a table option, with a value that the command line could give."""
    for name, value in options.items():
        if not _is_valid_option(name, value):
            raise make_format_error(f"its table option {name[:40]!r} is unknown or malformed")


def _is_valid_option(name: str, value: Any) -> bool:
    if name in _LIST_OPTIONS:
        return type(value) is list and all(type(entry) is str for entry in value)
    match name:
        case "costs":
            return type(value) is dict and all(type(cost) is float for cost in value.values())
        case "decimal":
            return value in (".", ",")
        case "weight_type":
            return value in WEIGHT_TYPES
        case "for_scorecard":
            return value is True
        case "header":
            return type(value) is int
    return name in _STRING_OPTIONS and type(value) is str


def _build_json(result: VerifiedClaim, dataset: Dataset, options: dict[str, Any]) -> dict[str, Any]:
    return {
        "verified": True,
        "errors": result.errors,
        "objective_value": result.objective_value,
        "formulation": result.formulation.to_options(),
        "lower_bound": result.lower_bound,
        "optimal": result.optimal,
        "steps": result.steps,
        **build_dataset_json(dataset),
        "weights": dataset.weights,
        "options": options,
        **_build_rule_json(result),
    }


def _build_rule_json(result: VerifiedClaim) -> dict[str, Any]:
    if isinstance(result, Verified):
        return {"coef": result.rule.coef, "intercept": result.rule.intercept}
    return {
        **write_scorecard(result.rule),
        "candidates": list(map(asdict, result.claim.candidates)),
    }


def _describe_result(
    result: VerifiedClaim, dataset: Dataset, options: dict[str, Any]
) -> Iterator[str]:
    sample = dataset.sample
    if isinstance(result, VerifiedScorecard):
        yield from _describe_scorecard_claim(result, dataset)
    else:
        yield _describe_bound(result, is_unweighted=bool((sample.row_cost == 1).all()))
        yield from describe_constraints(result.formulation, sample.features)
    yield f"Rows: {len(dataset.rows):,}."
    if sample.is_binary:
        yield f"Target: {dataset.target}, {' against '.join(map(str, sample.classes))}."
    else:
        yield f"Target: {dataset.target}, with the classes {', '.join(map(str, sample.classes))}."
    yield f"Features: {format_predictor_list(sample.features)}."
    yield f"Weights: {dataset.weights or 'none'}."
    if not sample.has_unit_costs:
        yield f"Misclassification costs: {format_by_class(sample.classes, sample.costs)}."
    yield f"Read with: {shlex.join(_format_arguments(options))}"
    yield f"Checked: {format_count(result.steps, 'step')}."


def _describe_bound(result: Verified, *, is_unweighted: bool) -> str:
    objective = f"a cost of {format_number(result.errors)}"
    if is_unweighted:
        objective = format_count(result.errors, "error")
    if result.pairs:
        return _describe_vote_bound(result, objective)
    if not result.formulation.minimizes_errors:
        objective = format_objective_value(result.formulation, result.objective_value)
    rule = format_feasible_rule(result.formulation)
    if result.lower_bound == result.objective_value:
        return f"Verified: the rule has {objective}, and no {rule} does better."
    if result.optimal:
        return (
            f"Verified: the rule has {objective}, and no {rule} does better by more than "
            f"{OPTIMALITY_RTOL:g} of that, which is the rounding of the weights."
        )
    return (
        f"Verified, but not as optimal: the rule has {objective}, and no {rule} has less "
        f"than {format_number(result.lower_bound)}."
    )


def _describe_scorecard_claim(result: VerifiedScorecard, dataset: Dataset) -> Iterator[str]:
    claim = result.claim
    formulation = result.formulation
    scope = describe_card_scope(claim.max_conditions, claim.max_points, len(claim.candidates))
    value = f"{formulation.objective_name}: {format_number(result.objective_value)}"
    if result.optimal:
        yield f"Verified: no {scope} does better ({value})."
    else:
        bound = format_number(result.lower_bound)
        yield f"Verified, but not as optimal ({value}): no {scope} has less than {bound}."
    yield from describe_card_constraints(formulation, claim.forced, dataset.coding)
    for column, tests in group_candidates(claim.candidates, dataset.coding):
        yield f"Candidates on {column}: {tests}."


def _describe_vote_bound(result: Verified, objective: str) -> str:
    optimal_count = sum(pair.optimal for pair in result.pairs)
    pairs = f"{optimal_count} of {len(result.pairs)} pairs' rules are optimal"
    rules = f"no rule of {len(result.classes)} linear functions, one per class,"
    if result.optimal:
        return f"Verified: {pairs}, their vote has {objective}, and {rules} does better."
    return (
        f"Verified, but not as optimal: {pairs}, their vote has {objective}, and "
        f"{rules} has less than {format_number(result.lower_bound)}."
    )


def _format_arguments(options: dict[str, Any]) -> Iterator[str]:
    for name, value in options.items():
        if name == "for_scorecard":  # follows from the kind of certificate, and has no flag
            continue
        flag = "--cost" if name == "costs" else f"--{name.replace('_', '-')}"
        if name == "costs":
            values = [f"{label}={cost:g}" for label, cost in value.items()]
        elif name == "groups":
            values = [",".join(value)]
        else:
            values = list(value) if isinstance(value, list | tuple) else [value]
        for entry in values:
            yield from (flag, str(entry))
