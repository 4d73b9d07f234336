"""`pb.evidence` on tables, as a user meets it. Its proofs are in exactness/test_table_evidence.py."""

import numpy as np
import pandas as pd
import pytest

import paintbox as pb
from paintbox.models.crosscat.evidence import particles

TABLE = pd.DataFrame(
    {
        "height": [1.52, 1.61, 1.83, np.nan, 1.79],
        "visits": [0, 3, 14, 9, 1],
        "smokes": [True, False, False, True, True],
        "town": ["a", "b", "c", "a", None],
    }
)
TYPES = {"height": "real", "visits": "count"}


def rough(table, model):
    with pytest.warns(pb.ConvergenceWarning, match="of 3 particles carry"):
        return pb.evidence(table, model, particles=3, steps=2, seed=0)


@pytest.mark.parametrize(
    "model", [pb.CrossCat(types=TYPES), pb.Multiview(types=TYPES)], ids=["CrossCat", "Multiview"]
)
def test_it_is_repeatable_and_in_the_columns_own_units(model):
    metres, quarters = rough(TABLE, model), rough(TABLE.assign(height=4 * TABLE["height"]), model)
    assert metres == rough(TABLE, model)
    assert metres.log_value - quarters.log_value == pytest.approx(4 * np.log(4))


def test_it_warns_when_a_few_of_many_particles_carry_it():
    table = pb.datasets.planted(12, 4, views=2, seed=0).table
    with pytest.warns(pb.ConvergenceWarning, match="About .* of 32 particles.*Raise steps="):
        pb.evidence(table, pb.CrossCat(), particles=32, steps=1, seed=0)


@pytest.mark.parametrize("shape", [(31, 2), (8, 6), (21, 4)])
def test_a_large_table_is_refused(shape):
    with pytest.raises(pb.DataError, match=f"only on small tables.* {shape[0]} x {shape[1]}.*logpdf"):
        pb.evidence(np.random.default_rng(0).normal(size=shape))


def test_what_it_cannot_serve_is_refused(monkeypatch):
    monkeypatch.setattr(particles, "_MOST_GROUPINGS", 100)
    with pytest.raises(TypeError, match="not OverlappingViews"):
        pb.evidence(TABLE, pb.OverlappingViews())
    model = pb.CrossCat(columns=pb.DirichletProcess(1e-9), apart=[["height", "visits"]], types=TYPES)
    with pytest.raises(ValueError, match="Give every column its view"):
        pb.evidence(TABLE, model, particles=2, seed=0)
