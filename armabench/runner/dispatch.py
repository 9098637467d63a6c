"""Feeding tasks to a pool, and handing over each outcome as soon as it exists."""

import itertools
import queue
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import CancelledError, Future

from armabench.core.errors import ArmabenchError, describe
from armabench.core.observer import Observer
from armabench.runner.pools import Pool
from armabench.store.rows import FAILED, Outcome, Task

QUEUED_PER_SLOT = 8  # keeps workers fed while the coordinator writes


def dispatch(
    tasks: Iterable[Task],
    pool: Pool,
    keep: Callable[[Sequence[Outcome]], None],
    observer: Observer,
    counts: tuple[int, int, int],
) -> None:
    """`counts` are the tasks in all, and those done and failed before this call."""
    total, done, failed = counts
    tasks = iter(tasks)
    finished: queue.SimpleQueue[Future[Outcome]] = queue.SimpleQueue()
    flying: dict[Future[Outcome], str] = {}
    try:
        while True:
            slots = pool.slots()
            room = max(QUEUED_PER_SLOT * max(slots, 1) - len(flying), 0)
            for task in itertools.islice(tasks, room):
                future = pool.submit(task)
                flying[future] = task.label
                future.add_done_callback(finished.put)
            running = list(itertools.islice(flying.values(), slots))
            observer.progress(total, done, failed, running if slots else ["waiting for workers"])
            if not flying:
                return
            try:
                batch = [finished.get(timeout=0.25)]
            except queue.Empty:
                continue
            batch += [finished.get() for _ in range(finished.qsize())]
            outcomes = [future.result() for future in batch]
            keep(outcomes)
            for future in batch:
                del flying[future]
            done += len(outcomes)
            failed += sum(outcome.status == FAILED for outcome in outcomes)
    except BaseException as error:
        sound = [f for f in flying if f.done() and not f.cancelled() and not f.exception()]
        if sound:
            keep([future.result() for future in sound])
        lost = isinstance(error, CancelledError) or any(
            f.done() and not f.cancelled() and f.exception() is error for f in flying
        )
        if lost:
            raise ArmabenchError(
                f"the workers could not be reached ({describe(error)}). Finished tasks are kept: "
                "mend that, then use `armabench resume`."
            ) from error
        raise
