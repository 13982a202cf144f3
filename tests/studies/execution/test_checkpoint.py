import errno
import os
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pytest

import cutline
from cutline.studies.execution.checkpoint import StudyCheckpoint
from cutline.studies.learners import Learner


@pytest.fixture
def run_study(iris):
    return partial(cutline.validate, iris, method="fisher", n_jobs=1)


@pytest.mark.parametrize(("truncated_bytes", "expected_fit_count"), [(0, 30), (7, 31)])
def test_interrupted_study_resumes(
    run_study, tmp_path, monkeypatch, truncated_bytes, expected_fit_count
):
    def interrupt_study(completed, total):
        if completed == 20:
            raise KeyboardInterrupt

    expected = run_study().to_dict()
    with pytest.raises(KeyboardInterrupt):
        run_study(checkpoint=tmp_path, progress=interrupt_study)
    [path] = tmp_path.iterdir()
    os.truncate(path, path.stat().st_size - truncated_bytes)  # as after a kill during a write

    calls = []
    fit_and_evaluate = Learner.fit_and_evaluate

    def record_call(*arguments):
        calls.append(arguments)
        return fit_and_evaluate(*arguments)

    monkeypatch.setattr(Learner, "fit_and_evaluate", record_call)
    assert run_study(checkpoint=tmp_path).to_dict() == expected
    assert len(calls) == expected_fit_count


def test_checkpoint_of_other_data_is_ignored(iris, tmp_path):
    sepals = iris.take_columns([0, 1])
    cutline.validate(iris, method="fisher", checkpoint=tmp_path)
    actual = cutline.validate(sepals, method="fisher", checkpoint=tmp_path)
    assert actual.error == cutline.validate(sepals, method="fisher").error


def test_any_damaged_byte_discards_its_record_and_the_rest(tmp_path):
    checkpoint = StudyCheckpoint(tmp_path, "key")
    for index in range(3):
        checkpoint.append_result({"value": np.array(index)})
    content = checkpoint.path.read_bytes()
    record_size = len(content) // 3
    for offset in range(len(content)):
        damaged = bytearray(content)
        damaged[offset] ^= 0x41
        checkpoint.path.write_bytes(damaged)
        values = [result["value"] for result in StudyCheckpoint(tmp_path, "key").load_results()]
        assert values == list(range(offset // record_size))


def test_failed_write_keeps_result(run_study, tmp_path, monkeypatch, caplog):
    open_path = Path.open

    def fail_append(path, mode="r", *arguments, **options):
        if mode == "ab":
            raise OSError(errno.ENOSPC, "No space left on device")
        return open_path(path, mode, *arguments, **options)

    monkeypatch.setattr(Path, "open", fail_append)
    assert run_study(checkpoint=tmp_path).to_dict() == run_study().to_dict()
    [message] = caplog.messages
    assert "No space left on device" in message


def test_removed_directory_keeps_result_of_later_stages(iris, tmp_path, caplog):
    directory = tmp_path / "checkpoint"
    run_subsets = partial(cutline.subsets, iris, method="fisher", resamples=3, n_jobs=1)
    actual = run_subsets(
        checkpoint=directory, progress=lambda *_: shutil.rmtree(directory, ignore_errors=True)
    )
    assert actual.to_dict() == run_subsets().to_dict()
    assert len(caplog.messages) == 1


def test_unusable_directory_raises_before_any_work(run_study, tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(cutline.InputError, match="checkpoint directory"):
        run_study(checkpoint=tmp_path / "file" / "checkpoint")
