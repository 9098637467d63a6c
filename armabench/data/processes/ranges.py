"""Keys of a process that each replicate draws for itself, such as `sigma: {low: 1, high: 5}`."""

import copy
import typing
from collections.abc import Callable, Iterator, Mapping
from typing import Any, Self

import numpy as np
from pydantic import ValidationError, model_serializer, model_validator

from armabench.core.errors import ContractError
from armabench.core.options import Options, Range
from armabench.core.settings import Settings

Place = tuple[Any, ...]  # a key, and then positions in its lists
MOST_TRIES = 1000


def name_of(place: Place) -> str:
    return "_".join([place[0], *(str(index + 1) for index in place[1:])])


def _holds_fractions(annotation: object) -> bool:
    return annotation is float or any(map(_holds_fractions, typing.get_args(annotation)))


def _ranges_in(value: object, place: Place) -> Iterator[tuple[Place, Range]]:
    if isinstance(value, list):
        for index, item in enumerate(value):
            yield from _ranges_in(item, (*place, index))
    elif isinstance(value, dict) and value.keys() & Range.model_fields.keys():
        try:
            yield place, Range.model_validate(value)
        except ValidationError:
            raise ValueError(
                f"the range of {place[0]} must look like {{low: 0.1, high: 0.9}}, with low first; "
                "for log: true, keep low above 0"
            ) from None


def _with_values(keys: Settings, values: Mapping[Place, object]) -> Settings:
    keys = {key: copy.deepcopy(v) if isinstance(v, list) else v for key, v in keys.items()}
    for (*path, last), value in values.items():
        holder: Any = keys
        for step in path:
            holder = holder[step]
        holder[last] = value
    return keys


class Ranged(Options):
    """Options whose fractional numbers may be ranges. The fields hold the ranges' middles."""

    _ranges: dict[Place, Range] = {}

    @model_validator(mode="wrap")
    @classmethod
    def _set_ranges_aside(cls, keys: Any, validate: Callable[[Any], Self]) -> Self:
        given = keys.items() if isinstance(keys, dict) else ()
        ranges = dict(found for key, value in given for found in _ranges_in(value, (key,)))
        if not ranges:
            return validate(keys)
        for key, *_ in ranges:
            if key in cls.model_fields and not _holds_fractions(cls.model_fields[key].annotation):
                raise ValueError(f"{key} cannot be a range; give one value, or sweep it")
        for share in (0.0, 1.0, 0.5):  # both ends must lie within the key's own bounds
            numbers = {place: span.at(share) for place, span in ranges.items()}
            options = validate(_with_values(keys, numbers))
        # One value stands for a list of one.
        options._ranges = {
            (*place, 0) if isinstance(vars(options).get(place[-1]), list) else place: span
            for place, span in ranges.items()
        }
        return options

    @model_serializer(mode="wrap")
    def _put_ranges_back(self, dump: Callable[[Self], Settings]) -> Settings:
        return _with_values(dump(self), {p: span.model_dump() for p, span in self._ranges.items()})

    @property
    def ranges(self) -> dict[Place, Range]:
        return dict(sorted(self._ranges.items()))

    def with_ranges_drawn(self, rng: np.random.Generator) -> tuple[Self, dict[str, float]]:
        """Draw every range, and again while the result is refused, as a unit root would be."""
        keys, ranges = self.model_dump(), self.ranges
        for _ in range(MOST_TRIES):
            drawn = {place: span.at(rng.random()) for place, span in ranges.items()}
            try:
                options = self.model_validate(_with_values(keys, drawn))
            except ValidationError:
                continue
            return options, {name_of(place): value for place, value in drawn.items()}
        raise ContractError("hardly any draw from these ranges is a valid process; narrow them")
