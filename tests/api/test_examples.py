"""Every public function documents its parameters, and has an example that gives what it shows."""

import doctest
import inspect
import re

import numpy as np
import pandas as pd
import pytest

import armabench
from armabench.api.fitted import FittedModel
from armabench.api.results import Results

# These serve the package's own models, and the manual names none of them.
INNER = {"Forecast.of", "Forecast.pick", "Forecast.table"}


def is_method(member):
    return inspect.isfunction(member) or inspect.ismethod(member)


def public_callables():
    exported = [getattr(armabench, name) for name in armabench.__all__]
    for thing in [*exported, Results, FittedModel]:
        if inspect.isclass(thing) and issubclass(thing, Exception):
            continue
        if thing in exported:
            yield thing
        if inspect.isclass(thing):
            for name, method in inspect.getmembers(thing, is_method):
                if not name.startswith("_") and method.__qualname__ not in INNER:
                    yield method


PUBLIC = list(public_callables())
each_public = pytest.mark.parametrize("thing", PUBLIC, ids=lambda thing: thing.__qualname__)


@each_public
def test_it_documents_each_parameter_and_no_other(thing):
    arguments = inspect.getdoc(thing).partition("Args:")[2].partition("Example:")[0]
    documented = re.findall(r"(?m)^    \**(\w+):", arguments)
    assert documented == [name for name in inspect.signature(thing).parameters if name != "self"]


@each_public
def test_its_example_gives_what_it_shows(thing, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {name: getattr(armabench, name) for name in armabench.__all__}
    names |= {"armabench": armabench, "np": np, "pd": pd}
    example = doctest.DocTestParser().get_doctest(inspect.getdoc(thing), names, "", None, 0)
    failed, attempted = doctest.DocTestRunner().run(example)
    assert attempted
    assert not failed
