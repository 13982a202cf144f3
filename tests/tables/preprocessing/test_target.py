import pytest

from cutline import InputError

THREE_CLASSES = "x,y\n1,a\n2,b\n3,c\n4,a\n6,c\n"


def test_groups_selects_two_classes(read_table):
    dataset = read_table(THREE_CLASSES, groups=["C", "a"])
    assert (dataset.rows.tolist(), dataset.y.tolist()) == ([1, 3, 4, 5], list("acac"))


def test_positive_sets_one_class_against_the_rest(read_table):
    dataset = read_table(THREE_CLASSES, positive="a", costs={"A": 3})
    assert dataset.sample.classes == ("not a", "a")
    assert dataset.sample.positive.tolist() == [True, False, False, True, False]
    assert dataset.sample.costs == (1, 3)


def test_numeric_labels_are_merged_and_sorted_as_numbers(read_table):
    assert read_table("x,y\n1,10\n2,2.0\n4,2\n").sample.classes == (2, 10)


def test_class_count_error_names_the_likely_cause(read_table):
    with pytest.raises(InputError, match=r"'c' is only in row 21\. If it is a typo"):
        read_table("x,y\n" + "1,a\n2,b\n" * 10 + "3,c\n")
    with pytest.raises(InputError, match="If it is a measurement"):
        read_table("x,y\n" + "".join(f"{k % 3},{k}.5\n" for k in range(30)))
