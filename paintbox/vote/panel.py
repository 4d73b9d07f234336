"""All the voters of a vote together: choosing and fitting them, polling them, and what each view does."""

from collections.abc import Hashable, Mapping
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
from sklearn.base import is_classifier

from paintbox.errors import DataError, DataWarning, warn
from paintbox.options import suggest
from paintbox.samplers.arrays import Ints
from paintbox.vote.ballots import Ballots, Voter, has_view
from paintbox.vote.default_voters import default_voters
from paintbox.vote.hierarchy import Hierarchy, by_view
from paintbox.vote.reading import classes_of
from paintbox.vote.views import take

Panel: TypeAlias = Mapping[Hashable, list[Voter]]
CONSTANT = "(constant)"


def voted_classes(y: Any, training: Ints) -> Any:
    """The classes of the training rows, commonest first. Not even this list may depend on held-out rows."""
    every = classes_of(y)[0]
    classes, counts = np.unique(y[training], return_counts=True)
    if len(classes) < 2:
        raise DataError(
            f"The {len(training)} rows that are not held out have at most one class. "
            "Give more rows of the rare classes, or lower holdout."
        )
    if len(classes) < len(every):
        warn(
            f"Every row of {np.setdiff1d(every, classes).tolist()} was held out, so the vote never predicts "
            "it. Give more such rows, or lower holdout.",
            DataWarning,
        )
    return classes[np.argsort(-counts, kind="stable")]


def class_codes(classes: Any, labels: Any) -> Ints:
    """Each label's position in `classes`, or -1."""
    return np.asarray(pd.Index(classes).get_indexer(pd.Index(labels)), dtype=np.int64)


def voters_by_view(voters: Any, views: Mapping[Hashable, Any]) -> dict[Hashable, list[Any]]:
    """A list of classifiers for each view. Views that a dict leaves out get the default ones."""
    chosen = voters if isinstance(voters, Mapping) else dict.fromkeys(views, voters)
    for name in chosen:
        if name not in views:
            raise ValueError(f"voters names the unknown view {name!r}. {suggest(name, views)}")
    found = {}
    for name, view in views.items():
        given = chosen.get(name)
        if given is None:
            given = default_voters(view)
        found[name] = list(given) if isinstance(given, list | tuple) else [given]
        if not found[name]:
            raise ValueError(f"View {name!r} has no voters. Give a classifier, or None for the defaults.")
        for voter in found[name]:
            if isinstance(voter, type) or not hasattr(voter, "__sklearn_tags__") or not is_classifier(voter):
                raise TypeError(
                    f"Each voter must be a scikit-learn classifier, such as LogisticRegression(), not {voter!r}."
                )
            if any(
                key.endswith("decision_function_shape") and how == "ovo"
                for key, how in voter.get_params().items()
            ):
                raise ValueError(f"{voter!r} scores pairs of classes. Use decision_function_shape='ovr'.")
    return found


def fit_voters(panel: Panel, views: Mapping[Hashable, Any], codes: Ints, folds: Ints) -> Ballots:
    """Fit every voter on its view, and return what they say out of fold."""
    cast = []
    for name, voters in panel.items():
        if not has_view(views[name]).any():
            message = f"View {name!r} is empty in every fitted row, so it always abstains. Check its columns."
            warn(message, DataWarning)
        for voter in voters:
            try:
                cast.append(voter.fit(views[name], codes, folds))
            except Exception as error:
                error.add_note(f"While fitting {voter.template!r} on view {name!r}.")
                raise
    return Ballots(np.stack(cast))


def poll(panel: Panel, positions: Mapping[Hashable, Ints], X: Any) -> Ballots:
    """What the fitted voters say of these rows."""
    cast = []
    for name, voters in panel.items():
        view = take(X, positions[name])
        cast += [voter(view) for voter in voters]
    return Ballots(np.stack(cast))


def tabulate(
    ballots: Ballots, codes: Ints, posterior: Hierarchy, views: Mapping[Hashable, Any]
) -> pd.DataFrame:
    """A row for each view. `error` is that of the view's own vote, on the rows that have the view."""
    table = by_view(ballots.margins(codes), np.ones(len(codes)), posterior)
    present = [*(has_view(view) for view in views.values()), np.ones(len(codes), dtype=bool)]
    errors = []
    for alone, rows in zip(np.eye(len(present)), present, strict=True):
        wrong = ballots.shares(Hierarchy(alone, posterior.voters).flat).argmax(axis=1) != codes
        errors.append(wrong[rows].mean() if rows.any() else np.nan)
    table = table[["weight", "gibbs_risk", "disagreement"]]
    table = table.assign(error=errors, missing=[1 - rows.mean() for rows in present])
    return table.set_axis(pd.Index([*views, CONSTANT], name="view", tupleize_cols=False))
