"""A process that runs one task at a time, so that a crash or a hang costs that task alone."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from typing import Any

from loky.backend import get_context
from loky.backend.utils import kill_process_tree

from armabench.core.errors import ArmabenchError
from armabench.store.rows import FAILED, Outcome, Task

# One thread a worker: more would fight over the cores, and make sums depend on --jobs.
ONE_THREAD = {
    f"{library}_NUM_THREADS": "1" for library in ("OMP", "OPENBLAS", "MKL", "NUMBA", "NUMEXPR")
} | {"VECLIB_MAXIMUM_THREADS": "1"}
_starting = threading.Lock()  # else a child could inherit another's pipe, and keep it open


def _exit_with_parent(lifeline: Any) -> None:
    with contextlib.suppress(EOFError, OSError):
        lifeline.recv()
    os._exit(1)


def _serve(pipe: Any, lifeline: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the coordinator's to handle
    os.dup2(2, 1)  # what a plug-in prints must not mix with results
    sys.stdout = sys.stderr
    threading.Thread(target=_exit_with_parent, args=(lifeline,), daemon=True).start()
    from armabench.runner.execute import execute

    with contextlib.suppress(EOFError, OSError):
        pipe.send(None)
        while True:
            task = pipe.recv()
            pipe.send(execute(task, lambda: pipe.send(None)) if task.timeout else execute(task))


class Worker:
    """Used by one thread; `close` may come from another."""

    def __init__(self) -> None:
        self._process: Any = None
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
        return process.exitcode  # type: ignore[no-any-return]

    def _attempt(self, task: Task) -> Outcome:
        if self._process is None:
            self._start()
        self._pipe.send(task)
        outcome: Outcome | None = self._pipe.recv()
        if outcome is not None:
            return outcome
        if self._pipe.poll(min(task.timeout or 0, 1e6)):
            return self._pipe.recv()  # type: ignore[no-any-return]
        self._stop()
        return Outcome(task.id, FAILED, f"ended at its timeout of {task.timeout:g} s")

    def run(self, task: Task) -> Outcome:
        """A worker that dies may have been killed from outside, so its task gets a second try."""
        for _ in range(2):
            try:
                return self._attempt(task)
            except (EOFError, OSError):
                code = self._stop()
        if self._closed:
            raise ArmabenchError("the run was stopped")
        cause = f"signal {-code}" if code and code < 0 else f"exit code {code}"
        return Outcome(
            task.id, FAILED, f"its worker died twice ({cause}): a crash, or out of memory"
        )

    def close(self) -> None:
        self._closed = True
        self._stop()


class Workers:
    """One worker for each thread that runs tasks."""

    def __init__(self) -> None:
        self._by_thread: dict[int, Worker] = {}
        self._closed = False

    def run(self, task: Task) -> Outcome:
        worker = self._by_thread.setdefault(threading.get_ident(), Worker())
        if self._closed:
            raise ArmabenchError("the run was stopped")
        return worker.run(task)

    def close(self) -> None:
        self._closed = True
        for worker in list(self._by_thread.values()):
            worker.close()
