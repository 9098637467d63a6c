"""Reports and output files say only what is so."""

import base64
import datetime
import html
import re
import zlib

import numpy as np
import openpyxl
import pandas as pd
import pytest
from typer.testing import CliRunner

import armabench
from armabench.analysis.ranking import pivot_table
from armabench.api.report import report_run
from armabench.cli.main import app
from tests.fixtures.running import resume, run, without_workers
from tests.helpers import arma, dataset, seasonal
from tests.store.test_format import execute

AIRLINE = {"type": "dataset", "name": "airpassengers"}


@pytest.fixture(autouse=True)
def _in_this_process(monkeypatch):
    without_workers(monkeypatch)


def text_of(page):
    return html.unescape(page.read_text("utf-8").split("<script>")[0])


def forecast_to(path, frame, *flags):
    frame.to_parquet(source := path.with_name("data.parquet"))
    done = CliRunner().invoke(
        app, ["forecast", str(source), "--horizon", "2", "-o", str(path), *flags]
    )
    assert done.exit_code == 0, done.output
    return path


def test_the_headline_names_a_failure_and_the_page_its_line(write, tmp_path):
    code = write(
        "own.py",
        "import json\nclass Own:\n    def fit(self, history, context):\n        json.loads('{')\n",
    )
    folder = run({"data": AIRLINE, "models": {"own": {"type": f"{code}:Own"}}}, tmp_path).folder
    assert report_run(folder)["verdict"].endswith("Note that own failed.")
    assert f"(at {code}, line 4)" in text_of(folder / "report.html").partition("</header>")[0]


def test_after_a_resume_every_figure_is_current_or_gone(tmp_path):
    folder = run({"data": AIRLINE, "models": ["theta", "drift"]}, tmp_path).folder
    execute(
        folder, "DELETE FROM outcomes WHERE task IN (SELECT id FROM tasks WHERE label = 'drift')"
    )
    report_run(folder, figures="svg")
    assert "drift" not in (folder / "figures/ranking.svg").read_text()
    (folder / "figures/mine.svg").write_text("the user's own")
    resume(folder)
    report_run(folder)
    assert "drift" in (folder / "figures/ranking.svg").read_text()
    execute(folder, "DELETE FROM outcomes; UPDATE meta SET value = 99 WHERE key = 'revision'")
    report_run(folder)
    assert [path.name for path in folder.rglob("*.??g")] == ["mine.svg"]


def test_each_row_of_a_pivot_is_in_its_own_metric(tmp_path):
    config = {
        "data": AIRLINE,
        "models": ["theta", "drift"],
        "sweep": {"evaluation.metric": ["rmse", "mape"]},
    }
    results = run(config, tmp_path)
    table = pivot_table([report_run(results.folder)])
    summary = results.summary.drop_duplicates("model").set_index("model")
    for metric, *cells in table.rows:
        np.testing.assert_allclose(
            list(map(float, cells)), summary.loc[table.headers[1:], metric], rtol=5e-3
        )
    page = text_of(results.folder / "report.html")
    assert table.rows[1][1] in page.partition("whichever ranks that row")[0]
    assert {"ranking-rmse.png", "ranking-mape.png"} <= {
        path.name for path in (results.folder / "figures").iterdir()
    }


@pytest.mark.parametrize(
    "evaluation",
    [
        {"test": 36, "horizon": 36},
        {"test": 4, "horizon": 2},
        {"test": 48, "horizon": 12, "step": 12},
    ],
)
def test_following_the_advice_gives_a_test(tmp_path, evaluation):
    config = {"data": AIRLINE, "models": ["theta"], "evaluation": evaluation}
    advice = re.findall(r"(horizon|step|test) to (\d+)", run(config, tmp_path).verdict)
    config["evaluation"] = evaluation | {key: int(value) for key, value in advice}
    assert 0 < config["evaluation"]["test"] <= 72
    assert re.search(r"\(p [=<]", run(config, tmp_path).verdict)


def test_a_season_that_grows_gets_the_orders_of_its_logs(tmp_path):
    def diagnosis(values, **keys):
        return armabench.diagnose(pd.Series(values), period=12, out=tmp_path, **keys)["value"]

    plain, logs = (
        diagnosis(dataset("airpassengers")),
        diagnosis(dataset("airpassengers"), transform="log"),
    )
    assert "season grows with the level" in repr(plain)
    assert (plain.seasonal_ar, plain.seasonal_ma) == (logs.seasonal_ar, logs.seasonal_ma) == (0, 1)
    assert logs.stages[-1].correlogram.acf[11] == pytest.approx(-0.387, abs=5e-4)  # Box and Jenkins
    assert "grows" not in repr(logs) + repr(diagnosis(seasonal(240)))
    with pytest.raises(armabench.InputError, match="needs values above 0"):
        diagnosis(seasonal() - 60, transform="boxcox")


def monthly(values, start="2015-01-01", **columns):
    return pd.DataFrame(
        {**columns, "date": pd.date_range(start, periods=len(values), freq="MS"), "y": values}
    )


@pytest.mark.parametrize("transform", ["null", "log"])
def test_a_page_gives_the_mean_as_expected_and_a_median_that_differs_by_its_name(
    tmp_path, transform
):
    y, model = 100 * np.exp(arma(400)[0]), f"{{type: mean, transform: {transform}}}"
    page = text_of(forecast_to(tmp_path / "x.html", monthly(y), "--model", model))
    assert float(re.search(r"(\d+) is expected", page)[1]) == pytest.approx(y.mean(), rel=0.1)
    assert ("The median is" in page) == (transform == "log")


def test_each_caveat_stands_on_the_series_that_it_is_true_of(tmp_path):
    frames = [
        monthly(seasonal(50, seed=i), id=f"s{i}").assign(price=np.arange(50) % 2.0)
        for i in range(22)
    ]
    for i, frame in enumerate(frames):
        frame.loc[48:, ["y", "price"]] = [np.nan, 10 + i if i < 12 else 1]
    page = forecast_to(
        tmp_path / "x.html", pd.concat(frames), "--known", "price", "--value", "y"
    ).read_text("utf-8")
    views = (
        zlib.decompress(base64.b64decode(re.search('data-views="(.*?)"', page)[1]))
        .decode()
        .split("\0")
    )
    assert [re.findall(r"price reaches (\d+)", view) for view in views] == [
        [str(10 + i)] * (i < 12) for i in range(22)
    ]
    assert len(re.findall(r"price reaches \d+[^<]*</td><td>s\d+<", page)) == 12
    assert page.count("combined simnet") == 1


def cells(path):
    return list(
        openpyxl.load_workbook(path).active.iter_rows(min_row=2, max_col=2, values_only=True)
    )


def test_a_workbook_keeps_long_ids_as_text(tmp_path):
    ids = [1234567890123456781, 1234567890123456782]
    frame = pd.concat(monthly(seasonal(9), id=id_) for id_ in ids)
    rows = cells(forecast_to(tmp_path / "x.xlsx", frame, "--id", "id", "--model", "naive"))
    assert [row[0] for row in rows[::2]] == list(map(str, ids))


@pytest.mark.parametrize(
    ("change", "start", "first"),
    [
        (lambda dates: dates.dt.to_period("M"), "2020-01-01", datetime.datetime(2020, 10, 1)),
        (lambda dates: dates.dt.date, "2020-01-01", datetime.datetime(2020, 10, 1)),
        (lambda dates: dates, "1850-01-01", "1850-10-01"),
        (lambda dates: dates.dt.date, "1850-01-01", "1850-10-01"),
    ],
)
def test_a_workbook_shows_every_date(tmp_path, change, start, first):
    frame = monthly(seasonal(9), start)
    rows = cells(
        forecast_to(
            tmp_path / "x.xlsx", frame.assign(date=change(frame["date"])), "--model", "naive"
        )
    )
    assert rows[0][1] == first
