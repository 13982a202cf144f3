import pytest

from cutline import InputError


@pytest.mark.parametrize(
    ("cells", "values"),
    [
        (["1,5", "-2,25"], [1.5, -2.25]),
        (["1,234.5", "12,000"], [1234.5, 12000]),
        (["1.234,5", "12.000"], [1234.5, 12000]),
        (["1 234,5", "1\xa0000"], [1234.5, 1000]),
        (["1'234.5", "\u22122"], [1234.5, -2]),
        (["45%", "0.7 %"], [0.45, 0.007]),
        (["$1,200.50", "-$3"], [1200.5, -3]),
        (["68.8 kg", "70 kg"], [68.8, 70]),
        (["(0.7)", "1.5"], [-0.7, 1.5]),
        (["0.7-", "1.5"], [-0.7, 1.5]),
        ([".5", "1E-3", "+007"], [0.5, 0.001, 7]),
    ],
)
def test_number_formats_are_parsed(read_column, cells, values):
    assert read_column(cells).X[: len(values), 1].tolist() == values


@pytest.mark.parametrize(
    ("cells", "decimal", "values"),
    [
        (["1,234", "637"], ".", [1234, 637]),
        (["1,234", "637"], ",", [1.234, 637]),
        (["1.234", "637"], ",", [1234, 637]),
    ],
)
def test_ambiguous_mark_requires_decimal_option(read_column, cells, decimal, values):
    with pytest.raises(InputError, match=r"row 1 .*'z'.*`decimal`"):
        read_column(cells)
    assert read_column(cells, decimal=decimal).X[:2, 1].tolist() == values
