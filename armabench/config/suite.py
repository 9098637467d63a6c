"""The `suite` block of a config, and the frozen tasks that it stands for."""

import functools
import re
from importlib import resources
from typing import Annotated, NamedTuple

from pydantic import AfterValidator, Field

from armabench.config.document import Document
from armabench.core.options import OneOrMore, Options, Size, Text
from armabench.core.settings import Settings

QUICK_SHARE = 10  # a quick run has one in so many of the replicates


class SuiteTask(NamedTuple):
    tags: list[str]
    data: Settings
    evaluation: Settings


class Standard(NamedTuple):
    version: int
    replicates: int
    tasks: dict[str, SuiteTask]

    @property
    def tags(self) -> list[str]:
        """In the order in which they first lead a task."""
        return list({task.tags[0]: None for task in self.tasks.values()})


@functools.cache
def standard() -> Standard:
    text = resources.files(__package__).joinpath("suite.yaml").read_text(encoding="utf-8")
    values = Document.parse(text, "suite.yaml").values
    tasks = {name: SuiteTask(**task) for name, task in values["tasks"].items()}
    return Standard(values["version"], values["replicates"], tasks)


def _known_tag(typed: str) -> str:
    if (tag := re.sub(r"[\s_]+", "-", typed.strip().lower())) not in standard().tags:
        raise ValueError(f"{typed} is not a tag. The tags are {', '.join(standard().tags)}")
    return tag


def _this_version(version: int) -> int:
    if version != standard().version:
        raise ValueError(
            f"this release has version {standard().version} of the suite, and no other"
        )
    return version


class Suite(Options):
    version: Annotated[Size, AfterValidator(_this_version)] = Field(
        default_factory=lambda: standard().version
    )
    quick: bool = Field(default=False, description="a tenth of the replicates")
    tags: OneOrMore[Annotated[Text, AfterValidator(_known_tag)]] = Field(
        default=[], description="only the tasks that have one of these"
    )

    @property
    def replicates(self) -> int:
        return standard().replicates // (QUICK_SHARE if self.quick else 1)

    @property
    def tasks(self) -> dict[str, SuiteTask]:
        every = standard().tasks.items()
        return {n: task for n, task in every if not self.tags or set(self.tags) & set(task.tags)}
