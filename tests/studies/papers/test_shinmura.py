import cutline


def test_stand_in_has_cpd_dimensions():
    sample = cutline.cpd_stand_in()
    assert (sample.X.shape, sample.positive.sum()) == ((240, 19), 60)


def test_user_samples_enter_tables_and_cpu_times(iris, monkeypatch):
    petals = iris.take_columns([2, 3])
    monkeypatch.setattr("cutline.studies.papers.shinmura.paper_table", lambda _: petals)
    result = cutline.reproduce_shinmura(
        student=petals, cpd=petals, resamples=2, highs_seconds=0.05, n_jobs=1
    )
    assert {"table3_student", "table4_cpd"} <= set(result.tables)
    times = result.to_dict()["tables"]["cpu_times"]
    assert [row["Solver"] for row in times] == ["Paper", "HiGHS", "cutline"] * 4
    assert all(row["IP above minimum"] == 0 for row in times[2::3])
