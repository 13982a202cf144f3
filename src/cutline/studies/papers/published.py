"""The results that Shinmura (2014) publishes."""

from typing import NamedTuple

from cutline.methods import FISHER, LOGISTIC
from cutline.studies.papers.data import read_bundled_rows


class PublishedCounts(NamedTuple):
    """A row of Tables 1 to 4."""

    ip: int
    ec1: int
    lp: int
    iplp: int
    ec2: int


class DifferenceRange(NamedTuple):
    """A baseline's mean error minus that of Revised IPLP, in points, over the models."""

    minimum: float
    maximum: float
    negative_count: int  # models in which the baseline is better


class PublishedResults(NamedTuple):
    title: str
    table_number: int
    ip_seconds: int  # CPU time in LINGO 10
    iplp_seconds: int
    differences: dict[tuple[str, str], DifferenceRange]  # Table 5, by baseline and statistic


def _index_table5(*cells: tuple[float, float, int]) -> dict[tuple[str, str], DifferenceRange]:
    keys = [(baseline, statistic) for baseline in (FISHER, LOGISTIC) for statistic in ("m1", "m2")]
    return {key: DifferenceRange(*cell) for key, cell in zip(keys, cells, strict=True)}


PUBLISHED_RESULTS = {
    "banknote": PublishedResults(
        title="Bank notes",
        table_number=1,
        ip_seconds=133_399,
        iplp_seconds=2688,
        differences=_index_table5((0, 5.32, 0), (-0.33, 3.45, 10), (0, 5.4, 0), (-0.3, 3.64, 24)),
    ),
    "iris": PublishedResults(
        title="Iris",
        table_number=2,
        ip_seconds=446,
        iplp_seconds=30,
        differences=_index_table5(
            (0.55, 5.23, 0), (-0.6, 2.36, 2), (0.59, 5.31, 0), (-0.84, 1.85, 2)
        ),
    ),
    "student": PublishedResults(
        title="Student",
        table_number=3,
        ip_seconds=20,
        iplp_seconds=40,
        differences=_index_table5(
            (1.46, 8.61, 0), (-1.29, 7.11, 3), (-2.12, 6.48, 3), (-2.89, 5.59, 7)
        ),
    ),
    "cpd": PublishedResults(
        title="CPD",
        table_number=4,
        ip_seconds=38_170,
        iplp_seconds=380,
        differences=_index_table5(
            (3.05, 7.28, 0), (2.21, 6.15, 0), (0.13, 3.43, 0), (0.29, 1.74, 0)
        ),
    ),
}


def read_published_counts(table_number: int) -> dict[tuple[int, ...], PublishedCounts]:
    """Return the rows of one of Tables 1 to 4, by the numbers of their predictors."""
    return {
        tuple(map(int, predictors.split())): PublishedCounts(*map(int, counts))
        for number, predictors, *counts in read_bundled_rows("shinmura_counts")[1:]
        if int(number) == table_number
    }
