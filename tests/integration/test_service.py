import json
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from itertools import count

import pytest

from online_regression import DecayingRegression, load
from tests.integration.support import PATIENCE, example, wait_for

pytestmark = pytest.mark.integration

HOUR, DAY = 3600, 86_400
START = int(time.time()) - 30 * DAY
CLIENTS = 8


class Service:
    def __init__(self, start, state):
        command = example("disk_service.py", state, "--port", 0)
        self.process = start(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
        address, _, port = self.process.stdout.readline().rpartition(":")
        assert address == "listening on http://127.0.0.1"
        self.port = int(port)

    def request(self, method, path, body=None, **headers):
        with closing(HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)) as connection:
            connection.request(method, path, body, headers)
            response = connection.getresponse()
            body = response.read()
        if not body:
            raise HTTPException("the answer was cut short")
        assert response.headers["Content-Type"] == "application/json"
        return response.status, json.loads(body, parse_constant=lambda word: pytest.fail(f"{word} is not JSON"))

    def post(self, disk, at, used):
        status, answer = self.request("POST", f"/disks/{disk}", json.dumps({"time": at, "used": used}))
        assert status == 200, answer
        return answer

    def get(self, disk):
        status, answer = self.request("GET", f"/disks/{disk}")
        assert status == 200, answer
        return answer

    def kill(self):
        self.process.kill()
        assert self.process.wait() == -signal.SIGKILL


@pytest.fixture
def state(tmp_path):
    (tmp_path / "state").mkdir()
    return tmp_path / "state" / "disks.json"


@pytest.fixture
def service(start, state):
    return Service(start, state)


def filling(count):
    """Hourly measurements of a disk that is full 50 days after the start. The errors cancel, so no luck enters."""
    return [(START + hour * HOUR, 0.5 + 0.01 * hour / 24 + 0.002 * (-1) ** hour) for hour in range(count)]


def test_the_interval_holds_the_day_on_which_the_disk_is_full(service):
    for at, used in filling(100):
        service.post("data", at, used)
    answer = service.get("data")

    assert answer["n"] == 100
    assert answer["growth_per_day"] == pytest.approx(0.01, rel=0.05)
    assert answer["earliest"] < answer["full_at"] < answer["latest"]
    assert START + 45 * DAY < answer["earliest"] < START + 50 * DAY < answer["latest"] < START + 55 * DAY


@pytest.mark.parametrize(
    ("history", "unknown"),
    [
        pytest.param([0.5], {"growth_per_day", "full_at", "earliest", "latest"}, id="one point"),
        pytest.param([0.5, 0.6], {"earliest", "latest"}, id="two points"),
        pytest.param([0.5, 0.5, 0.5], {"full_at", "earliest", "latest"}, id="flat"),
        pytest.param([0.7, 0.6, 0.5], {"full_at", "earliest", "latest"}, id="emptying"),
        pytest.param([0.5, 0.9, 0.2, 0.8], {"earliest", "latest"}, id="growth in doubt"),
    ],
)
def test_what_is_unknown_is_null(service, history, unknown):
    for hour, used in enumerate(history):
        service.post("data", START + hour * HOUR, used)

    assert {name for name, value in service.get("data").items() if value is None} == unknown


def test_concurrent_clients_lose_nothing(service, start, state):
    measurements = filling(400)

    def post_and_read(measurement):
        n = service.post("data", *measurement)["n"]
        assert service.get("data")["n"] >= n
        return n

    with ThreadPoolExecutor(CLIENTS) as pool:
        counts = list(pool.map(post_and_read, measurements))

    assert sorted(counts) == list(range(1, 401))
    expected = DecayingRegression(half_life=7 * DAY, clock="time")
    for at, used in measurements:
        expected.update(at, used, at=at)
    answer = service.get("data")
    times = [answer[name] - START for name in ("earliest", "latest")]
    assert times == pytest.approx([end - START for end in expected.solve_x_interval(1)], rel=1e-9)
    service.kill()
    assert Service(start, state).get("data") == answer


def test_every_acknowledged_measurement_survives_a_kill(service, start, state):
    acknowledged = dict.fromkeys((f"disk-{client}" for client in range(CLIENTS)), 0)

    def post_until_killed(service, disk):
        with suppress(OSError, HTTPException):
            for minute in count(acknowledged[disk]):
                service.post(disk, START + 60 * minute, minute % 100 / 100)
                acknowledged[disk] += 1

    for _ in range(4):
        goal = max(acknowledged.values()) + 10
        with ThreadPoolExecutor(CLIENTS) as pool:
            clients = [pool.submit(post_until_killed, service, disk) for disk in acknowledged]
            try:
                wait_for(lambda goal=goal: min(acknowledged.values()) >= goal, "every client is under way")
                assert not any(client.done() for client in clients)
            finally:
                service.kill()
        for client in clients:
            client.result()

        service = Service(start, state)
        for disk, n in acknowledged.items():
            acknowledged[disk] = service.get(disk)["n"]
            assert acknowledged[disk] in (n, n + 1)  # one more may have been saved and not yet answered


def test_bad_input_gets_a_400_and_changes_nothing(service, state):
    before, saved = service.post("data", START, 0.5), state.read_bytes()
    bodies = [b"", b"{", b"\xff", b"null", b"[1, 2]", b"[" * 1020, b"{}", b'{"used": 0.5}']
    faults = [{"used": used} for used in ("0.5", None, True, [0.5], -0.1, 62, float("nan"), float("inf"), 10**400)]
    faults += [{"time": at} for at in ("today", None, 0, START * 1000, float("nan"), 10**400)]
    bodies += [json.dumps({"time": START, "used": 0.5} | fault) for fault in (*faults, {"extra": 1})]

    for body in bodies:
        for disk in ("data", "new"):
            status, answer = service.request("POST", f"/disks/{disk}", body)
            assert (status, list(answer)) == (400, ["error"]), body
    for length in ("-1", "ten", "", "9" * 5000):
        assert service.request("POST", "/disks/data", **{"Content-Length": length})[0] == 400

    assert service.get("data") == before
    assert service.request("GET", "/disks/new")[0] == 404
    assert state.read_bytes() == saved


def test_a_body_over_the_limit_is_refused_without_being_read(service):
    body = json.dumps({"time": START, "used": 0.5})

    assert service.request("POST", "/disks/data", body.ljust(1024))[0] == 200
    assert service.request("POST", "/disks/data", **{"Content-Length": "1025"})[0] == 413


def test_other_paths_and_methods_get_errors_in_json(service):
    assert service.request("GET", "/")[0] == 404
    assert service.request("POST", "/disks/" + "x" * 65, json.dumps({"time": START, "used": 0.5}))[0] == 404
    assert service.request("DELETE", "/disks/data")[0] == 501


def test_a_measurement_that_cannot_be_saved_does_not_count(service, state, tmp_path):
    service.post("data", START, 0.5)
    moved = state.parent.rename(tmp_path / "moved")

    assert service.request("POST", "/disks/data", json.dumps({"time": START + HOUR, "used": 0.6}))[0] == 503
    assert service.get("data")["n"] == 1

    moved.rename(state.parent)
    assert service.post("data", START + HOUR, 0.6)["n"] == load(state)[0]["data"].n == 2
