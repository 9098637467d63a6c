"""How long jobs tell their caller what is happening."""

from collections.abc import Sequence
from pathlib import Path


class Observer:
    """Told how a run is going. This one says nothing."""

    def note(self, text: str) -> None:
        """A line for the user."""

    def started(self, folder: Path) -> None:
        """From here on, an interrupted run can be resumed from this folder."""

    def progress(self, total: int, done: int, failed: int, running: Sequence[str]) -> None:
        """Called as tasks finish, and a few times a second while none does."""


SILENT = Observer()
