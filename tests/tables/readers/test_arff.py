HEADER = "@relation r\n@attribute x real\n@attribute y {a,'b c'}\n@data\n"


def test_instance_weights_are_applied(read_table):
    dataset = read_table(HEADER + "1,a,{3}\n2,'b c'\n4 a {0.5} % comment\n")
    assert (dataset.features, dataset.y.tolist()) == (("x",), ["a", "b c", "a"])
    assert dataset.sample.weight.tolist() == [3, 1, 0.5]
