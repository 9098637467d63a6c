"""Feeding jobs to a pool, and handing over their outcomes a few times a second."""

import itertools
import queue
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field

from armabench.core.errors import WorkersLost, describe
from armabench.core.observer import Observer
from armabench.runner.jobs import Batch, Job, Learnt, Result, Staged
from armabench.runner.pools import Pool
from armabench.store.record import Progress
from armabench.store.rows import FAILED, Outcome

QUEUED_PER_SLOT = 8  # keeps workers fed while the coordinator writes
# A commit waits for the disk, so outcomes are gathered. A kill loses this much work at most.
SECONDS_BETWEEN_WRITES, BYTES_BETWEEN_WRITES = 0.2, 30_000_000


@dataclass
class _Stage:
    staged: Staged
    futures: list["Future[Result]"] = field(default_factory=list)
    all_sent: bool = False


class _Feed:
    """The next job: of a stage whose fits are done, else the next in line."""

    def __init__(self, work: Iterable[Batch | Staged], pool: Pool) -> None:
        self._work, self._pool = iter(work), pool
        self._stages: list[_Stage] = []
        self._released: Iterator[Batch] = iter(())

    def _submit(self, job: Job) -> tuple["Future[Result]", str]:
        try:
            return self._pool.submit(job), job.spec.label
        except Exception as error:
            raise _lost(error) from error

    def next(self) -> tuple["Future[Result]", str] | None:
        for stage in [s for s in self._stages if s.all_sent and all(f.done() for f in s.futures)]:
            self._stages.remove(stage)
            learnt = [fit for fit in map(_result, stage.futures) if isinstance(fit, Learnt)]
            self._released = itertools.chain(self._released, stage.staged.then(learnt))
        if batch := next(self._released, None):
            return self._submit(batch)
        if self._stages and not (stage := self._stages[-1]).all_sent:
            if job := next(stage.staged.first, None):
                stage.futures.append((sent := self._submit(job))[0])
                return sent
            stage.all_sent = True
            return self.next()
        item = next(self._work, None)
        if isinstance(item, Staged):
            self._stages.append(_Stage(item))
            return self.next()
        return item and self._submit(item)

    @property
    def waiting(self) -> bool:
        return bool(self._stages)


def _lost(error: BaseException) -> WorkersLost:
    cause = describe(error) if str(error) else "the connection closed"
    return WorkersLost(
        f"the workers could not be reached ({cause}). Finished tasks are kept: mend "
        "that, then use `armabench resume`."
    )


def _result(future: "Future[Result]") -> Result:
    try:
        return future.result()
    except Exception as error:  # a job itself never raises
        raise _lost(error) from error


def dispatch(
    work: Iterable[Batch | Staged],
    pool: Pool,
    keep: Callable[[Sequence[Outcome]], None],
    observer: Observer,
    before: Progress,
) -> None:
    total, done, failed = before
    feed, finished = _Feed(work, pool), queue.SimpleQueue[Future[Result]]()
    flying: dict[Future[Result], str] = {}
    gathered, size, written = list[Outcome](), 0, time.monotonic()
    try:
        while True:
            try:
                slots = pool.slots()
            except Exception as error:
                raise _lost(error) from error
            while len(flying) < QUEUED_PER_SLOT * max(slots, 1) and (sent := feed.next()):
                flying[sent[0]] = sent[1]
                sent[0].add_done_callback(finished.put)
            running = list(itertools.islice(flying.values(), slots))
            observer.progress(total, done, failed, running if slots else ["waiting for workers"])
            if not flying and not feed.waiting:
                return
            try:
                futures = [finished.get(timeout=SECONDS_BETWEEN_WRITES)]
                futures += [finished.get() for _ in range(finished.qsize())]
            except queue.Empty:
                futures = []
            for future in futures:
                if isinstance(result := _result(future), list):
                    gathered += result
                    done, failed = (
                        done + len(result),
                        failed + sum(o.status == FAILED for o in result),
                    )
                    size += sum(outcome.size for outcome in result)
                del flying[future]
            if gathered and (
                size > BYTES_BETWEEN_WRITES or time.monotonic() > written + SECONDS_BETWEEN_WRITES
            ):
                writing, gathered, size = gathered, [], 0
                keep(writing)
                written = time.monotonic()
    finally:
        sound = (f.result() for f in flying if f.done() and not f.cancelled() and not f.exception())
        if gathered := gathered + [
            o for result in sound if isinstance(result, list) for o in result
        ]:
            keep(gathered)
