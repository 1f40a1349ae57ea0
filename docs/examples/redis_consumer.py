"""Follow a Redis stream, and keep a decaying line of latency against load for each host.

    pip install redis
    redis-cli XADD requests '*' host alpha time 1772442000 load 0.38 latency 53.0
    python redis_consumer.py hosts.json

The models and the stream position are saved in one file, so each event counts once however the program is stopped.
"""

import argparse
import sys

import redis

from online_regression import DecayingRegression, GroupedRegression, load, save

HALF_LIFE = 300  # seconds
MOST_CLOCK_SKEW = 60


def resume(checkpoint):
    try:
        return load(checkpoint)
    except FileNotFoundError:
        return GroupedRegression(DecayingRegression(half_life=HALF_LIFE, clock="time")), "0-0"


def learn(hosts, entry_id, event):
    at = float(event[b"time"])
    # A model's clock never goes back, so one event from the far future would make all others too late to count.
    # An ID starts with the time of arrival, which is the same on a replay.
    if at > int(entry_id.partition("-")[0]) / 1000 + MOST_CLOCK_SKEW:
        raise ValueError("the time is in the future")
    hosts.update(event[b"host"].decode(), float(event[b"load"]), float(event[b"latency"]), at=at)


def consume(client, stream, checkpoint, batch, drain):
    hosts, position = resume(checkpoint)
    while True:
        reply = client.xread({stream: position}, count=batch, block=None if drain else 1000)
        if drain and not reply:
            return hosts
        for _, entries in reply:
            for entry_id, event in entries:
                position = entry_id.decode()
                try:
                    learn(hosts, position, event)
                except (KeyError, ValueError) as error:  # a refused event leaves the models as they were
                    print(f"skipped {position}: {error!r}", file=sys.stderr)
            save(hosts, checkpoint, position=position)


def main():
    parser = argparse.ArgumentParser(description="Keep a decaying line for each host in a Redis stream.")
    parser.add_argument("checkpoint", help="the file that holds the models and the position")
    parser.add_argument("--url", default="redis://127.0.0.1:6379")
    parser.add_argument("--stream", default="requests")
    parser.add_argument("--batch", type=int, default=1000, help="the most events between two saves")
    parser.add_argument("--drain", action="store_true", help="stop at the end of the stream, and print the lines")
    args = parser.parse_args()

    with redis.Redis.from_url(args.url) as client:
        hosts = consume(client, args.stream, args.checkpoint, args.batch, args.drain)
    for host, line in sorted(hosts.items()):
        print(f"{host}: n={line.n} slope={line.slope:.6g} intercept={line.intercept:.6g}")


if __name__ == "__main__":
    main()
