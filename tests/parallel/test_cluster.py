"""Against a real scheduler and two workers on loopback."""

import json
import subprocess
import sys
import threading
import time
from types import SimpleNamespace

import pandas as pd
import pytest

import shaftwise
from shaftwise.parallel.shared import SharedJob

DASK = (sys.executable, "-m", "dask")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    from distributed import Client

    folder = tmp_path_factory.mktemp("cluster")
    card = folder / "scheduler.json"
    local = (
        "--host",
        "127.0.0.1",
        "--no-dashboard",
        "--dashboard-address",
        "127.0.0.1:0",
        "--scheduler-file",
        card,
    )
    commands = [("scheduler", "--port", "0"), *[("worker", "--nthreads", "1", "--no-nanny")] * 2]
    with (folder / "log").open("w") as log:
        processes = [
            subprocess.Popen([*DASK, *command, *local], cwd=folder, stdout=log, stderr=log)
            for command in commands
        ]
    try:
        for _ in range(600):
            if card.exists() and card.read_text().rstrip().endswith("}"):
                break
            time.sleep(0.1)
        address = json.loads(card.read_text())["address"]
        with Client(address) as client:
            client.wait_for_workers(2, timeout=60)
        yield SimpleNamespace(address=address, workers=processes[1:])
    finally:
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture(autouse=True)
def _no_cache(monkeypatch):
    monkeypatch.setenv("SHAFTWISE_CACHE_MB", "0")


def test_every_verb_gives_the_local_results_from_relative_paths(
    cluster, bearings, model_file, quick_recipe, command, monkeypatch
):
    monkeypatch.chdir(bearings.parent)
    there = {"scheduler": cluster.address}
    pd.testing.assert_frame_equal(
        shaftwise.feature_table("manifest.csv", **there).frame, shaftwise.feature_table("manifest.csv").frame
    )

    inputs = (
        "healthy_1_1.parquet",
        "outer_race_1_1.parquet",
        "--model",
        model_file,
        "--bearing",
        6205,
        "--baseline",
        "healthy_1_1.parquet",
        "--json",
    )
    assert (
        command("diagnose", *inputs, "--scheduler", cluster.address).records
        == command("diagnose", *inputs).records
    )

    remote, local = (
        shaftwise.train("manifest.csv", recipe=quick_recipe, repeats=1, **where) for where in (there, {})
    )
    pd.testing.assert_frame_equal(remote.predictions, local.predictions)
    remote, local = (
        shaftwise.compare("manifest.csv", estimators=["lda"], repeats=1, **where) for where in (there, {})
    )
    assert remote.results[0].validation == local.results[0].validation


def test_a_job_that_has_opened_files_can_still_move_to_another_worker(cluster):
    class Job:
        def __call__(self, item):
            self.kept = threading.Lock()
            return item

    from distributed import Client

    with Client(cluster.address) as client:
        first, second = client.nthreads()
        shared = client.submit(SharedJob, Job(), workers=[first], pure=False)
        for number, worker in enumerate((first, second)):
            done = client.submit(lambda job, item: job(item), shared, number, workers=[worker])
            assert done.result(timeout=20) == number


def test_a_worker_that_is_killed_midway_loses_nothing(cluster, bearings):
    def killing(results, total, description):
        for number, result in enumerate(results):
            if number == 3:
                cluster.workers[0].kill()
            yield result

    remote = shaftwise.diagnose([bearings] * 3, scheduler=cluster.address, progress=killing, curves=False)
    assert cluster.workers[0].wait(10) != 0
    assert remote == shaftwise.diagnose([bearings] * 3, curves=False)


def test_when_the_last_worker_dies_the_run_ends_and_keeps_what_was_done(cluster, bearings, monkeypatch):
    def killing(results, total, description):
        for number, result in enumerate(results):
            if number == 2:
                for worker in cluster.workers:
                    worker.kill()
            yield result

    monkeypatch.setattr("shaftwise.parallel.cluster.RESTART_SECONDS", 1)
    monkeypatch.setattr("shaftwise.parallel.cluster.FETCH_SECONDS", 1)
    results = shaftwise.diagnose([bearings] * 5, scheduler=cluster.address, progress=killing, curves=False)
    assert results[:3] == shaftwise.diagnose(bearings, curves=False)[:3]
    lost = [result.error for result in results if isinstance(result, shaftwise.Failure)]
    assert (len(results), "lost its workers" in lost[0]) == (60, True)


def test_an_address_that_is_none_is_one_line(command, bearings):
    run = command("diagnose", bearings, "--scheduler", "nonsense://")
    assert (run.status, run.err.count("\n")) == (2, 1)
