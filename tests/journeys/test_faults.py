"""Runs that are killed, interrupted, starved of disk or spread over a cluster."""

import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import psutil
import pytest

import radstudy
from radstudy.base import progress
from tests.journeys.studies import COMMAND, command, files_in
from tests.waiting import has_ended, wait_until

posix_only = pytest.mark.skipif(os.name != "posix", reason="needs POSIX signals and limits")


def numbers(folder):
    return {name: content for name, content in files_in(folder).items() if name.endswith((".csv", ".json"))}


def entries(cache):
    return list(cache.glob("features/*/[!.]*"))


def start_run(folder):
    arguments = ["run", folder / "study.toml", "--out", folder / "out", "--jobs", "2"]
    return subprocess.Popen([*COMMAND, *arguments], stderr=subprocess.PIPE, text=True, start_new_session=True)


@posix_only
@pytest.mark.parametrize("how", [pytest.param("kill", marks=pytest.mark.slow), "ctrl-c"])
def test_a_stopped_run_leaves_results_whole_and_no_process_and_resumes(copy, monkeypatch, how):
    cache, before = copy / "cache", files_in(copy / "out")
    monkeypatch.setenv("RADSTUDY_CACHE", str(cache))
    run = start_run(copy)
    wait_until(lambda: len(entries(cache)) > 10)
    children = psutil.Process(run.pid).children(recursive=True)
    if how == "kill":
        run.kill()
    else:
        os.killpg(run.pid, signal.SIGINT)
    errors = run.communicate()[1]
    assert run.returncode != 0 and (how == "kill" or ("Traceback" not in errors and "stopped" in errors))
    wait_until(lambda: all(map(has_ended, children)), seconds=20)
    assert files_in(copy / "out") == before
    if how == "kill":
        extracted = {path: path.stat().st_ino for path in entries(cache)}
        expected = numbers(copy / "out")
        command("run", copy / "study.toml", "--out", copy / "out")
        assert numbers(copy / "out") == expected
        assert {path: path.stat().st_ino for path in extracted} == extracted, "nothing was extracted twice"


def test_a_second_run_into_one_folder_is_refused(copy):
    first = start_run(copy)
    try:
        wait_until((copy / "out/.radstudy/new").exists)
        with pytest.raises(radstudy.InputError, match="Another run"):
            radstudy.run(copy / "study.toml", copy / "out")
    finally:
        first.kill()
        first.communicate()


@pytest.mark.slow
@posix_only
def test_a_disk_that_fills_up_gives_a_message_and_leaves_results_whole(copy):
    import resource

    def no_file_over_20_kb():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    before = files_in(copy / "out")
    failed = command("run", copy / "study.toml", "--out", copy / "out", status=1, preexec_fn=no_file_over_20_kb)
    assert "Earlier results are unchanged" in failed.stderr
    assert files_in(copy / "out") == before


@pytest.mark.slow
@posix_only
def test_a_read_only_install_with_no_writable_cache_works(finished, tmp_path):
    """Permissions do not bind root, so a file stands where each cache folder would be."""
    package = Path(radstudy.__file__).parent
    installed = shutil.copytree(package, tmp_path / "site/radstudy", ignore=shutil.ignore_patterns("__pycache__"))
    for blocked in (tmp_path / "home", *(path.parent / "__pycache__" for path in installed.rglob("__init__.py"))):
        blocked.touch()
    homes = dict.fromkeys(("HOME", "XDG_CACHE_HOME", "RADSTUDY_CACHE"), str(tmp_path / "home"))
    environment = os.environ | homes | {"PYTHONPATH": str(tmp_path / "site")}
    done = command("run", finished / "study.toml", "--out", tmp_path / "out", "--jobs", 1, env=environment)
    assert "Compiling" in done.stderr
    assert numbers(tmp_path / "out") == numbers(finished / "out")


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A real scheduler and two worker processes on loopback."""
    from distributed import Client

    monkeypatch.setenv("RADSTUDY_CACHE", str(tmp_path / "cache"))
    dask, file = [sys.executable, "-m", "dask"], tmp_path / "scheduler.json"
    shared = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0", "--scheduler-file", file]
    worker = [*dask, "worker", "--no-nanny", "--nthreads", "1", *shared]
    calls = ([*dask, "scheduler", "--port", "0", *shared], worker, worker)
    processes = [subprocess.Popen(call, stderr=subprocess.DEVNULL) for call in calls]
    try:
        with Client(scheduler_file=file, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=60)
            address = client.scheduler.address
        yield address, processes[1]
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.mark.slow
def test_a_cluster_gives_the_local_results_although_a_worker_is_killed(finished, cluster, tmp_path):
    address, worker = cluster
    killed = threading.Event()

    def kill_midway(stage, done, total):
        if stage.startswith("Measuring") and done == total // 2:
            worker.kill()
            killed.set()

    with progress.listening(kill_midway):
        radstudy.run(finished / "study.toml", tmp_path / "out", scheduler=address)
    assert killed.is_set()
    assert numbers(tmp_path / "out") == numbers(finished / "out")
