"""Progress on stderr: a live bar on a terminal, and a line now and then in a log."""

import sys
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from armabench.cli.terminal import nearby, say
from armabench.core.observer import Observer
from armabench.core.text import printable

if TYPE_CHECKING:
    import rich.progress

SECONDS_BETWEEN_LINES, SECONDS_BETWEEN_FRAMES = 10.0, 0.1


def _clock(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return (
        f"{minutes // 60}:{minutes % 60:02}:{rest:02}" if minutes >= 60 else f"{minutes}:{rest:02}"
    )


class Progress(Observer):
    def __init__(self, *, quiet: bool) -> None:
        self._quiet, self._live = quiet, sys.stderr.isatty()
        self._bar: rich.progress.Progress | None = None
        self._folder: Path | None = None
        self._began: tuple[float, int] | None = None  # the time, and the tasks done by then
        self._shown = 0.0

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, *_: object) -> None:
        if self._bar:
            self._bar.stop()
        if kind is KeyboardInterrupt and self._folder:
            say(
                f"Interrupted. To go on: armabench resume {nearby(self._folder)}",
                "yellow",
                error=True,
            )

    def note(self, text: str) -> None:
        if not self._quiet:
            say(text, "dim", error=True)

    def started(self, folder: Path) -> None:
        self._folder = folder

    def progress(self, total: int, done: int, failed: int, running: Sequence[str]) -> None:
        now = time.monotonic()
        if self._began is None:
            self._began, self._shown = (now, done), now
        if self._quiet or now - self._shown < (
            SECONDS_BETWEEN_FRAMES if self._live else SECONDS_BETWEEN_LINES
        ):
            return
        self._shown, elapsed, new = now, now - self._began[0], done - self._began[1]
        parts = [
            f"{done:,}/{total:,} tasks",
            *([f"{failed:,} failed"] if failed else []),
            _clock(elapsed),
        ]
        if new:
            parts.append(f"about {_clock(elapsed * (total - done) / new)} left")
        names = [f"{name} x{n}" if n > 1 else name for name, n in Counter(running).most_common(3)]
        line = printable(" · ".join([*parts, *([", ".join(names)] if names else [])]))
        if self._live:
            self._draw(total, done, line)
        else:
            say(line.replace(" · ", ", "), error=True)

    def _draw(self, total: int, done: int, line: str) -> None:
        if self._bar is None:
            from rich import progress
            from rich.console import Console

            text = progress.TextColumn("{task.description}", markup=False)
            columns = (progress.SpinnerColumn(), progress.BarColumn(20), text)
            self._bar = progress.Progress(*columns, console=Console(stderr=True), transient=True)
            self._task = self._bar.add_task(line, total=total)
            self._bar.start()
        self._bar.update(self._task, completed=done, description=line)
