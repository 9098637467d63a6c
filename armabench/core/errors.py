"""Errors that reach the user as a message, without a traceback."""

import difflib
import sysconfig
import traceback
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")


class ArmabenchError(Exception):
    """A problem whose message says what happened and what to do."""


class InputError(ArmabenchError, ValueError):
    """A bad command, config, data file or run folder."""


class StorageError(ArmabenchError):
    """The run's record could not be written."""


class WorkersLost(ArmabenchError):
    """The pool or cluster stopped answering."""


class SkipTask(ArmabenchError, ValueError):
    """A model does not apply to a series. The task is skipped, with this reason."""


class ContractError(ArmabenchError):
    """A model or process broke its contract."""


class LookAheadError(ContractError):
    """A forecast depends on data from its origin on."""


def _users_line(error: BaseException) -> str:
    """Return where in the user's own code an error arose: the last frame outside any library."""
    libraries = (str(Path(__file__).parents[1]), sysconfig.get_path("stdlib"))
    lines = [
        f" (at {file}, line {line})"
        for frame, line in traceback.walk_tb(error.__traceback__)
        if Path(file := frame.f_code.co_filename).is_absolute() or file.startswith("<ipython")
        if "-packages" not in file and not any(map(Path(file).is_relative_to, libraries))
    ]
    return lines[-1] if lines else ""


def describe(error: BaseException) -> str:
    """Describe an error in one line, for a table cell.

    Only foreign errors need their type and place to make sense.
    """
    text = " ".join(str(error).split())
    if isinstance(error, ArmabenchError):
        return text
    return f"{type(error).__name__}: {text[:1500]}{_users_line(error)}"


def suggest(word: object, choices: Iterable[str]) -> str:
    """Return the likeliest intended choice, or else the list of them."""
    choices = list(choices)
    by_lower = {choice.lower(): choice for choice in reversed(choices)}
    close = difflib.get_close_matches(str(word).lower(), by_lower, n=1)
    if close:
        return f"Did you mean {by_lower[close[0]]}?"
    return f"Choose from: {listing(choices, 30)}."


def listing(items: Iterable[object], most: int = 8) -> str:
    names = [str(item) for item in items]
    more = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + more


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 or noun.endswith('series') else 's'}"


def attempt(function: Callable[..., Result], *arguments: object) -> Result | Exception:
    """Return a call's result or its error, for a caller that reports each case's own."""
    try:
        return function(*arguments)
    except Exception as error:
        return error
    except SystemExit as stop:  # a plug-in's, which must not end the others' work
        return ArmabenchError(describe(stop))
