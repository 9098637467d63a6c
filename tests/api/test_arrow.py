"""Polars frames and Arrow tables give what the same DataFrame gives."""

import datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

import armabench
from tests.fixtures.running import run, shop, without_workers
from tests.helpers import seasonal, without_times

KEYS = {"id": ["store", "sku"], "value": "units", "known": "price"}
FORMS = {
    "polars": pl.from_pandas,
    "polars with days and categories": lambda f: pl.from_pandas(f).cast({"date": pl.Date, "store": pl.Categorical, "sku": pl.UInt8}),
    "arrow": pa.Table.from_pandas,
    "arrow in chunks": lambda f: pa.concat_tables(pa.Table.from_pandas(part, preserve_index=False) for part in (f[:5], f[5:])),
    "an arrow stream": lambda f: pa.Table.from_pandas(f, preserve_index=False).to_reader(7),
}  # fmt: skip


@pytest.fixture(autouse=True)
def _here(monkeypatch):
    without_workers(monkeypatch)


@pytest.mark.parametrize("form", FORMS)
def test_forecast_score_and_run_take_each_form(form, tmp_path):
    whole = shop(51)
    whole.loc[7, "units"] = np.nan  # a null, in polars
    past, future = (
        whole[whole["date"] < "2022"],
        whole[whole["date"] >= "2022"].drop(columns="units"),
    )

    def results(convert):
        ahead = armabench.forecast(
            convert(past), 3, model="fast_arima", future=convert(future), **KEYS
        )
        config = {"data": {"frame": convert(past), **KEYS}, "models": ["theta"]}
        folder = run(config, tmp_path).folder
        again = without_times(run(folder / "resolved.yaml", tmp_path).summary)
        return ahead, armabench.score(ahead, convert(whole), **KEYS).sentence, again

    (ahead, sentence, summary), expected = results(FORMS[form]), results(lambda frame: frame)
    np.testing.assert_array_equal(ahead["forecast"], expected[0]["forecast"])
    assert ahead["time"][0] == (datetime.date if "days" in form else datetime.datetime)(2022, 1, 1)
    assert sentence == expected[1]
    pd.testing.assert_frame_equal(summary, expected[2])


@pytest.mark.parametrize("column", [pl.Series, pa.array, lambda y: pa.chunked_array([y])])
def test_a_column_is_a_series(column):
    found, expected = (
        armabench.fit(y, "theta", period=12).forecast(3).mean
        for y in (column(seasonal()), seasonal())
    )
    np.testing.assert_array_equal(found, expected)


def test_fast_arima_keeps_a_polars_frames_names():
    x = np.random.default_rng(0).normal(size=99)
    table = pl.DataFrame({"y": seasonal(99) + 8 * x, "price": x})
    model = armabench.FastArima(period=12).fit(table["y"][:96], table[:96].select("price"))
    assert model.coefficients["price"] == pytest.approx(8, abs=0.5)
    assert len(model.forecast(3, X=table[96:].select("price"))) == 3


def test_a_lazy_frame_is_told_what_to_do():
    with pytest.raises(armabench.InputError, match=r"polars\.LazyFrame; call its collect"):
        armabench.forecast(pl.from_pandas(shop()).lazy(), 1)


def test_a_column_that_arrow_does_not_know_is_told_what_to_do():
    with pytest.raises(armabench.InputError, match="cast it to Float64"):
        armabench.forecast(pl.DataFrame({"y": range(9)}).cast(pl.Int128), 1)


def test_a_masked_value_is_a_gap():
    y = np.ma.masked_equal([1, 2, 3, -999, 2, 1, 3, 2], -999)
    assert armabench.fit(y, "mean").forecast(1).mean.tolist() == [2]
    assert armabench.FastArima(order=(0, 0, 0)).fit(y).coefficients["mean"] == pytest.approx(2)


def test_a_run_takes_an_array_as_it_takes_a_series(tmp_path):
    found, bare, expected = (
        without_times(run({"data": data, "models": ["theta"]}, tmp_path).summary)
        for data in ({"frame": seasonal(), "period": 1}, seasonal(), pd.Series(seasonal()))
    )
    pd.testing.assert_frame_equal(found, expected)
    pd.testing.assert_frame_equal(bare, expected)


def test_ds_and_y_need_no_keys_and_a_tie_is_called_one():
    days = pd.date_range("2001-01-01", periods=96, freq="MS")
    frame = pd.DataFrame({"ds": days, "y": seasonal(), "x": np.sin(np.arange(96))})
    ahead = armabench.forecast(frame[:-4], 4, model="seasonal_naive", quantiles=[0.9999999, 0.5])
    assert ahead["forecast"].tolist() == frame["y"][-16:-12].tolist()
    assert list(ahead)[-2:] == ["q_0.9999999", "q_0.5"]
    assert armabench.score(ahead, frame).sentence.endswith("season would have done as well.")
