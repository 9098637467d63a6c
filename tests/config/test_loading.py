import json

import jsonschema
import pytest
import yaml

from armabench import InputError
from armabench.config.document import Document
from armabench.config.experiment import load_experiment
from armabench.config.schema import json_schema
from armabench.runner.plan import Planner
from tests.helpers import PLUGINS, ROOT, monthly_csv, seasonal

BASE = "data: {type: ar, phi: 0.5}\nmodels: {naive: }\n"
SHIPPED = sorted((ROOT / "configs").glob("*.yaml"))
NEED_MORE = ("industrial_production", "peers", "retail")  # a download, a package, a data file


@pytest.mark.parametrize(
    ("typed", "value"),
    [("1e-3", 0.001), ("2e4", 20000), ("-.5", -0.5), ("010", 10), ("20_000", 20000), ("80:20", "80:20"),
     ("NO", "NO"), ("True", True), ("'010'", "010"), ("2016-01-01", "2016-01-01"), ("~", None)],
)  # fmt: skip
def test_scalars_follow_yaml_1_2(typed, value):
    assert Document.parse(f"key: {typed}", "a.yaml").values == {"key": value}


def test_loose_forms_mean_the_same_work(write):
    loose = (
        "data: {type: ar, phi: .5, T: 2e4}\nmodels:\n  a: &net {type: lstm}\n  b: "
        "{<<: *net, layers: 1}\n  lstm:\n"
    )
    (cell,) = load_experiment(write("a.yaml", loose)).cells
    assert (cell.data.options.phi, cell.data.options.T) == ([0.5], 20000)
    assert len({block.spec for block in cell.models.values()}) == 1


def test_all_mistakes_come_together_each_with_its_line(write):
    config = write("a.yaml", """\
        seed: 1
        data: {type: csv, path: x.csv, start: 2016-02-30}
        models:
          lstm:
            hiden_units: 4
            layers: true
          arma:
        evaluation: {test: 80:20}
        seed: 2
        replicate: 3
        expect: {lstm: {rmze: {max: 1}}}
        """)  # fmt: skip
    with pytest.raises(InputError) as error:
        load_experiment(config)
    expected = [
        "2: data.start: 2016-02-30 is not a date",
        "5: models.lstm.hiden_units is not an option. Did you mean hidden_units?",
        "6: models.lstm.layers must be a whole number, not true",
        "7: models.arma.type: arma is not a type",
        "8: evaluation.test: 80:20 is not a fraction",
        "9: seed is given twice, on lines 1 and 9",
        "10: replicate is not an option. Did you mean replicates?",
        "11: expect.lstm.rmze is not a summary column. Did you mean rmse?",
    ]
    for line, start in zip(str(error.value).splitlines(), expected, strict=True):
        assert line.startswith(f"{config}:{start}")


BOMB = "a0: &a0 [1, 1, 1, 1, 1, 1, 1, 1, 1]\n" + "".join(
    f"a{i}: &a{i} [{', '.join([f'*a{i - 1}'] * 9)}]\n" for i in range(1, 12)
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "a block with the keys"),
        ("data:\n\ttype: ar", ":2: .*tabs"),
        ("a: !!python/object/apply:os.getcwd []", ":1: the tag"),
        ("a: " + "[" * 5000, "nesting"),
        ("a: &a [*a]", "nesting"),
        (BOMB, "aliases"),
        ("#" * 1_000_001, "bytes"),
        (BASE.replace("0.5", "0.5, T: 1e9"), ":1: data.T must"),
        (BASE + "evaluation: {horizon: 10001}", ":3: evaluation.horizon must"),
        (BASE + "evaluation: {test: 5, horizon: 6}", ":3: .*raise test or lower horizon"),
        (BASE + "evaluation: {levels: [0.95]}", "write 95"),
        (BASE + "evaluation: {levels: [95, 95.0000001]}", ":3: .*levels must differ"),
        (BASE.replace("0.5", "0.5, T: 20000") + f"evaluation: {{test: 6999, horizon: 1000, levels: {list(range(5, 100, 10))}}}", ":3: .*10 levels.*fewer levels"),
        (BASE.replace("naive: ", "lstm: {hidden_units: 100000}"), ":2: .*(limit|at most)"),
        (BASE.replace("naive: ", "lstm: {max_steps: 1e9}"), ":2: .*max_steps must be at most"),
        (BASE.replace("naive: ", "fast_arima: {max_p: 100000}"), ":2: .*max_p must be at most"),
        (BASE + "sweep:\n  data.phi:\n    - 0.5\n    - 1.5", ":6: data: phi = \\[1.5\\] is not stationary"),
        (BASE + "sweep: {data.phii: [0.1]}", ":3: data.phii is not an option"),
        (BASE + f"sweep: {{seed: {list(range(2000))}, data.T: {list(range(50, 2050))}}}", "4,000,000 cells.*8,000,000 tasks"),
        (BASE.replace("naive: ", "lstm: {tune: {space: {layers: {low: 1.0, high: 3.0}}}}"), "space.layers must be a whole"),
        (BASE.replace("naive: ", "mean: {type: drift}"), "name of a baseline"),
        ("data: {type: dataset, name: lynx}\nmodels: {oracle: }", ":2: .*needs simulated data"),
        (BASE.replace("naive: ", f"m: {{type: '{PLUGINS}:Last', paws: 1}}"), "Did you mean pause"),
        (BASE.replace("naive: ", f"m: {{type: '{PLUGINS}:Lost'}}"), "Did you mean Last"),
    ],
    ids=lambda value: value[:30],
)  # fmt: skip
def test_bad_and_oversized_configs_are_refused_with_the_cause(write, text, message):
    with pytest.raises(InputError, match=message):
        load_experiment(write("a.yaml", text))


def test_paths_are_relative_to_the_config_but_to_the_working_folder_in_an_override(write, tmp_path):
    config = write("a.yaml", "data: {type: csv, path: x.csv}\nmodels: [naive]")
    assert load_experiment(config).cells[0].data.options.path == str(tmp_path / "x.csv")
    assert load_experiment(config, ["data.path=y.csv"]).cells[0].data.options.path == str(
        ROOT.cwd() / "y.csv"
    )


def test_an_override_pins_a_swept_key_or_replaces_its_list(write):
    config = write("a.yaml", BASE + "sweep: {data.T: [100, 200], seed: [1, 2]}")
    cells = load_experiment(config, ["data.T=300", "sweep.seed=[5, 6, 7]"]).cells
    assert [(cell.data.options.T, cell.settings) for cell in cells] == [
        (300, {"seed": s}) for s in (5, 6, 7)
    ]


@pytest.mark.parametrize(
    "config", [c for c in SHIPPED if c.stem not in NEED_MORE], ids=lambda c: c.stem
)
def test_a_resolved_config_plans_the_same_tasks(config, write):
    first = Planner(load_experiment(config))
    again = Planner(load_experiment(write("resolved.yaml", first.resolved)))
    assert again.plan.tasks == first.plan.tasks
    assert again.resolved == first.resolved


def test_resolved_records_the_guesses_about_a_file(write):
    write("x.csv", monthly_csv(seasonal()))
    config = write("a.yaml", "data: {type: csv, path: x.csv}\nmodels: [naive]")
    data = yaml.safe_load(Planner(load_experiment(config)).resolved)["data"]
    assert (data["period"], data["time"], data["date_format"]) == ([12], ["date"], "%Y-%m-%d")


def test_the_json_schema_accepts_shipped_configs_and_refuses_mistakes():
    validator = jsonschema.Draft202012Validator(json.loads(json.dumps(json_schema())))
    for config in SHIPPED:
        validator.validate(Document.parse(config.read_text(), "").values)
    for mistake in (
        "naive: {lag: 1}",
        "lstm: {layers: 0}",
        "x: {type: gru, chunk: 3}",
        "ets: {tune: {space: {a: 3}}}",
    ):
        assert not validator.is_valid(Document.parse(BASE.replace("naive: ", mistake), "").values)


def test_an_override_reaches_inside_swept_blocks(write):
    config = write(
        "a.yaml", BASE + "sweep: {data: [{type: ar, phi: 0.1, T: 200}, {type: white_noise}]}"
    )
    assert [cell.data.options.T for cell in load_experiment(config, ["data.T=77"]).cells] == [
        77,
        77,
    ]
