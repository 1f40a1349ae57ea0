import signal
import socket
import subprocess
from random import Random

import pytest

from online_regression import DecayingRegression, GroupedRegression, load
from tests.integration.support import example, printed_lines, run, wait_for

pytestmark = pytest.mark.integration

EVENTS, KILLS = 100_000, 6
START = 1_772_442_000


@pytest.fixture
def port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


@pytest.fixture
def client(start, port, tmp_path):
    import redis

    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", "--dir", tmp_path]
    server = start(command, stdout=subprocess.DEVNULL)

    def is_up():
        try:
            return client.info("server")["process_id"] == server.pid
        except redis.ConnectionError:
            return False

    with redis.Redis("127.0.0.1", port, socket_timeout=60) as client:
        wait_for(is_up, "Redis answers", server)
        yield client


@pytest.fixture
def consumer(client, port):
    url = f"redis://127.0.0.1:{port}?socket_timeout=60"
    return lambda *arguments: example("redis_consumer.py", "--url", url, *arguments)


def made_up_events(count):
    """A hundred a second, each up to half a minute late."""
    random = Random(1)
    for index in range(count):
        host, load = random.randrange(8), random.random()
        latency = 20 + (50 + host + index / 5000) * load + random.gauss(0, 2)
        time = START + index / 100 - random.uniform(0, 30)
        yield {"host": f"host-{host}", "time": time, "load": load, "latency": latency}


def entry_id(index):
    return f"{START * 1000 + index * 10}-0"


def publish(client, events, first=0):
    with client.pipeline(transaction=False) as pipeline:
        for index, event in enumerate(events, first):
            pipeline.xadd("requests", event, id=entry_id(index))
        pipeline.execute()


def model_of(events):
    hosts = GroupedRegression(DecayingRegression(half_life=300, clock="time"))
    for event in events:
        hosts.update(event["host"], event["load"], event["latency"], at=event["time"])
    return hosts


def events_saved(checkpoint):
    if not checkpoint.exists():
        return 0
    return (int(load(checkpoint)[1].partition("-")[0]) - START * 1000) // 10 + 1


def test_kills_in_mid_stream_leave_the_model_of_an_uninterrupted_run(client, consumer, start, tmp_path):
    events, checkpoint = list(made_up_events(EVENTS)), tmp_path / "killed.json"
    share = EVENTS // (KILLS + 1)
    saved, backlogs = 0, []
    for kill in range(KILLS):
        # Later events are held back, so that even a late kill cannot come after the end.
        published = (kill + 1) * share
        publish(client, events[published - share : published], published - share)
        process = start(consumer(checkpoint, "--batch", 101 + 50 * kill))
        goal = max(saved + 1, published - share + 1000)
        wait_for(lambda goal=goal: events_saved(checkpoint) >= goal, "the consumer is under way", process)
        process.kill()

        assert process.wait() == -signal.SIGKILL
        saved = events_saved(checkpoint)
        assert load(checkpoint)[0] == model_of(events[:saved])
        backlogs.append(published - saved)
    assert sum(backlog > 0 for backlog in backlogs) >= 3, "the consumer was idle at most kills"

    publish(client, events[KILLS * share :], KILLS * share)
    done = run(consumer(checkpoint, "--drain"))
    run(consumer(tmp_path / "uninterrupted.json", "--drain"))

    expected = model_of(events)
    assert expected.total().n == EVENTS
    assert load(checkpoint) == load(tmp_path / "uninterrupted.json") == (expected, entry_id(EVENTS - 1))
    assert done.stdout.splitlines() == printed_lines(expected)


def test_malformed_events_are_reported_once_and_passed(client, consumer, tmp_path):
    good, checkpoint = list(made_up_events(40)), tmp_path / "hosts.json"
    faults = [
        {"load": "high"},
        {"load": ""},
        {"load": "nan", "host": "new"},
        {"latency": "inf"},
        {"latency": 1e300, "host": "new"},
        {"time": "nan"},
        {"time": "-inf"},
        {"time": START * 1000},
        {"host": b"\xff"},
    ]
    bad = [{"note": "no fields"}, *(good[0] | fault for fault in faults)]
    publish(client, good[:20] + bad + good[20:] + bad)

    first, second = (run(consumer(checkpoint, "--drain", "--batch", 5)) for _ in range(2))

    assert load(checkpoint) == (model_of(good), entry_id(59))
    reported = [line.partition(":")[0] for line in first.stderr.splitlines()]
    assert reported == [f"skipped {entry_id(index)}" for index in (*range(20, 30), *range(50, 60))]
    assert second.stderr == ""


def test_a_waiting_consumer_takes_new_events(client, consumer, start, tmp_path):
    events, checkpoint = list(made_up_events(10)), tmp_path / "hosts.json"
    process = start(consumer(checkpoint))

    def reads():
        return client.info("commandstats").get("cmdstat_xread", {}).get("calls", 0)

    wait_for(lambda: reads() >= 2, "a read has come back empty", process)
    publish(client, events)
    wait_for(lambda: events_saved(checkpoint) == len(events), "the events are saved", process)

    assert load(checkpoint)[0] == model_of(events)


def test_a_damaged_checkpoint_stops_the_consumer_and_is_kept(client, consumer, start, tmp_path):
    checkpoint = tmp_path / "hosts.json"
    checkpoint.write_text('{"cut short')
    publish(client, made_up_events(10))

    process = start(consumer(checkpoint, "--drain"), stderr=subprocess.PIPE, text=True)

    assert "StateError" in process.communicate()[1]
    assert process.returncode == 1
    assert checkpoint.read_text() == '{"cut short'
