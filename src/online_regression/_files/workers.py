"""Where tasks run: in this thread, in the package's own pool, or on the caller's executor."""

from __future__ import annotations

import os
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextlib import suppress
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from concurrent.futures import Executor, Future
    from subprocess import Popen

Item = TypeVar("Item")
Result = TypeVar("Result")
Results = Generator[tuple[Item, Result], None, None]

_SERVE = f"import sys; sys.path[:] = sys.argv[1:]; from {__name__} import serve; serve()"


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


class Workers:
    """The base runs everything in the calling thread."""

    jobs = 1
    is_remote = False  # whether tasks may run on other machines

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Results[Item, Result]:
        """Each item with its result, in order."""
        return ((item, task(item)) for item in items)

    def within_task(self) -> Workers:
        """What a task may use for its own steps."""
        return Workers()

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        """Run a function that would hold the GIL."""
        return function(*arguments)

    def stop_if_abandoned(self) -> None:
        pass

    def close(self) -> None:
        pass


class OnExecutor(Workers):
    is_remote = True

    def __init__(self, executor: Executor | None, jobs: int) -> None:
        self._executor, self.jobs = executor, jobs

    def _submit(self, task: Callable[[Item], Result], item: Item) -> Future[Result]:
        assert self._executor is not None
        return self._executor.submit(task, item)

    def map(self, task: Callable[[Item], Result], items: Iterable[Item]) -> Results[Item, Result]:
        pending: deque[tuple[Item, Future[Result]]] = deque()
        remaining = iter(items)
        failure: Exception | None = None
        try:
            while True:
                try:
                    while failure is None and len(pending) < 3 * self.jobs:
                        item = next(remaining)
                        pending.append((item, self._submit(task, item)))
                except Exception as error:  # held back, so that the first fault in the file is the one reported
                    failure = error
                if not pending:
                    break
                result = pending[0][1].result()
                yield pending.popleft()[0], result
        finally:
            for _, future in pending:
                future.cancel()
        if failure is not None and not isinstance(failure, StopIteration):
            raise failure


class Pool(OnExecutor):
    """Threads for what releases the GIL (reading, decompressing, Arrow), and a child process each for what does not.

    The children are fresh interpreters. Unlike multiprocessing's, they neither fork a threaded program nor import the
    caller's main module, so scripts need no __main__ guard. Nothing starts until it is needed.
    """

    is_remote = False

    def __init__(self, jobs: int) -> None:
        super().__init__(None, jobs)
        self._children = _Children()

    def _submit(self, task: Callable[[Item], Result], item: Item) -> Future[Result]:
        if self._executor is None:
            from concurrent.futures import ThreadPoolExecutor

            self._executor = ThreadPoolExecutor(self.jobs)
        return super()._submit(task, item)

    def within_task(self) -> Workers:
        return self._children

    def close(self) -> None:
        self._children.interrupt()
        if self._executor is not None:
            self._executor.shutdown(cancel_futures=True)
        self._children.close()


class _Children(Workers):
    def __init__(self) -> None:
        self._all: list[Popen[bytes]] = []
        self._idle: list[Popen[bytes]] = []
        self._is_interrupted = False

    def call(self, function: Callable[..., Result], *arguments: Any) -> Result:
        import pickle
        from subprocess import PIPE, Popen

        try:
            child = self._idle.pop()
        except IndexError:
            # In a session of its own, a child does not get Ctrl-C. It ends when it is killed or its input closes.
            child = Popen([sys.executable, "-c", _SERVE, *sys.path], stdin=PIPE, stdout=PIPE, start_new_session=True)
            self._all.append(child)
        self.stop_if_abandoned()
        assert child.stdin is not None
        assert child.stdout is not None
        try:
            pickle.dump((function, arguments), child.stdin)
            child.stdin.flush()
            result: Result | Exception = pickle.load(child.stdout)
        except (OSError, EOFError, pickle.UnpicklingError):
            raise ChildProcessError("a worker process died, so there is no result; --jobs 1 uses none") from None
        self._idle.append(child)
        if isinstance(result, Exception):
            raise result
        return result

    def within_task(self) -> Workers:
        return self

    def stop_if_abandoned(self) -> None:
        if self._is_interrupted:
            raise InterruptedError

    def interrupt(self) -> None:
        self._is_interrupted = True
        for child in self._all:
            child.kill()

    def close(self) -> None:
        self.interrupt()
        for child in self._all:
            with suppress(OSError), child:  # closes the pipes and waits
                pass


def serve() -> None:
    """A child's whole life: answer calls until the parent goes away."""
    import pickle

    with suppress(EOFError, OSError, pickle.UnpicklingError, KeyboardInterrupt):
        while True:
            function, arguments = pickle.load(sys.stdin.buffer)
            try:
                result = function(*arguments)
            except Exception as error:
                result = error
            pickle.dump(result, sys.stdout.buffer)
            sys.stdout.buffer.flush()
    os._exit(0)  # a last flush into a closed pipe would print a complaint
