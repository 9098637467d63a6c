"""Writing files whole."""

import contextlib
import os
from collections.abc import Iterator
from pathlib import Path
from typing import BinaryIO

from armabench.core.errors import StorageError


class Output:
    """Replaces each file whole, so that a reader or a full disk never meets half of one."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.names = folder, list[str]()

    @contextlib.contextmanager
    def open(self, name: str) -> Iterator[BinaryIO]:
        target = self.folder / name
        draft = target.with_name(f".{target.name}.{os.getpid()}")
        try:
            if target.parent.is_symlink() and target.parent != self.folder:
                target.parent.unlink()  # a stranger's folder must not lead us to write elsewhere
            target.parent.mkdir(exist_ok=True)
            with draft.open("xb") as file:
                yield file
            draft.replace(target)
        except OSError as error:
            raise StorageError(
                f"{target} could not be written: {error.strerror or error}"
            ) from None
        finally:
            with contextlib.suppress(OSError):
                draft.unlink()
        self.names.append(name)

    def write(self, name: str, content: bytes) -> None:
        with self.open(name) as file:
            file.write(content)
