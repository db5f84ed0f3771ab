"""Many small tasks, each whole on one thread."""

from __future__ import annotations

import threading
from collections.abc import Callable, Sequence
from typing import TypeVar

from ..runtime import Job

Task = TypeVar("Task")
Result = TypeVar("Result")

_POLL_SECONDS = 0.05


class _StoppedError(Exception):
    """Ends a task once its result is no longer wanted."""


def map_on_threads(
    work: Callable[[Task, Job], Result], tasks: Sequence[Task], job: Job
) -> list[Result]:
    """Return the result of each task, in order, running one at a time on each of `job`'s threads.

    The calling thread only waits and reports, so it is free to take a Ctrl-C.
    """
    from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait

    results: dict[int, Result] = {}
    waiting, lock, stopped = enumerate(tasks), threading.Lock(), threading.Event()
    done = [0.0] * job.threads

    def serve(thread: int) -> None:
        finished = 0

        def report(fraction: float) -> None:
            # Kernels call this as they run, and end with its exception.
            if stopped.is_set():
                raise _StoppedError
            done[thread] = finished + fraction

        while True:
            report(0)
            with lock:
                entry = next(waiting, None)
            if entry is None:
                return
            results[entry[0]] = work(entry[1], Job(1, report))
            finished += 1

    with ThreadPoolExecutor(job.threads) as pool:
        try:
            running = {pool.submit(serve, thread) for thread in range(job.threads)}
            while running:
                ended, running = wait(running, _POLL_SECONDS, FIRST_EXCEPTION)
                for future in ended:
                    future.result()
                job.report(sum(done) / len(tasks))
        finally:
            stopped.set()
    return [results[index] for index in range(len(tasks))]
