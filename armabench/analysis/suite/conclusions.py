"""What a suite run says in words: its verdict, and what must be known to read its scores."""

import pandas as pd

from armabench.analysis.suite.leaderboard import ALL, REFERENCE, RUN, points, span
from armabench.analysis.suite.references import SEED
from armabench.analysis.suite.scores import NO_RESULT, SuiteScores
from armabench.analysis.verdict import ALPHA, p_equals
from armabench.core.errors import count, listing
from armabench.models import ORACLES

SIMNET = (
    "simnet, and auto with it, was trained on most of these families of processes, though not on "
    "these draws."
)


def verdict_of(scores: SuiteScores) -> str:
    """State the best of the run's own models, and set it against its best rival."""
    about, table = scores.about, scores.by_tag
    overall = table[table["tag"] == ALL]
    own = overall[overall["source"] == RUN]
    best = own.iloc[int(own["model"].isin(ORACLES).argmin())]  # an oracle only if there is no other
    where = f"version {about['version']} of the suite"
    where = where if about["whole"] else f"{count(len(scores.tasks), 'task')} of {where}"
    where += ", in a quick run" * about["quick"]
    sentence = (
        f"{best['model']} has an efficiency of {points(best['efficiency'])} "
        f"({span(dict(best), 'efficiency')}) on {where}; 100 is the optimum."
    )
    tests = scores.comparisons
    tests = tests[(tests["model_a"] == best["model"]) & (tests["tag"] == ALL)]
    rivals = set(overall.loc[overall["source"].isin([RUN, REFERENCE]), "model"]) - set(ORACLES)
    rivals = set() if best["model"] in ORACLES else rivals
    for test in tests[tests["model_b"].isin(rivals)].head(1).to_dict("records"):
        gap, p = test["efficiency"], test["efficiency_p"]
        finding = "is unlikely to be chance" if p < ALPHA else "could be chance"
        sentence += (
            f" That is {points(abs(gap))} points {'above' if gap > 0 else 'below'} its best rival, "
            f"{test['model_b']}, which {finding} ({p_equals(p)})."
        )
    return sentence


def _fallbacks(by_task: pd.DataFrame) -> list[str]:
    own = by_task[(by_task["source"] == RUN) & (by_task["counts_as_baseline"] != "")]
    return [
        f"{model} is given the baseline's score on {count(len(rows), 'task')} ({reason}): "
        f"{listing(rows['task'], 50 if reason == NO_RESULT else 8)}."
        for (model, reason), rows in own.groupby(["model", "counts_as_baseline"], sort=False)
    ]


def caveats_of(scores: SuiteScores) -> list[str]:
    caveats = _fallbacks(scores.by_task)
    if scores.about["quick"]:
        caveats.append(
            "A quick run has a tenth of the replicates. It misses rare large errors, and so can "
            "flatter a weak model by several points. Cite a full one."
        )
    if scores.about["seed"] != SEED:
        caveats.append(
            f"The references are from seed {SEED}, so differences from them are not paired."
        )
    return [*caveats, SIMNET]
