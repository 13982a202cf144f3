import pytest

from cutline import InputError


def test_shift_jis_labels_below_an_ascii_header_are_decoded(read_table):
    dataset = read_table(("x,y\n" + "1.5,陽性\n2.5,陰性\n" * 9).encode("cp932"))
    assert set(dataset.sample.classes) == {"陽性", "陰性"}


def test_error_in_a_legacy_encoding_names_the_encoding_option(read_table):
    with pytest.raises(InputError, match=r"no label 'да'.*`encoding`"):
        read_table("x,y\n1,да\n2,нет\n".encode("cp1251"), positive="да")
