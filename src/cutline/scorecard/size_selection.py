"""Choose the number of conditions by cross-validation."""

from collections import defaultdict

from cutline.core.evaluation import count_errors
from cutline.core.formulation import YOUDEN, Formulation
from cutline.core.sample import Sample
from cutline.exact.search.tree import SearchContext
from cutline.scorecard.options import ScorecardOptions
from cutline.scorecard.solve import search_scorecards
from cutline.studies.samples import reweight_sample
from cutline.studies.validation.splits import KFOLD, make_splits

FOLD_COUNT = 5
_SPLIT_SEED = 0


def select_card_size(
    sample: Sample, options: ScorecardOptions, context: SearchContext
) -> int | None:
    """Return the smallest size with the least held-out cost, or None if a limit intervenes.

    Each fold makes its own candidates. Under a floor, sizes are compared by Youden's index, because
    a card that misses the floor on held-out rows would otherwise have an advantage.
    """
    sample = reweight_sample(sample, sample.weight)
    criterion = options.formulation
    if criterion.floor is not None:
        criterion = Formulation(YOUDEN)
    scored_sample = criterion.apply_objective(sample)
    splits = make_splits(sample, KFOLD, _SPLIT_SEED, repeats=1, default_folds=FOLD_COUNT)
    costs_by_size: defaultdict[int, float] = defaultdict(float)
    for index in range(len(splits)):
        train_weight, test_weight = splits[index]
        training_sample = splits.make_training_sample(sample, train_weight)
        solution = search_scorecards(training_sample, options, context)
        if context.termination.reason is not None:
            return None
        test_sample = reweight_sample(scored_sample, test_weight)
        for size, result in solution.by_size.items():
            costs_by_size[size] += count_errors(result.rule, test_sample)
    return min(costs_by_size, key=costs_by_size.__getitem__)
