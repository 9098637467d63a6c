"""Writing files whole, and never over an input."""

import contextlib
import os
import shutil
import stat
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import BinaryIO

from armabench.core.errors import InputError, StorageError


def is_read_only(path: Path) -> bool:
    """Tell whether a path is read-only, by its mode too, since the superuser may write anywhere."""
    return not (os.access(path, os.W_OK) and path.stat().st_mode & 0o222)


def _is_stream(path: Path) -> bool:
    """Tell whether a path is a pipe, a device, or a name for an open file, such as /dev/stdout."""
    open_already = str(path.absolute()).startswith(("/dev/std", "/dev/fd/", "/proc/"))
    return open_already or (path.exists() and not path.is_file() and not path.is_dir())


def check_outputs(targets: Iterable[Path | None], inputs: Iterable[Path]) -> None:
    given = [target for target in targets if target and str(target) != "-"]
    if len({target.resolve() for target in given}) < len(given):
        raise InputError(f"{given[0]} is named for two outputs; give each its own file")
    inputs = [path for path in inputs if path.exists()]
    for target in given:
        if target.is_dir() or not target.parent.is_dir():
            raise InputError(f"{target} cannot be written: give a file in a folder that exists")
        if not target.exists() or not stat.S_ISREG(target.stat().st_mode):
            continue
        for path in inputs:
            if target.samefile(path) or (
                path.is_dir() and path.resolve() in target.resolve().parents
            ):
                raise InputError(f"{target} is the input, or part of it; write to another file")
        if is_read_only(target):
            raise InputError(f"{target} is read-only; write to another file, or make it writable")


@contextlib.contextmanager
def replacing(target: Path) -> Iterator[BinaryIO]:
    """Replace a file in one step and keep its mode, so that neither a reader nor a full disk meets
    half of it.
    """
    draft = target.with_name(f".{target.name[:200]}.{os.getpid()}")
    try:
        draft.unlink(missing_ok=True)  # a killed run's: in a container, the id is always the same
        with draft.open("xb") as file:
            if target.is_file() and not target.is_symlink():
                shutil.copymode(target, draft)
            yield file
        draft.replace(target)
    except OSError as error:
        raise StorageError(f"{target} could not be written: {error.strerror or error}") from None
    finally:
        with contextlib.suppress(OSError):
            draft.unlink()


def open_output(path: Path) -> contextlib.AbstractContextManager[BinaryIO]:
    """Open a file that the user named. A stream is appended to, and a link is followed."""
    return path.open("ab") if _is_stream(path) else replacing(path.resolve())


class Output:
    """The files that we name ourselves, in one folder."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.names = folder, list[str]()

    def open(self, name: str) -> contextlib.AbstractContextManager[BinaryIO]:
        target = self.folder / name
        if target.parent.is_symlink() and target.parent != self.folder:
            target.parent.unlink()  # a stranger's folder must not lead us to write elsewhere
        target.parent.mkdir(exist_ok=True)
        self.names.append(name)
        return replacing(target)

    def write(self, name: str, content: bytes) -> None:
        with self.open(name) as file:
            file.write(content)
