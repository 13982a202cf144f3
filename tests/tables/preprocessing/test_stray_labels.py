"""A third label is a class, unless it looks like a typo or the target like a measurement."""

import pytest

from cutline import InputError


def format_table(counts):
    labels = [label for label, count in counts.items() for _ in range(count)]
    return "x,y\n" + "".join(f"{index * 7 % 11},{label}\n" for index, label in enumerate(labels))


@pytest.mark.parametrize(
    ("label", "typo", "typo_count"),
    [
        ("versicolor", "versicolour", 20),
        ("benign", "bening", 4),
        ("control", "contrl", 4),
        ("pass", "pas", 3),
        ("Yes", "Y", 3),
        ("YES", "Y", 3),
        ("healthy", "unknown", 2),
    ],
)
def test_probable_typo_is_an_error_that_names_its_rows(read_table, label, typo, typo_count):
    table = format_table({typo: typo_count, label: 21, "other": 21})
    with pytest.raises(InputError, match=rf"'{typo}'(,| is only) in rows 1"):
        read_table(table)
    assert len(read_table(table, groups=[label, typo, "other"]).sample.classes) == 3


@pytest.mark.parametrize(
    "labels",
    [
        ("A", "B", "C"),
        ("Stage II", "Stage I", "Stage III"),
        ("type 1", "type 2", "type 12"),
        ("group a", "group b", "group c"),
        ("LumA", "LumB", "Basal"),
        ("ALL", "AML", "CML"),
        ("HER2+", "HER2-", "none"),
        ("male", "female", "other"),
        ("other", "typical", "atypical"),
        ("Iris-setosa", "Iris-versicolor", "Iris-virginica"),
        (1, 2, 3),
    ],
    ids=repr,
)
def test_distinct_labels_are_classes_even_if_one_is_rare(read_table, labels):
    dataset = read_table(format_table(dict(zip(labels, (4, 30, 20), strict=True))))
    assert set(dataset.sample.classes) == set(labels)


def test_numeric_target_with_many_values_is_an_error(read_table):
    with pytest.raises(InputError, match="If it is a measurement"):
        read_table(format_table(dict.fromkeys(range(30, 60), 5)))
