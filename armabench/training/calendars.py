"""The kinds of clock that series are recorded on, with the lengths and horizons usual for each."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Calendar:
    periods: tuple[float, ...]
    lengths: tuple[int, int]  # the logarithm of a series' length is uniform between these
    horizon: int
    pace: float  # the steps over which its level changes noticeably

    @property
    def period(self) -> float:
        return self.periods[0] if self.periods else 1

    @property
    def is_slow(self) -> bool:
        """Whether steps are weeks or more, where trends matter more than day types do."""
        return len(self.periods) < 2


YEARLY = Calendar((), (14, 70), 7, 1)
UNDATED = Calendar((), (40, 2400), 32, 12)
QUARTERLY = Calendar((4,), (20, 200), 9, 4)
MONTHLY = Calendar((12,), (36, 420), 22, 12)
DAILY = Calendar((7, 365.25), (60, 2600), 36, 90)
HOURLY = Calendar((24, 168), (400, 2800), 54, 170)

# Each with its share of the training.
CALENDARS = (
    (11, YEARLY),
    (13, UNDATED),
    (9, QUARTERLY),
    (20, MONTHLY),
    (2, Calendar((12,), (400, 2600), 30, 12)),
    (6, Calendar((365.25 / 7,), (60, 1500), 30, 52)),
    (17, DAILY),
    (1, Calendar((5, 260.9), (60, 2400), 30, 65)),
    (0.4, Calendar((6, 313.1), (60, 2400), 30, 78)),
    (13, HOURLY),
    (3.5, Calendar((48, 336), (600, 3400), 100, 340)),
    (1.2, Calendar((96, 672), (900, 5000), 120, 670)),
    (0.4, Calendar((144, 1008), (1000, 6000), 160, 1000)),
    (0.4, Calendar((288, 2016), (1500, 9000), 300, 2000)),
    (0.5, Calendar((8, 56), (100, 2000), 30, 56)),
    (0.3, Calendar((2,), (14, 100), 6, 2)),
    (0.3, Calendar((3,), (20, 300), 9, 3)),
    (0.3, Calendar((26,), (40, 500), 26, 26)),
    (0.3, Calendar((60,), (200, 2400), 60, 200)),
    (0.4, Calendar((365,), (500, 2600), 100, 200)),
)
