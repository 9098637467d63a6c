"""The examples in the README and docs/ run: the walk-throughs as written, the rest made smaller."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from armabench.core import limits
from armabench.data import DATA
from armabench.evaluation.metrics import METRICS
from armabench.models import MODELS
from tests.helpers import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(DOCS.rglob("*.md"))]
BLOCK = re.compile(r"^```(yaml|python|console)\n(.*?)^```", re.M | re.S)

# What each walk-through teaches, as patterns that both its page and a fresh run must hold.
WALK_THROUGHS = {
    "network": [
        r"(?m)^oracle .*\nlstm +[\d.]+ +[\d.]+ to .*\nfast_arima .*\nmean ",
        r"(?s)lstm is closest to the optimum.*unlikely\s+to\s+be\s+chance",
    ],
    "my-file": [
        r"132 points, monthly,\s+period 12",
        r"Fitted auto",
        r"(?m)(^(auto|ets|log_arima) .*\n){3}seasonal_naive .*\nnaive ",
        r"61 origins that could be chance",
        r"Forecasting with \w+, the best model of the run",
        r"(?s)Over 12 of 12 forecasts.*last season would have done worse",
    ],
    "notebook": [
        r"(?m)^mine +0\.\d+",
        r"(?s)fast_arima has \d+% lower RMSSE.*unlikely\s+to\s+be\s+chance",
        r"A +2024-05-20",
        r"Over 56 of 56 forecasts in 8 series",
    ],
}


def reduced(config):
    """Short series, one replicate, few steps, and the first value of each swept list."""
    config = re.sub(r"(T: \[?)\d{4,}[\d, ]*", r"\g<1>400", config)
    config = re.sub(r"replicates: \d+", "replicates: 1", config)
    config = re.sub(r"(?m)^(  (?:data|models)\.[\w.]+: \[(?:\[.*?\]|[^,\[]+)),.*", r"\1]", config)
    return re.sub(r"(?m)(^    - .*\n)(    - .*\n)+", r"\1", config)


def follow(text, cli, folder, resize=lambda config: config):
    """Do what a page says, in its order, and return what that printed.

    A block whose first line is `# NAME` is saved under that name. A config that no command
    mentions is run, and a block headed `# %%` is a cell of one notebook.
    """
    shutil.copytree(ROOT / "configs", folder / "configs")
    shutil.copy(ROOT / "configs/my_model.py", folder)
    for config in (folder / "configs").glob("*.yaml"):
        config.write_text(resize(config.read_text()))
    commands, printed, cells = re.findall(r"(?m)^\$ .*", text), [], []

    def python(name):
        done = subprocess.run([sys.executable, name], cwd=folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        return done

    for language, code in BLOCK.findall(text):
        name = re.match(r"# ([\w-]+\.(?:py|yaml))\n|", code)[1]
        if language == "yaml":
            (folder / (name or "example.yaml")).write_text(resize(code))
            if not (name and any(name in command for command in commands)):
                assert "model" in cli("run", name or "example.yaml").stdout
        elif language == "console":
            for script, line in re.findall(r"(?m)^\$ (?:python (\S+\.py)$|armabench (.*))", code):
                printed.append(python(script) if script else cli(*shlex.split(line, comments=True)))
        elif code.startswith("# %%"):
            cells.append(code)
        else:
            (folder / (name or "example.py")).write_text(code)
            printed.append(python(name or "example.py"))
    if cells:
        (folder / "notebook.py").write_text("\n".join(cells))
        printed.append(python("notebook.py"))
    return "\n".join(done.stdout + done.stderr for done in printed)


@pytest.mark.parametrize(
    "page",
    [p for p in PAGES if BLOCK.search(p.read_text()) and p.stem not in WALK_THROUGHS],
    ids=lambda p: p.stem,
)
def test_examples_run(page, cli, tmp_path):
    def resize(config):  # `auto` is most of the time that the guides' configs take
        return reduced(
            config.replace("\n  auto:\n", "\n") if page.parent.name == "guides" else config
        )

    text = page.read_text()
    if page.stem == "findings":  # the studies differ only in their configs, so one sweep will do
        text = re.sub(r"sweep (configs/study(?!7))", r"check \1", text)
    follow(text, cli, tmp_path, resize)


@pytest.mark.parametrize("name", WALK_THROUGHS)
def test_a_walk_through_says_what_its_page_shows(name, cli, tmp_path):
    text = (DOCS / "guides" / f"{name}.md").read_text()
    printed = follow(text, cli, tmp_path)
    for pattern in WALK_THROUGHS[name]:
        assert re.search(pattern, text), f"the page no longer shows {pattern}"
        assert re.search(pattern, printed), f"{pattern} is not in:\n{printed}"


@pytest.mark.parametrize("page", PAGES, ids=lambda p: p.stem)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]+))?\)", page.read_text()):
        linked = page.parent / target if target else page
        assert linked.exists(), target
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text())
            anchors = [re.sub(r"[^\w -]", "", line).lower().replace(" ", "-") for line in headings]
            assert anchor in anchors, f"{target}#{anchor}"


def test_the_docs_state_every_limit_and_the_shipped_plug_in():
    table = (DOCS / "config.md").read_text().partition("## Limits")[2]
    stated = {int(figure.replace(",", "")) for figure in re.findall(r"\d[\d,]*\d", table)}
    assert stated == {value for name, value in vars(limits).items() if name.isupper()}
    assert (ROOT / "configs/my_model.py").read_text() in (DOCS / "plugins.md").read_text()


@pytest.mark.parametrize(
    ("page", "names"),
    [("models", list(MODELS)), ("config", list(DATA)), ("methods", [m.name for m in METRICS])],
    ids=["models", "data", "metrics"],
)
def test_every_type_and_metric_is_documented(page, names):
    text = (DOCS / f"{page}.md").read_text()
    assert [name for name in names if f"`{name}`" not in text] == []


def test_the_architecture_page_names_real_files():
    paths = re.findall(r"`([\w/]+(?:\.py|/))`", (DOCS / "architecture.md").read_text())
    homes = (ROOT, ROOT / "armabench", ROOT / "armabench/kernels")
    assert paths
    assert [path for path in paths if not any((home / path).exists() for home in homes)] == []
