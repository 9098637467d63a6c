"""A process that runs one job at a time, so that a crash or a hang costs that task alone."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess

from loky.backend import get_context
from loky.backend.utils import kill_process_tree

from armabench.core.errors import ArmabenchError
from armabench.runner.jobs import Batch, Job, Result, failure
from armabench.store.rows import FAILED

# One thread a worker: more would fight over the cores, and make sums depend on --jobs.
ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
_starting = threading.Lock()  # else a child could inherit another's pipe, and keep it open


def _exit_with_parent(lifeline: Connection) -> None:
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _serve(pipe: Connection, lifeline: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle
    os.dup2(2, 1)  # what a plug-in prints must not mix with results
    sys.stdout = sys.stderr
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    from armabench.runner.execute import execute

    with contextlib.suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            job = pipe.recv()
            timed = job.spec.timeout
            pipe.send(execute(job, lambda: pipe.send(None)) if timed else execute(job))


class Worker:
    """Used by one thread; `close` may come from another."""

    def __init__(self) -> None:
        self._process: BaseProcess | None = None
        self._closed = False

    def _start(self) -> None:
        context = get_context("loky")  # spawns, and never runs the user's script again
        with _starting:
            if self._closed:
                raise ArmabenchError("the run was stopped")
            if hasattr(signal, "pthread_sigmask"):  # inherited: covers the child's start-up
                signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGINT])
            multiprocessing.current_process().daemon = False  # Dask's may have no children
            self._pipe, theirs = context.Pipe()
            lifeline, self._lifeline = context.Pipe(duplex=False)
            # Else a file such as random.py in the working folder would shadow the real module.
            environment = ONE_THREAD | {"PYTHONSAFEPATH": "1"}
            process = context.Process(target=_serve, args=(theirs, lifeline), env=environment)
            process.start()
            self._process = process
            theirs.close()
            lifeline.close()
        self._pipe.recv()

    def _stop(self) -> int | None:
        with _starting:
            process, self._process = self._process, None
        if process is None:
            return None
        if process.is_alive():
            kill_process_tree(process)
        process.join()
        return process.exitcode

    def start(self) -> None:
        if self._process is None:
            self._start()

    def _attempt(self, job: Job) -> Result:
        self.start()
        self._pipe.send(job)
        result: Result | None = self._pipe.recv()
        if result is None and self._pipe.poll(min(job.spec.timeout or 0, 1e6)):
            result = self._pipe.recv()
        if result is not None:
            return result
        self._stop()
        return failure(job, FAILED, f"ended at its timeout of {job.spec.timeout:g} s")

    def run(self, job: Job) -> Result:
        """Run a job.

        A worker that dies may have been killed from outside, so its job gets a second try.
        """
        for _ in range(2):
            try:
                return self._attempt(job)
            except (EOFError, OSError):
                code = self._stop()
        if self._closed:
            raise ArmabenchError("the run was stopped")
        if isinstance(job, Batch) and len(job.tasks) > 1:  # so that only the culprit fails
            alone = (self.run(job._replace(tasks=[task])) for task in job.tasks)
            return [outcome for result in alone if isinstance(result, list) for outcome in result]
        cause = f"signal {-code}" if code and code < 0 else f"exit code {code}"
        return failure(job, FAILED, f"its worker died twice ({cause}): a crash, or out of memory")

    def close(self) -> None:
        self._closed = True
        self._stop()


class Workers:
    """One worker for each thread that runs tasks."""

    def __init__(self) -> None:
        self._by_thread: dict[int, Worker] = {}
        self._closed = False

    def _own(self) -> Worker:
        worker = self._by_thread.setdefault(threading.get_ident(), Worker())
        if self._closed:
            raise ArmabenchError("the run was stopped")
        return worker

    def start(self) -> None:
        self._own().start()

    def run(self, job: Job) -> Result:
        return self._own().run(job)

    def close(self) -> None:
        self._closed = True
        for worker in list(self._by_thread.values()):
            worker.close()
