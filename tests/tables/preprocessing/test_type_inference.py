import pytest

from cutline import InputError


@pytest.mark.parametrize("row", [1, 9, 24])
@pytest.mark.parametrize(
    "typo", ["4.5x", "l2", "3,5", "3,512", "1..2", "10²", "1_0", "2024-03-01", "-", "(3)"]
)
def test_mistyped_number_is_reported_with_its_row(read_column, typo, row):
    cells = [f"{k % 3}.5" for k in range(24)]
    cells[row - 1] = typo
    with pytest.raises(InputError, match=f"row {row} below the header, column 'z'") as caught:
        read_column(cells)
    assert repr(typo) in str(caught.value)


def test_censored_values_are_rejected(read_column):
    with pytest.raises(InputError, match=r"'<0\.1' is not a number"):
        read_column(["1.5", "<0.1", "<0.1"])


@pytest.mark.parametrize("cells", [["2020-01", "2020-02", "2021-11"], ["01/2020", "11/2021"]])
def test_months_are_excluded_as_dates(read_column, cells):
    assert read_column(cells).features == ("x",)
