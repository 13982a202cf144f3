from commands import run_command


def test_report_does_not_replace_a_saved_rule(tmp_path):
    table = tmp_path / "table.csv"
    table.write_text("x,y\n1,a\n2,a\n3,a\n6,b\n7,b\n9,b\n")
    rule = tmp_path / "rule.json"
    arguments = ["fit", table, "--target", "y", "--method", "fisher"]
    run_command(*arguments, "--save", rule)
    expected = rule.read_bytes()
    run_command(*arguments, "--report", rule, code=2)
    assert rule.read_bytes() == expected
