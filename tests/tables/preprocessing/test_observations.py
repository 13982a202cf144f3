import pytest


def test_weight_column_is_not_a_feature(read_table):
    dataset = read_table("x,n,y\n1,3,a\n2,,b\n3,0.5,b\n", weights="n")
    assert (dataset.features, dataset.sample.weight.tolist()) == (("x",), [3, 0.5])


def test_spellings_of_one_subject_are_one_group(read_table):
    dataset = read_table("who,x,y\nP1,1,a\np1 ,2,b\nP2,4,b\n", group_by="who")
    assert dataset.group_of_row.tolist() == [0, 0, 1]


def test_labels_not_filled_down_get_a_note(read_table):
    assert "fill it down" in " ".join(read_table("x,y\n1,a\n2,\n3,\n7,b\n8,\n9,\n").notes)


@pytest.mark.parametrize(("period", "has_note"), [(2, True), (3, False)])
def test_class_dependent_missingness_gets_a_note(read_column, period, has_note):
    cells = ["NA" if k % period == 0 and k > 2 else k % 5 for k in range(24)]
    codes = [note.code for note in read_column(cells).notes]
    assert ("informative_missingness" in codes) == has_note
