import pytest

DISTINCT_INTEGERS = [100_003 + index * 370_001 % 899_981 for index in range(24)]


@pytest.mark.parametrize("name", ["USUBJID", "ptid", "NHS number", "Hospital No.", "Accession"])
def test_clinical_identifier_is_excluded(read_column, name):
    assert read_column(DISTINCT_INTEGERS, name).features == ("x",)


@pytest.mark.parametrize("name", ["lipid", "opioid", "hospital"])
def test_measurement_with_distinct_integers_is_a_predictor(read_column, name):
    assert read_column(DISTINCT_INTEGERS, name).features == ("x", name)
