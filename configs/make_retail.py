"""Simulates a shop's daily sales. Run it, and it writes retail.csv beside itself."""

from pathlib import Path

import numpy as np
import pandas as pd


def retail_panel(stores=2, items=15, days=540, ahead=28, seed=0):
    """Counts with a weekly pattern, promotions and prices; some items are new or discontinued.

    The last `ahead` days have their planned prices and promotions, and no sales yet.
    """
    rng, time = np.random.default_rng(seed), np.arange(days + ahead)
    dates = pd.date_range("2023-01-02", periods=len(time))
    parts = []
    for store in range(stores):
        week = np.exp(np.array([-0.2, -0.25, -0.15, 0, 0.2, 0.4, 0]) + rng.normal(0, 0.08, 7))
        for item in range(items):
            promo = np.repeat(rng.random(len(time) // 4 + 1) < 0.1, 4)[: len(time)]
            usual = rng.uniform(2, 10)
            drift = np.repeat(rng.normal(0, 0.06, len(time) // 30 + 1), 30)[: len(time)]
            price = np.round(usual * np.exp(drift) * np.where(promo, 0.8, 1), 2)
            level = np.exp(rng.normal(0.8, 1.2) + np.cumsum(rng.normal(0, 0.01, len(time))))
            rate = level * week[time % 7] * (price / usual) ** -rng.uniform(0.5, 2.5)
            rate *= np.where(promo, rng.uniform(1.3, 2.2), 1)
            units = np.where(time < days, rng.negative_binomial(12, 12 / (12 + rate)), np.nan)
            first = rng.integers(days - 200, days - 45) if rng.random() < 0.1 else 0
            last = (
                rng.integers(days - 120, days - 40) if not first and rng.random() < 0.05 else None
            )
            columns = {"store": f"S{store + 1}", "sku": f"item {item + 1:02}", "date": dates}
            columns |= {"units": units, "price": price, "promo": promo.astype(int)}
            parts.append(pd.DataFrame(columns).iloc[first:last])
    return pd.concat(parts, ignore_index=True)


if __name__ == "__main__":
    retail_panel().astype({"units": "Int64"}).to_csv(
        Path(__file__).with_name("retail.csv"), index=False
    )
