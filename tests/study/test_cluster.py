"""A real Dask scheduler and two worker processes, on loopback."""

import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from barkup.study.budget import Budget
from barkup.study.protocol import load_study
from barkup.study.results import read_results
from barkup.study.running.runner import Options, run_study
from tests.loopback import Loopback
from tests.study.kit import MODEL, sent_once_each, solver, wait_until, write_agent_study

distributed = pytest.importorskip("distributed")


class Cluster:
    def __init__(self, scheduler, scratch):
        self.address = scheduler.scheduler_address
        self._scheduler = scheduler.scheduler
        self._scratch = scratch
        self.workers = []

    def ensure_two_workers(self):
        self.workers = [worker for worker in self.workers if worker.poll() is None]
        command = [sys.executable, "-m", "distributed.cli.dask_worker", self.address]
        command += ["--host", "127.0.0.1", "--nthreads", "1", "--no-nanny", "--no-dashboard"]
        command += ["--local-directory", str(self._scratch)]
        while len(self.workers) < 2:
            self.workers.append(subprocess.Popen(command, stderr=subprocess.DEVNULL))
        wait_until(lambda: len(self._scheduler.workers) == 2)

    def kill_one(self):
        self.workers[0].kill()
        self.workers[0].wait()
        wait_until(lambda: len(self._scheduler.workers) == 1)


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "scheduler_port": 0}
    with distributed.LocalCluster(n_workers=0, **options) as local:
        cluster = Cluster(local, tmp_path_factory.mktemp("dask"))
        yield cluster
        for worker in cluster.workers:
            worker.kill()
            worker.wait()


@pytest.fixture
def cluster(scheduler):
    scheduler.ensure_two_workers()
    return scheduler


def test_no_call_is_sent_twice_when_a_worker_dies_and_the_budget_holds(cluster, small, out):
    solve = solver(small)
    both_busy = threading.Barrier(2, action=cluster.kill_one, timeout=60)

    def lose_a_worker(request):
        both_busy.wait()
        return solve(request)

    def run(**options):
        options = Options([MODEL], base_url=server.url, scheduler=cluster.address, **options)
        return run_study(load_study(small), out, options)

    with Loopback(lose_a_worker, lose_a_worker, solve) as server:
        assert run(limit=4).statuses == {"scored": 4, "missing": 4}
        assert "budget is spent" in str(run(budget=Budget(tokens=6 * 15)).stop_cause)
        assert len(server.requests) == 6
        run()
    assert sent_once_each(server)
    assert [cell.outcome for cell in read_results(out).cells] == ["recovered"] * 8


def test_an_agent_whose_worker_dies_is_abandoned_and_never_started_again(cluster, tmp_path, out):
    log, go = tmp_path / "starts", tmp_path / "go"
    log.touch()
    script = f'echo "$1" >> {log}; until test -e {go}; do sleep 0.05; done; touch done'
    study = load_study(write_agent_study(tmp_path / "s", script, tasks=4), sandbox=False)
    options = Options(["agent:script"], scheduler=cluster.address)
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_study, study, out, options)
        try:
            wait_until(lambda: len(log.read_text().split()) == 2)
            cluster.kill_one()
        finally:
            go.touch()
        assert running.result(60).statuses == {"scored": 3, "abandoned": 1}
    assert run_study(study, out, options).ran == 0
    assert sorted(log.read_text().split()) == ["t0", "t1", "t2", "t3"]
    assert any("sandbox" in note for note in read_results(out).run.notes)
