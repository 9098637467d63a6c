"""What a run folder holds beside its page, and the words around the charts."""

import html
import re

import numpy as np
import pandas as pd
import pytest
from PIL import Image

import armabench
from armabench.analysis.digest import mismatches
from armabench.analysis.ranking import pivot_table, ranked_table
from armabench.api.report import report_runs
from armabench.core import formats
from armabench.models.base import Role
from armabench.report import build
from armabench.report.charts.chart import Looks, thinned
from armabench.report.sections import explorer
from tests.report.names import HOSTILE, LABEL


def text_of(folder):
    return html.unescape((folder / "report.html").read_text(encoding="utf-8").split("<script>")[0])


def test_names_stay_text_in_csv_markdown_and_latex(folders):
    names = set(pd.read_csv(folders["panel"] / "scores.csv")["series"])
    assert names >= {"'=SUM(A1)", *HOSTILE[1:-1], "\ufffd[2J"}
    assert set(armabench.load(folders["panel"]).scores["series"]) >= set(HOSTILE)
    table = ranked_table(report_runs([folders["panel"]]).digests)
    assert r"\<i\>\$a\_\$\</i\>\|\[/b\]" in formats.markdown(table)
    assert r"\textless{}i\textgreater{}\$a\_\$" in formats.latex(table)


def test_runs_on_other_data_or_schemes_are_flagged(folders):
    digests = report_runs([folders["panel"], folders["sweep"]]).digests
    assert mismatches(digests[:1] * 2) == []
    data, scheme = mismatches(digests)
    assert "different data" in data
    assert "horizon" in scheme


def test_the_pivot_marks_the_lowest_in_each_cell(folders):
    table = pivot_table(report_runs([folders["sweep"]]).digests)
    assert len(table.marked) == len(table.rows) == 8
    for row, place in table.marked:
        assert float(table.rows[row][place]) == min(map(float, table.rows[row][2:]))


def test_a_figure_for_a_paper_names_its_cell_and_keeps_names_as_text(folders):
    report_runs([folders["sweep"]], figures="svg")
    figure = html.unescape((folders["sweep"] / "figures/steps.svg").read_text(encoding="utf-8"))
    assert "Where data.phi = 0.5, data.T = 100" in figure
    assert LABEL in figure


@pytest.mark.parametrize("name", ["loss.png", "forecast.png", "figures/tuning.png"])
def test_pictures_show_coloured_marks(folders, name):
    pixels = np.asarray(Image.open(folders["single"] / name), int)
    assert (np.ptp(pixels, axis=2) > 80).sum() > 300


def test_captions_describe_only_what_is_drawn(folders):
    text = text_of(folders["single"])
    assert "A dot marks the weights" in text
    assert "Flat lines" not in text  # the network's loss is on logs, and the others' is not
    assert "oracle" not in text


def test_the_page_says_what_a_regressor_contributes(folders):
    text = text_of(folders["single"])
    assert "<td>price</td>" in text.partition("What each regressor contributes")[2]
    assert "given the actual values of price" in text


@pytest.mark.parametrize("horizon", [1, 28, 90])
def test_long_series_keep_to_their_share_of_a_page_of_10_000(monkeypatch, tmp_path, horizon):
    monkeypatch.setattr(explorer, "LARGEST_PAGE", explorer.LARGEST_PAGE // 1000)
    monkeypatch.setattr(build, "picture", lambda chart: b"")
    dates, random = pd.date_range("2020-01-01", periods=900), np.random.default_rng(0)
    frame = pd.concat(
        pd.DataFrame({"unique_id": f"item {i}", "ds": dates, "y": random.normal(500, 60, 900)})
        for i in range(10)
    )
    evaluation = {"horizon": horizon, "test": 180, "step": horizon}
    config = {"data": frame, "models": ["theta", "drift", "mean"], "evaluation": evaluation}
    (pack,) = re.findall(
        'data-views="(.*?)"', text_of(armabench.run(config, out=tmp_path, jobs=1).folder)
    )
    assert len(pack) * 1000 < 23e6


def test_thirty_models_have_thirty_looks_and_ten_have_ten_colours():
    looks = list(Looks({f"m{i}": Role.CONTENDER for i in range(30)}).values())
    assert (len(set(looks)), len({look.colour for look in looks[:10]})) == (30, 10)


@pytest.mark.parametrize("spike", [3, 5000, 10_020])
def test_thinning_keeps_a_spike_wherever_it_is(spike):
    values = np.random.default_rng(0).normal(size=10_023)
    values[spike] = 50
    kept = thinned(values, 200)
    assert spike in kept
    assert len(kept) <= 205
