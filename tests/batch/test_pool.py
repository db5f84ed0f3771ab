import signal
import threading
import time

import pytest

from spikebits.batch.pool import map_on_threads
from spikebits.runtime import Job


def test_results_keep_their_order_and_progress_comes_from_the_caller():
    def work(task, job):
        time.sleep(0.01 * (task % 3))
        return task, job.threads

    seen = []
    job = Job(3, lambda done: seen.append((done, threading.get_ident())))
    assert map_on_threads(work, range(20), job) == [(task, 1) for task in range(20)]
    assert (seen, seen[-1][0]) == (sorted(seen), 1)
    assert {thread for _, thread in seen} == {threading.get_ident()}


@pytest.mark.parametrize("error", [KeyboardInterrupt, ZeroDivisionError])
def test_ctrl_c_or_an_error_stops_running_and_waiting_tasks(error):
    completed = []

    def work(task, job):
        if task == 1 and error is KeyboardInterrupt:
            signal.raise_signal(signal.SIGINT)
        elif task == 1:
            raise error
        for _ in range(300):
            time.sleep(0.01)
            job.report(0.5)
        completed.append(task)

    threads = threading.active_count()
    previous = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with pytest.raises(error):
            map_on_threads(work, range(4), Job(2))
    finally:
        signal.signal(signal.SIGINT, previous)
    assert (completed, threading.active_count()) == ([], threads)
