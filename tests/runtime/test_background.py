import time
from functools import partial

from cutline.runtime.background import BackgroundJob


def test_job_runs_in_child_process(tmp_path):
    path = tmp_path / "result.txt"
    job = BackgroundJob(partial(path.write_text, "done"))
    job.wait()
    job.close()
    assert path.read_text() == "done"


def test_close_ends_running_child():
    job = BackgroundJob(partial(time.sleep, 600))
    job.close()
    assert job._process.returncode not in (None, 0)


def test_child_exits_when_parent_pipe_closes():
    job = BackgroundJob(partial(time.sleep, 600))
    job._pipe.close()
    assert job._process.wait(timeout=60) == 1
