"""Results at a prompt and in a notebook."""

import pickle
import subprocess
import sys

import pytest
from datasets import BUNDLED_DATA, read_numeric_csv

import cutline
from cutline.core.display import Reported

X, Y = read_numeric_csv(BUNDLED_DATA / "iris.csv")


def test_solution_renders_as_html():
    assert "Proven optimal" in cutline.solve(X, Y)._repr_html_()


def test_study_renders_with_charts_and_its_content_without():
    study = cutline.validate(X, Y, "fisher", repeats=1, n_jobs=1)
    content_html = study.build_content()._repr_html_()
    assert "<svg" in study._repr_html_()
    assert "<table>" in content_html
    assert "<svg" not in content_html


def test_unpickled_result_prints_in_a_new_process():
    statistics = cutline.discriminant_statistics(X, Y)
    script = "import pickle, sys; print(pickle.load(sys.stdin.buffer))"
    command = [sys.executable, "-c", script]
    process = subprocess.run(command, input=pickle.dumps(statistics), capture_output=True)
    assert process.stdout.decode().splitlines() == str(statistics).splitlines()


def test_result_without_builder_raises_type_error():
    with pytest.raises(TypeError, match="No content builder is registered for Reported"):
        Reported().build_content()
