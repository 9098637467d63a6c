"""How long jobs tell their caller what is happening."""

from collections.abc import Sequence
from pathlib import Path


class Observer:
    """Told how a run is going. This one says nothing."""

    def note(self, text: str) -> None:
        """Show the user a line."""

    def started(self, folder: Path) -> None:
        """Learn the run's folder, from which it can now be resumed if it is interrupted."""

    def progress(self, total: int, done: int, failed: int, running: Sequence[str]) -> None:
        """Show the counts of tasks.

        This is called as they finish, and a few times a second while none does.
        """


SILENT = Observer()
