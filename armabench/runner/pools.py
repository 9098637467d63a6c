"""Where tasks run: on this machine's cores, or on a Dask cluster. Both hand out futures."""

import contextlib
import functools
import logging
import multiprocessing.util
import numbers
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass

import loky

from armabench.core.errors import ArmabenchError, InputError, describe
from armabench.core.version import __version__
from armabench.runner.jobs import Job, Result
from armabench.runner.worker import Workers


@dataclass(frozen=True)
class Pool:
    submit: Callable[[Job], "Future[Result]"]
    slots: Callable[[], int]  # tasks that can run at once; a cluster may grow
    warm_up: Callable[[], object] = lambda: None  # starts a worker while the data is read


@contextlib.contextmanager
def local_pool(jobs: int | None) -> Iterator[Pool]:
    slots = jobs or int(loky.cpu_count())  # minds affinity and container quotas
    workers, cores, gpu = Workers(), ThreadPoolExecutor(slots), ThreadPoolExecutor(1)

    def submit(job: Job) -> "Future[Result]":  # one worker owns the GPU
        return (gpu if job.spec.on_gpu else cores).submit(workers.run, job)

    try:
        yield Pool(submit, lambda: slots, lambda: cores.submit(workers.start))
    finally:
        for threads in (cores, gpu):
            threads.shutdown(wait=False, cancel_futures=True)
        workers.close()
        for threads in (cores, gpu):
            threads.shutdown()


@functools.cache
def _workers_of_this_node() -> Workers:
    workers = Workers()
    # Before Python waits for child processes at exit, which would be for ever.
    multiprocessing.util.Finalize(None, workers.close, exitpriority=100)
    return workers


def run_on_node(job: Job, version: str) -> Result:
    """Run a job from a Dask worker's thread, which isolates it just as a local thread does."""
    if version != __version__:
        raise ArmabenchError(f"a worker has armabench {__version__}, and this is {version}")
    return _workers_of_this_node().run(job)


def _close_quietly(close: Callable[[], object]) -> None:
    with contextlib.suppress(OSError):  # a lost scheduler has been reported already
        close()


@contextlib.contextmanager
def cluster_pool(address: str) -> Iterator[Pool]:
    try:
        from distributed import Client
    except ImportError:
        raise InputError(
            "--scheduler needs Dask: install armabench with its [cluster] extra"
        ) from None
    with contextlib.ExitStack() as stack:
        # These log a traceback for a lost connection, which we report in a line.
        for logger in map(
            logging.getLogger,
            ("distributed", "distributed.client", "tornado", "tornado.application"),
        ):
            stack.callback(logger.setLevel, logger.level)
            logger.setLevel(logging.CRITICAL)
        try:
            client = Client(address, timeout=10, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"no Dask scheduler answers at {address} ({describe(error)})"
            ) from None
        stack.callback(_close_quietly, client.close)
        executor = client.get_executor(pure=False)

        @functools.lru_cache(maxsize=1)
        def slots_at(_moment: int) -> int:
            return sum(client.nthreads().values())

        yield Pool(
            lambda job: executor.submit(run_on_node, job, __version__),
            lambda: slots_at(int(time.monotonic() // 5)),
        )


def open_pool(jobs: int | None, scheduler: str | None) -> contextlib.AbstractContextManager[Pool]:
    if jobs is not None and not (isinstance(jobs, numbers.Integral) and jobs >= 1):
        raise InputError(f"jobs must be a whole number from 1, not {jobs!r}")
    return cluster_pool(scheduler) if scheduler else local_pool(jobs)
