"""`auto` has no options of its own."""

from armabench.core.tree import Forecaster
from armabench.models.auto.choosing import Selection
from armabench.models.base import Composite, SeededModel


class Auto(Composite, SeededModel):
    """The best forecast that we know how to make: a mean of the models that suit the data."""

    cost = 2
    revision = 2

    def build(self) -> Forecaster:
        return Selection()
