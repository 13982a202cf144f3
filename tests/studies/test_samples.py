import numpy as np
import pandas as pd
import pytest

import cutline
from cutline.core.sample import make_sample
from cutline.studies.samples import compute_effective_size, make_study_sample


@pytest.mark.parametrize("missing", [None, np.nan, pd.NA])
def test_missing_group_raises_with_row_index(make_gaussians, missing):
    groups = pd.Series([*range(7), missing, *range(52)], dtype=object)
    with pytest.raises(cutline.InputError, match="groups has no label at row index 7"):
        cutline.validate(*make_gaussians(0), "fisher", groups=groups)


@pytest.mark.parametrize("argument_index", range(3))
@pytest.mark.parametrize(
    "fit", [cutline.solve, cutline.FisherDiscriminant().fit, cutline.discriminant_statistics]
)
def test_masked_cell_is_missing(make_gaussians, fit, argument_index):
    arguments = [*make_gaussians(0), np.ones(60)]
    arguments[argument_index] = np.ma.array(arguments[argument_index])
    fit(*arguments)
    arguments[argument_index][7] = np.ma.masked
    with pytest.raises(cutline.InputError, match="row index 7"):
        fit(*arguments)


def test_weight_type_defaults_to_that_of_the_sample(make_gaussians):
    X, y = make_gaussians(0)
    sample = make_sample(X, y, weight_type="frequency")
    assert make_study_sample(X, y, None, None).weight_type == "sampling"
    assert make_study_sample(sample, None, None, None).weight_type == "frequency"
    assert make_study_sample(sample, None, None, "sampling").weight_type == "sampling"


@pytest.mark.parametrize(
    "study", ["validate", "permutation_test", "subsets", "best_subsets", "matryoshka"]
)
def test_every_study_validates_weight_type(iris, study):
    with pytest.raises(cutline.InputError, match="weight_type is 'survey'"):
        getattr(cutline, study)(iris, weight_type="survey")


def test_effective_size_matches_kish_formula():
    weight = np.array([1.0, 1.0, 4.0])
    assert compute_effective_size(weight) == pytest.approx(36 / 18)
    assert compute_effective_size(weight, observation_counts=weight) == pytest.approx(6)
