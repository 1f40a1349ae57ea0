"""A process that updates and saves for ever, and the check that killing it never spoils the file."""

import random
import subprocess
import sys
import time
from pathlib import Path

from online_regression import DecayingRegression, load, save


def event(index):
    return index % 17 / 3, index % 13 / 7


def update_and_save(path):
    model, position = load(path)
    print(flush=True)
    while True:
        model.update(*event(position))
        position += 1
        save(model, path, position)


def kill_repeatedly(path, kills):
    """Returns the position reached."""
    generator, clean, done = random.Random(0), DecayingRegression(50), 0
    save(clean, path, 0)
    for _ in range(kills):
        with subprocess.Popen([sys.executable, Path(__file__), path], stdout=subprocess.PIPE) as child:
            assert child.stdout.readline()
            time.sleep(generator.uniform(0, 0.02))
            child.kill()
        model, position = load(path)
        assert position >= done
        for index in range(done, position):
            clean.update(*event(index))
        done = position
        assert model == clean
    return done


if __name__ == "__main__":
    update_and_save(sys.argv[1])
