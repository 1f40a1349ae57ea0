"""An HTTP service that takes measurements of disks, and says when each will be full.

    python disk_service.py disks.json --port 8000
    curl http://127.0.0.1:8000/disks/data -d "{\\"time\\": $(date +%s), \\"used\\": 0.62}"
    curl http://127.0.0.1:8000/disks/data

Times are seconds since 1970, and `used` is a share of the disk, from 0 to 1.
"""

import argparse
import json
import math
import re
import threading
import time
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from online_regression import DecayingRegression, GroupedRegression, load, save

DAY = 86_400
HALF_LIFE = 7 * DAY
OLDEST, MOST_CLOCK_SKEW = 365 * DAY, 60
MOST_BODY_BYTES = 1024
LEVEL = 0.95


class Store:
    """A model for each disk. What readers see in `disks` is always in the file too."""

    def __init__(self, path):
        self.path, self.writing = path, threading.Lock()
        try:
            self.disks, _ = load(path)
        except FileNotFoundError:
            self.disks = GroupedRegression(DecayingRegression(half_life=HALF_LIFE, clock="time"))

    def record(self, name, at, used):
        with self.writing:
            disks = self.disks.copy()  # so that a failed save counts nothing, and the client can send it again
            disks.update(name, at, used, at=at)
            save(disks, self.path)
            self.disks = disks
        return disks[name]


def parse_measurement(body):
    fields = json.loads(body)
    if not isinstance(fields, dict) or fields.keys() != {"time", "used"}:
        raise ValueError('send an object with "time" and "used"')
    now = time.time()
    # A model's clock never goes back, so one time in the far future would make all others too late to count.
    if type(fields["time"]) not in (int, float) or not now - OLDEST <= fields["time"] <= now + MOST_CLOCK_SKEW:
        raise ValueError('"time" must be within the last year, in seconds since 1970')
    if type(fields["used"]) not in (int, float) or not 0 <= fields["used"] <= 1:
        raise ValueError('"used" must be a number from 0 to 1')
    return fields["time"], fields["used"]


def forecast(model):
    fit = model.snapshot()
    times = (fit.solve_x(1), *fit.solve_x_interval(1, LEVEL)) if fit.slope > 0 else (math.nan,) * 3
    answer = dict(zip(("full_at", "earliest", "latest"), times, strict=True), n=fit.n, growth_per_day=fit.slope * DAY)
    return {name: value if math.isfinite(value) else None for name, value in answer.items()}  # JSON has no NaN


class Handler(BaseHTTPRequestHandler):
    timeout = 30  # or a silent client would hold its thread for ever

    def do_GET(self):
        model = self.server.store.disks.get(self.disk_name())
        if model is None:
            return self.send_error(404, "no such disk")
        self.send_json(200, forecast(model))

    def do_POST(self):
        length = self.headers.get("Content-Length", "")
        if not re.fullmatch("[0-9]{1,18}", length):
            return self.send_error(400, "Content-Length must be a number")
        if int(length) > MOST_BODY_BYTES:
            return self.send_error(413, f"the body must be at most {MOST_BODY_BYTES} bytes")
        body, name = self.rfile.read(int(length)), self.disk_name()
        if name is None:
            return self.send_error(404, "post to /disks/NAME")
        try:
            model = self.server.store.record(name, *parse_measurement(body))
        except (ValueError, RecursionError) as error:
            return self.send_error(400, str(error))
        except OSError as error:
            self.log_error("%s", error)
            return self.send_error(503, "the measurement could not be saved")
        self.send_json(200, forecast(model))

    def disk_name(self):
        match = re.fullmatch(r"/disks/([\w.-]{1,64})", self.path, re.ASCII)
        return match and match[1]

    def send_error(self, code, message=None, explain=None):
        self.send_json(code, {"error": message or self.responses[code][0]})

    def send_json(self, code, answer):
        body = json.dumps(answer, allow_nan=False).encode() + b"\n"
        self.send_response(code)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


class Server(ThreadingHTTPServer):
    request_queue_size = 128  # the default of 5 turns away a burst of clients

    def __init__(self, address, store):
        super().__init__(address, Handler)
        self.store = store


def main():
    parser = argparse.ArgumentParser(description="Serve forecasts of when disks will be full.")
    parser.add_argument("state", help="the file that holds the models")
    parser.add_argument("--host", default="127.0.0.1")
    parser.add_argument("--port", type=int, default=8000, help="0 picks a free one")
    args = parser.parse_args()

    with Server((args.host, args.port), Store(args.state)) as server:
        print("listening on http://{}:{}".format(*server.server_address), flush=True)
        server.serve_forever()


if __name__ == "__main__":
    main()
