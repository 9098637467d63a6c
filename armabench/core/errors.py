"""Errors that reach the user as a message, without a traceback."""

import difflib
from collections.abc import Iterable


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


def describe(error: BaseException) -> str:
    """One line for a table cell. Only foreign errors need their type to make sense."""
    text = " ".join(str(error).split())
    return text if isinstance(error, ArmabenchError) else f"{type(error).__name__}: {text}"


def suggest(word: object, choices: Iterable[str]) -> str:
    """The likeliest intended choice, or else the list of them."""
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
