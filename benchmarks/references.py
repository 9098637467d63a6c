"""Regenerate the suite's reference results: python -m benchmarks.references [LABEL ...]

Without labels it runs every model, which takes under an hour on two cores.
"""

import dataclasses
import sys
import tempfile
from pathlib import Path

from armabench.analysis.suite.efficiency import Losses
from armabench.analysis.suite.references import SEED, References, read_references, write_references
from armabench.api.run import run_config
from armabench.api.suite import suite_config
from armabench.config.suite import standard
from armabench.core.observer import SILENT
from armabench.core.settings import Settings
from armabench.models import MODELS
from armabench.models.compose.assembly import traits_of
from armabench.store.reader import open_reader
from benchmarks.measure import cpu_seconds

PLAIN = (
    "fast_arima", "auto", "simnet", "subset_ar", "ets", "ces", "theta", "boosting", "lstm", "mlp",
    "fitted_oracle",
)  # fmt: skip
BLOCKS: dict[str, Settings] = {name: {"type": name} for name in PLAIN} | {
    "fast_arima posterior": {"type": "fast_arima", "estimate": "posterior"},
    "chronos-2": {"type": "chronos", "model": "amazon/chronos-2"},
}


def regenerate(label: str) -> None:
    """Run one model, and put its results in the place of its old ones."""
    began, block = cpu_seconds(), BLOCKS[label]
    with tempfile.TemporaryDirectory() as scratch:
        config = suite_config([{label: block}], [], SEED, quick=False)
        with open_reader(run_config(config, [], Path(scratch), None, None, SILENT)) as reader:
            losses, failed = Losses.of_run(reader), reader.progress().failed
    if failed:
        sys.exit(f"{label} failed on {failed} tasks; see why with armabench suite")
    revisions = traits_of(MODELS.build(block)).revisions
    about = {"block": block, "revisions": revisions, "cpu_seconds": round(cpu_seconds() - began)}
    old, version = read_references(), standard().version
    kept = {
        k: own for k, own in old.losses.models.items() if old.version == version and k in BLOCKS
    }
    losses = dataclasses.replace(losses, models=kept | losses.models)
    write_references(References(version, losses, old.about | {label: about}))
    print(f"{label}: {about['cpu_seconds']} CPU seconds", flush=True)


if __name__ == "__main__":
    for name in sys.argv[1:] or BLOCKS:
        regenerate(name)
