import subprocess
import sys
from functools import partial

import psutil
import pytest

from radstudy.base import progress
from radstudy.base.errors import InputError
from radstudy.base.workers import Workers
from tests.base import tasks
from tests.waiting import has_ended, wait_until


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_come_in_order_with_progress_and_one_library_thread(jobs):
    heard = []
    with Workers(jobs) as workers, progress.listening(lambda *event: heard.append(event)):
        assert workers.map(tasks.square, range(20), "Squaring") == [n * n for n in range(20)]
        assert heard == [("Squaring", done, 20) for done in range(21)]
        tasks.library_threads(None)
        assert workers.map(tasks.library_threads, range(2), "Counting") == [{1}, {1}]


def test_a_worker_that_dies_names_its_patient():
    with Workers(2) as workers, pytest.raises(InputError, match="died twice on patient P3"):
        workers.map(tasks.die_on_three, range(12), "Extracting", lambda n: f"patient P{n}")


def test_one_death_loses_no_result(tmp_path):
    with Workers(2) as workers:
        assert workers.map(partial(tasks.die_once_on_three, tmp_path / "died"), range(12), "") == list(range(12))
    assert (tmp_path / "died").exists()


def test_a_bug_in_a_task_is_raised():
    with Workers(2) as workers, pytest.raises(TypeError):
        workers.map(tasks.square, [1, None], "")


def test_no_process_outlives_a_killed_parent(tmp_path, pytestconfig):
    script = (
        "import sys; from radstudy.base.workers import Workers; from tests.base.tasks import linger;"
        "Workers(2).map(linger, [sys.argv[1]] * 2, '')"
    )
    parent = subprocess.Popen([sys.executable, "-c", script, tmp_path], cwd=pytestconfig.rootpath)
    wait_until(lambda: len(list(tmp_path.iterdir())) == 2)
    children = psutil.Process(parent.pid).children(recursive=True)
    parent.kill()
    parent.wait()
    assert len(children) >= 2
    wait_until(lambda: all(map(has_ended, children)), seconds=20)
