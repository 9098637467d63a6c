"""Making run folders, and finding them again."""

import datetime
import itertools
import os
from pathlib import Path

from armabench.core.errors import InputError, StorageError
from armabench.core.text import slug

RECORD = "results.sqlite"
LATEST = "latest"


def new_folder(root: Path, name: str) -> Path:
    """Make a run's folder. `mkdir` is atomic, so two runs in one second never share one."""
    stamp = datetime.datetime.now(datetime.UTC).strftime("%Y%m%dT%H%M%SZ")
    try:
        root.mkdir(parents=True, exist_ok=True)
        for attempt in itertools.count(1):
            folder = root / f"{stamp}-{slug(name)}{f'-{attempt}' if attempt > 1 else ''}"
            try:
                folder.mkdir()
                break
            except FileExistsError:
                continue
    except OSError as error:
        raise InputError(
            f"{root}: cannot write here ({error.strerror}); give another --out"
        ) from None
    return folder


def mark_latest(folder: Path) -> None:
    """Point `latest` at a folder: by a link where the system allows one, else by a small file with
    its name.
    """
    link, draft = folder.parent / LATEST, folder.parent / f".{LATEST}-{folder.name}"
    if link.is_dir() and not link.is_symlink():
        return  # the user's own folder, or a copy that followed the link: never replace it
    try:
        try:
            draft.symlink_to(folder.name, target_is_directory=True)
        except (OSError, NotImplementedError):
            draft.write_text(folder.name, encoding="utf-8")
        try:
            draft.replace(link)
        except PermissionError:  # Windows moves nothing onto a link to a folder
            link.unlink()
            draft.replace(link)
    except OSError as error:
        raise StorageError(f"{link} could not be written: {error.strerror}") from None


def find_run(path: str | os.PathLike[str]) -> Path:
    given = folder = Path(path)
    if given.name == LATEST and given.is_file():
        folder = given.parent / given.read_text(encoding="utf-8", errors="replace").strip()
    elif given.name == RECORD:
        folder = given.parent
    if not (folder / RECORD).is_file():
        problem = f"it holds no {RECORD}" if folder.is_dir() else "there is no such folder"
        raise InputError(f"{given} is not a run: {problem}. Give a folder such as runs/latest.")
    return folder.resolve()
