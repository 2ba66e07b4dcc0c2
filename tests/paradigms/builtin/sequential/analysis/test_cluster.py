import json
import os
import socket
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import nibabel
import numpy as np
import pytest
from distributed import LocalCluster

from labfiles.errors import Refused
from paradigms.analysis import workers
from paradigms.analysis.imaging.searchlight import scored_blocks
from paradigms.analysis.workers import Workers, open_workers
from testbed import planted_study as study

# No dashboard, and the status pages that Dask always serves stay on loopback too.
LOOPBACK = {
    "host": "127.0.0.1",
    "dashboard_address": None,
    "worker_dashboard_address": None,
    "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    "threads_per_worker": 1,
    "silence_logs": 50,
}


@pytest.fixture(scope="module")
def address():
    """Of a cluster with one worker process, which is restarted if it dies."""
    with LocalCluster(n_workers=1, **LOOPBACK) as cluster:
        yield cluster.scheduler_address


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    root = tmp_path_factory.mktemp("pair")
    for subject in "12":
        visit = study.walk_visit(subject, trials_per_run=16, iti_min_s=3, iti_max_s=5)
        study.write_visit(root, subject, visit)
        rng = np.random.default_rng(int(subject))
        study.write_bold(root, subject, study.bold_runs(visit.events, study.Brain(0.1, 0.1), rng))
    return root, study.write_masks(root)["value"]


def test_a_worker_that_dies_costs_only_its_block(address, tmp_path):
    def score(sphere):  # local, so that it is sent along and need not be importable
        with Path(tmp_path, "scored").open("a") as log:
            print(int(sphere[0, 0]), file=log)
        if sphere[0, 0] == 5 and not Path(tmp_path, "died").exists():
            while not Path(tmp_path, "received-1").exists():
                time.sleep(0.01)
            Path(tmp_path, "died").touch()
            os._exit(1)
        return sphere[0]

    voxels, patterns = np.ones((6, 1, 1), bool), np.arange(6.0)[None]
    blocks = []
    with open_workers(cluster=address) as on_cluster:
        for _, scores in scored_blocks(patterns, voxels, voxels, 0, score, on_cluster, side=2):
            Path(tmp_path, f"received-{len(blocks)}").touch()
            blocks.append(scores)
    assert np.vstack(blocks).T.tolist() == patterns.tolist()
    counts = np.bincount(np.loadtxt(tmp_path / "scored", int))
    assert counts.tolist() == [1, 1, 1, 1, 2, 2]


def test_a_cluster_gives_the_same_results(pavctl, pair, address, tmp_path, monkeypatch):
    root, mask = pair
    monkeypatch.chdir(root)  # which the workers' own folder is not

    def run(name, *options):
        arguments = "--mask", mask, "--derivatives", "derivatives", "--out", tmp_path / name
        return json.loads(pavctl("analyze", "decode", ".", *arguments, *options, "--json").out)

    assert run("a", "--cluster", address)["subjects"] == run("b")["subjects"]
    here, there = run("c", "--searchlight"), run("d", "--searchlight", "--cluster", address)
    for one, other in zip(here["subjects"], there["subjects"], strict=True):
        np.testing.assert_equal(*(nibabel.load(p["value"]).get_fdata() for p in (one, other)))


def test_a_worker_with_another_version_is_refused(address, monkeypatch):
    def elsewhere(_):
        return "0.0.1" if os.getpid() != own else "0.0.2"

    own = os.getpid()
    monkeypatch.setattr(workers, "version", elsewhere)
    with pytest.raises(Refused, match=r"has pavctl 0\.0\.1"), open_workers(cluster=address):
        pass


def test_a_scheduler_that_goes_away_is_named():
    with (
        LocalCluster(n_workers=0, **LOOPBACK) as cluster,
        pytest.raises(Refused, match="went away"),
        open_workers(cluster=cluster.scheduler_address) as waiting,
    ):

        def tasks():
            yield partial(int, 1)
            cluster.close()

        list(waiting.results(tasks()))


def test_a_process_that_dies_is_named():
    with pytest.raises(Refused, match="fewer --jobs"), open_workers(2) as pool:
        list(pool.results([partial(os._exit, 1)]))


def test_a_wrong_address_is_refused(pavctl, pair, monkeypatch):
    monkeypatch.setattr(workers, "CONNECT_S", 0.2)
    command = "analyze", "decode", pair[0], "--mask", pair[1], "--cluster"
    for text in ("", "127.0.0.1", "127.0.0.1:99999", "http://127.0.0.1:1/status"):
        result = pavctl(*command, text)
        assert result.code == 2
        assert "tcp://HOST:PORT" in result.err
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        result = pavctl(*command, f"127.0.0.1:{closed.getsockname()[1]}")
    assert result.code == 1
    assert "No Dask scheduler" in result.err


def test_only_a_few_tasks_exist_at_a_time():
    made = []
    tasks = (made.append(number) or partial(int, number) for number in range(50))
    with ThreadPoolExecutor(2) as pool:
        for number, result in enumerate(Workers(pool, lambda: 2).results(tasks)):
            assert result == number
            assert len(made) <= number + 8
