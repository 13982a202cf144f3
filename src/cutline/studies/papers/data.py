"""The data sets of Shinmura's study that are public, and a substitute for one that is not."""

import csv

import numpy as np

from cutline.core.datasets import TARGET_COLUMNS, read_bundled_text
from cutline.core.sample import Sample, make_sample
from cutline.core.validation import check_choice

CPD_CLASS_SIZES = {"benign": 180, "malignant": 60}
CPD_COLUMN_COUNT = 19


def paper_table(name: str) -> Sample:
    """Load a data set of Shinmura's paper.

    Parameters
    ----------
    name : {"iris", "iris3", "banknote"}
        Two species of iris, all three (which the paper does not use), or the Swiss bank notes.

    Returns
    -------
    Sample
        The studies accept it in place of `X` and `y`.

    Raises
    ------
    InputError
        If `name` is unknown.

    Examples
    --------
    >>> import cutline
    >>> cutline.paper_table("iris").X.shape
    (100, 4)
    """
    header, *rows = read_bundled_rows(check_choice("name", name, tuple(TARGET_COLUMNS)))
    cells = np.array(rows)
    return make_sample(cells[:, :-1].astype(float), cells[:, -1], features=header[:-1])


def cpd_stand_in() -> Sample:
    """Load a substitute with the dimensions of Shinmura's CPD data, which are not public.

    Returns
    -------
    Sample
        The first 180 benign and 60 malignant observations, and the first 19 predictors, of the
        Wisconsin diagnostic breast cancer data (Wolberg, Street and Mangasarian), from
        scikit-learn's copy.

    Examples
    --------
    >>> import cutline
    >>> cutline.cpd_stand_in().X.shape
    (240, 19)
    """
    from sklearn.datasets import load_breast_cancer

    dataset = load_breast_cancer()
    labels = dataset.target_names[dataset.target]
    class_rows = [np.flatnonzero(labels == label)[:size] for label, size in CPD_CLASS_SIZES.items()]
    rows = np.sort(np.concatenate(class_rows))
    features = dataset.feature_names[:CPD_COLUMN_COUNT].tolist()
    return make_sample(dataset.data[rows, :CPD_COLUMN_COUNT], labels[rows], features=features)


def read_bundled_rows(name: str) -> list[list[str]]:
    return list(csv.reader(read_bundled_text(name).splitlines()))
