"""Checks that a sample has enough observations for a method."""

from cutline.core.arrays import Floats
from cutline.core.errors import FitError
from cutline.core.sample import Sample

# A class size within this of 1 leaves no degree of freedom, however its weights were rounded.
CLASS_SIZE_TOLERANCE = 1e-9


def check_class_sizes(method_title: str, sample: Sample, sizes: Floats) -> None:
    """Raise `FitError` unless each of the class `sizes` is enough for a covariance."""
    for label, size in zip(sample.classes, sizes.tolist(), strict=True):
        if size <= 1 + CLASS_SIZE_TOLERANCE:
            amount = "only 1 sample" if size == 1 else f"a total weight of only {size:g}"
            raise FitError(
                f"{method_title} needs the covariance of each class, "
                f"but class {label!r} has {amount}."
            )
