import os
import signal
from random import Random

import pytest

from online_regression import InputError, fit_files, load
from tests.integration.support import EXAMPLES, example, printed_lines, run

pytestmark = pytest.mark.integration

FILES, ROWS = 2000, 25


@pytest.fixture(scope="module")
def chunks(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("chunks"), Random(1)
    for file in range(FILES):
        lines = ["time,host,used"]
        for row in range(file * ROWS, (file + 1) * ROWS):
            nanoseconds = 1_772_442_000 * 10**9 + row * 1_000_003
            lines.append(f"{nanoseconds},host-{random.randrange(5)},{row / 100 + random.gauss(0, 3)}")
        (folder / f"{file:04}.csv").write_text("\n".join(lines) + "\n")
    return folder


@pytest.fixture(scope="module")
def cluster():
    from distributed import LocalCluster

    with LocalCluster(n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
        yield cluster


@pytest.fixture
def client(cluster):
    from distributed import Client

    with Client(cluster) as client:
        client.wait_for_workers(2)
        yield client


@pytest.fixture
def witness(cluster, client):
    """Records which worker finished each task, and kills one once `kill_after` tasks are done."""
    from distributed import SchedulerPlugin

    class Witness(SchedulerPlugin):
        name = "witness"

        def __init__(self):
            self.finished = {}
            self.kill_after = self.victim = self.lost_task = self.finished_at_death = None

        def transition(self, key, start, finish, *args, **details):
            if (start, finish) == ("processing", "memory"):
                self.finished[key] = details["worker"]
            elif finish == "processing" and self.kill_after and len(self.finished) >= self.kill_after:
                # The task is assigned but not yet sent, so it is sure to be lost with the worker.
                worker = cluster.scheduler.tasks[key].processing_on
                self.kill_after, self.victim, self.lost_task = None, worker.address, key
                os.kill(worker.pid, signal.SIGKILL)

        def remove_worker(self, scheduler, worker, **details):
            if worker == self.victim:
                self.finished_at_death = len(self.finished)

    witness = Witness()
    cluster.scheduler.add_plugin(witness)
    yield witness
    cluster.scheduler.remove_plugin(witness.name)


def test_worker_processes_give_the_local_result(chunks, client, witness):
    result = fit_files(chunks, x="time", y="used", executor=client.get_executor())

    assert result.model == fit_files(chunks, x="time", y="used", jobs=1).model
    assert result.rows_read == result.model.n == FILES * ROWS
    assert len(witness.finished) == FILES
    assert len(set(witness.finished.values())) == 2
    assert os.getpid() not in client.run(os.getpid).values()


def test_a_worker_killed_half_way_changes_nothing(chunks, cluster, witness, tmp_path):
    witness.kill_after = FILES // 2
    state = tmp_path / "state.json"
    options = "-x", "time", "-y", "used", "--by", "host", "--scheduler", cluster.scheduler_address, "--save", state
    done = run(example("dask_files.py", chunks, *options))

    assert FILES // 2 <= witness.finished_at_death < len(witness.finished) == FILES
    assert witness.finished[witness.lost_task] != witness.victim
    local = fit_files(chunks, x="time", y="used", by="host", jobs=1).model
    assert local.total().n == FILES * ROWS
    assert load(state)[0] == local
    assert done.stdout.splitlines() == printed_lines(local)


def test_one_large_file_is_shared_between_workers(client, witness, tmp_path):
    from docs.examples.dask_files import fit_on_cluster

    path, random = tmp_path / "large.csv", Random(2)
    block = "".join(f"{random.random()},{random.random()},{'.' * 200}\n" for _ in range(10_000))
    path.write_text("x,y,note\n" + block * 30)

    assert fit_on_cluster(client, path, "x", "y").model == fit_files(path, x="x", y="y", jobs=1).model
    assert len(witness.finished) > 1


def test_a_bad_cell_on_a_worker_is_reported_with_its_place(client, witness, tmp_path):
    from docs.examples.dask_files import fit_on_cluster

    (tmp_path / "a.csv").write_text("x,y\n1,2\n2,3\n")
    (tmp_path / "b.csv").write_text("x,y\n3,4\n4,oops\n")

    with pytest.raises(InputError, match=r"b\.csv.*3.*oops"):
        fit_on_cluster(client, tmp_path, "x", "y")
    assert witness.finished


def test_the_program_starts_its_own_workers_without_a_scheduler():
    path = EXAMPLES / "latency.csv"
    done = run(example("dask_files.py", path, "-x", "load", "-y", "latency"))

    assert done.stdout.splitlines() == printed_lines({"all": fit_files(path, x="load", y="latency").model})
