"""A feature model's findings in words."""

import numpy as np
import pandas as pd

from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.sections import more, size_of
from paintbox.core.summaries.wording import counted, name, percent, span
from paintbox.inference.chains import Chains
from paintbox.models.features.estimate import Estimate
from paintbox.models.features.state import Draw
from paintbox.samplers.arrays import Floats
from paintbox.tables import EncodedTable

_FEATURES = 20
_COLUMNS = 5
_SURE = 0.9


def findings(
    table: EncodedTable, chains: Chains[Draw], estimate: Estimate, weights: pd.DataFrame
) -> list[Section]:
    found = len(weights)
    low, high = np.quantile(chains.traces["n_features"], [0.05, 0.95], method="nearest")
    fitted = estimate.offsets + estimate.probabilities.T @ estimate.weights
    unexplained = float(np.nanmean((table.cells.T - fitted) ** 2))
    lead = (
        f"They explain {percent(max(0.0, 1 - unexplained))} of the variance of the average column."
        if found
        else "No feature is held by much the same rows from draw to draw."
    )
    spread = f"Nine draws in ten have {span(low, high)} features, counting those that come and go."
    sections = [Section(f"{size_of(table)}: {counted(found, 'feature')}", (lead, spread))]
    sections += [_feature(k, estimate, weights) for k in range(min(found, _FEATURES))]
    return sections + more(found, _FEATURES, "feature", ".features and .weights")


def _feature(k: int, estimate: Estimate, weights: pd.DataFrame) -> Section:
    probabilities: Floats = estimate.probabilities[k]
    holders = int((probabilities > 0.5).sum())
    sure = float((np.maximum(probabilities, 1 - probabilities) >= _SURE).mean())
    strongest = np.argsort(-np.abs(estimate.weights[k]), kind="stable")[:_COLUMNS]
    effects = [f"{name(weights.columns[d])} {weights.to_numpy()[k, d]:+.3g}" for d in strongest]
    return Section(
        f"Feature {k}: {counted(holders, 'row')} ({percent(holders / len(probabilities))})",
        (
            f"Strongest effects: {', '.join(effects)}.",
            f"In {percent(estimate.support[k])} of the draws; {percent(sure)} of the rows are sure either way.",
        ),
    )
