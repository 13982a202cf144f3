"""The methods section of a report: the data, the fit, the validation and the intervals."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from cutline.analysis.evaluated_fit import CrossValidationEstimate, EvaluatedFit
from cutline.core.formatting import format_count, format_number, format_percent
from cutline.core.formulation import YOUDEN
from cutline.core.notes import Note
from cutline.core.rule import PairwiseRule
from cutline.core.sample import SAMPLING_WEIGHTS
from cutline.metrics.platt import has_own_probabilities
from cutline.report.documents.method_descriptions import METHOD_DESCRIPTIONS
from cutline.report.documents.scorecard import describe_card_scope
from cutline.report.documents.sentences import format_by_class, format_class_label
from cutline.report.documents.truncation import format_predictor_list
from cutline.report.documents.variables import format_variable
from cutline.tables.dataset import Dataset

# The options that change a method's estimate and that have no sentence of their own.
TUNING_OPTIONS = ("shrinkage", "C", "standardize", "cutoff", "iterate", "big_m", "solver")
KISH_SENTENCE = "The intervals use Kish's effective sample size of the weights."


def describe_fit_methods(result: EvaluatedFit) -> list[str]:
    """Return the paragraphs for one fitted rule."""
    analysis = [
        *_describe_selection(result),
        f"The rule was fitted by {_format_method(result)}.",
        *_describe_priors([result]),
        *_describe_pairwise_vote([result]),
        *_describe_objective([result]),
        *_describe_constraints([result]),
        *_describe_search(result),
        *_describe_probabilities(result),
    ]
    return _join_paragraphs(_describe_data(result), analysis, _describe_validation([result]))


def describe_comparison_methods(results: Sequence[EvaluatedFit]) -> list[str]:
    """Return the paragraphs for several methods on one data set."""
    entries = "; ".join(f"{result.method}, {_format_method(result)}" for result in results)
    analysis = [
        f"A rule was fitted by each method: {entries}.",
        *_describe_priors(results),
        *_describe_pairwise_vote(results),
        *_describe_objective(results),
        *_describe_constraints(results),
    ]
    if stopped := [result.method for result in results if not result.fit.complete]:
        analysis.append(f"These methods stopped before their optimum: {', '.join(stopped)}.")
    validation = list(_describe_validation(results))
    if _list_estimates(results):
        measure = "error" if results[0].formulation.minimizes_errors else "balanced error rate"
        validation.append(
            f"The lowest {measure} was compared with each other method's and a constant rule's by "
            "paired tests on the out-of-fold predictions, without adjustment for multiplicity."
        )
    return _join_paragraphs(_describe_data(results[0]), analysis, validation)


def _join_paragraphs(*paragraphs: Iterable[str]) -> list[str]:
    return [" ".join(sentences) for sentences in paragraphs]


def _describe_data(result: EvaluatedFit) -> Iterator[str]:
    dataset = result.dataset
    sample = dataset.sample
    yield (
        f"The analysis used {format_count(len(dataset.rows), 'row')} of "
        f"{Path(dataset.source).name}{_format_weighting(dataset)}."
    )
    yield describe_outcome(
        format_variable(dataset.target, dataset.variable_labels),
        sample.classes,
        result.evaluation.sizes,
    )
    if len(dataset.incomplete_rows):
        rows = format_count(len(dataset.incomplete_rows), "row")
        yield f"The analysis excluded {rows} with missing values."
    if len(dataset.unlabelled_rows):
        rows = format_count(len(dataset.unlabelled_rows), "row")
        yield f"The fit omitted {rows} without a label."
    if result.selection is None:
        names = [predictor.column for predictor in dataset.coding.predictors]
        yield f"The candidate predictors were {format_predictor_list(names)}."


def describe_outcome(target: str, classes: Sequence[Any], class_sizes: Sequence[float]) -> str:
    sizes = ", ".join(
        f"{format_class_label(label)} (n = {format_number(size)})"
        for label, size in zip(classes, class_sizes, strict=True)
    )
    sentence = f"The outcome was {target}: {sizes}."
    if len(classes) > 2:
        return sentence
    return f"{sentence} The positive class was {classes[1]}."


def _format_weighting(dataset: Dataset) -> str:
    if dataset.weights is None:
        return ""
    return f", with {dataset.weights} as {dataset.sample.weight_type} weights"


def _describe_selection(result: EvaluatedFit) -> Iterator[str]:
    if result.selection is None:
        return
    steps = result.selection.result
    forced = ", apart from those forced in" if result.selection.selector.forced else ""
    yield (
        f"Of {format_count(steps.candidate_count, 'candidate predictor')}, stepwise partial F "
        f"tests of Wilks' lambda (entry at p < {steps.p_enter:g}, removal at p > "
        f"{steps.p_remove:g}{forced}) selected {format_predictor_list(steps.predictors)}."
    )


def _format_method(result: EvaluatedFit) -> str:
    settings = [
        f"{name} = {result.options[name]}" for name in TUNING_OPTIONS if name in result.options
    ]
    description = METHOD_DESCRIPTIONS[result.method]
    return f"{description} ({', '.join(settings)})" if settings else description


def _describe_priors(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    classes = results[0].dataset.sample.classes
    results_by_priors: dict[str, list[EvaluatedFit]] = {}
    for result in results:
        if priors := result.fit.details.get("priors"):
            results_by_priors.setdefault(format_by_class(classes, priors), []).append(result)
    for text, subset in results_by_priors.items():
        yield f"The priors were {text}{_format_scope(subset, results)}."


def _describe_pairwise_vote(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    voting = [result for result in results if isinstance(result.fit.rule, PairwiseRule)]
    if voting:
        scope = _format_scope(voting, results)
        yield f"Each pair of classes had its own rule, and these rules voted{scope}."


def _describe_objective(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    formulation = results[0].formulation
    sample = results[0].dataset.sample
    if not sample.has_unit_costs:
        yield f"The misclassification costs were {format_by_class(sample.classes, sample.costs)}."
    if formulation.objective == YOUDEN:
        yield "The two classes had equal total weight, which makes Youden's index the objective."
    if formulation.floor is None:
        return
    floor = f"a {formulation.floor.metric} of at least {format_percent(formulation.floor.rate)}"
    from_folds = _select_by_note(results, "threshold_from_folds")
    solved = [result for result in results if result.fit.solution or result.fit.scorecard]
    from_training = [result for result in results if result not in (*from_folds, *solved)]
    objective = formulation.objective_name
    for subset, sentence in (
        (solved, f"The search minimized the {objective} subject to {floor} in training"),
        (from_folds, f"The threshold was moved to give {floor} in training and out of fold"),
        (from_training, f"The threshold was moved to give {floor} in training"),
    ):
        if subset:
            yield f"{sentence}{_format_scope(subset, results)}."


def _describe_constraints(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    if signed := [result for result in results if result.formulation.signs]:
        features = results[0].dataset.sample.features
        signs = list(zip(features, signed[0].formulation.signs or (), strict=True))
        for sign, direction in ((1, "decrease"), (-1, "increase")):
            if names := [name for name, feature_sign in signs if feature_sign == sign]:
                yield (
                    f"The score was constrained not to {direction} with "
                    f"{format_predictor_list(names)}{_format_scope(signed, results)}."
                )
    max_features = results[0].formulation.max_features
    if max_features is not None and results[0].fit.scorecard is None:
        yield f"A rule could use at most {format_count(max_features, 'predictor')}."
    if selecting := _select_by_note(results, "forward_selection"):
        scope = _format_scope(selecting, results)
        yield f"Forward selection on Wilks' lambda chose the predictors{scope}."


def _describe_search(result: EvaluatedFit) -> Iterator[str]:
    fit = result.fit
    if card := fit.scorecard:
        scope = describe_card_scope(card.size, card.max_points, len(card.candidates))
        yield f"The search covered each {scope}."
        if result.options.get("select_size"):
            yield "Inner cross-validation chose the number of conditions."
    solution = fit.solution or fit.scorecard
    if solution and solution.optimal:
        yield "The rule is proven optimal on the training data."
    elif not fit.complete:
        yield "The method stopped before its optimum, so the rule is the best that it had found."
    elif solution:
        yield "The rule is not proven optimal on the training data."


def _describe_probabilities(result: EvaluatedFit) -> Iterator[str]:
    if has_own_probabilities(result.method, result.fit):
        yield "Probabilities are the model's own posterior probabilities."
    elif result.dataset.sample.is_binary:
        yield "Probabilities come from Platt scaling of approximate leave-one-out scores."


def _describe_validation(results: Sequence[EvaluatedFit]) -> Iterator[str]:
    estimates = _list_estimates(results)
    if not estimates:
        yield "There was no cross-validation, and the training error is optimistic."
        return
    schemes = dict.fromkeys(estimate.description for estimate in estimates.values())
    shared_folds = " All methods had the same folds." if len(estimates) > 1 else ""
    yield (
        f"Performance was estimated by {' or '.join(schemes)} (seed "
        f"{next(iter(estimates.values())).seed}), in which the whole fit was repeated on each "
        f"training set.{shared_folds}"
    )
    if incomplete := [method for method, estimate in estimates.items() if not estimate.is_complete]:
        yield f"Some folds of {', '.join(incomplete)} were incomplete, as the notes describe."
    if missing := [result.method for result in results if result.method not in estimates]:
        yield f"There is no estimate for {', '.join(missing)}."
    yield from _describe_intervals(results[0].dataset)


def _describe_intervals(dataset: Dataset) -> Iterator[str]:
    yield (
        "The 95% confidence intervals of proportions are Wilson's, widened where Nadeau and "
        "Bengio's corrected variance of the folds is larger."
    )
    if dataset.sample.is_binary:
        yield (
            "That of Youden's index combines those of sensitivity and specificity (MOVER). That of "
            "the AUC is asymmetric, and contains Newcombe's score interval."
        )
    if dataset.weights and dataset.sample.weight_type == SAMPLING_WEIGHTS:
        yield KISH_SENTENCE


def _list_estimates(results: Sequence[EvaluatedFit]) -> dict[str, CrossValidationEstimate]:
    return {
        result.method: result.cross_validation
        for result in results
        if result.cross_validation and result.cross_validation.validation
    }


def _select_by_note(results: Sequence[EvaluatedFit], code: str) -> list[EvaluatedFit]:
    return [
        result
        for result in results
        if any(isinstance(note, Note) and note.code == code for note in result.fit.notes)
    ]


def _format_scope(subset: Sequence[EvaluatedFit], results: Sequence[EvaluatedFit]) -> str:
    """Return the names in `subset` in parentheses, unless it is all of `results`."""
    if len(subset) == len(results):
        return ""
    return f" ({', '.join(result.method for result in subset)})"
