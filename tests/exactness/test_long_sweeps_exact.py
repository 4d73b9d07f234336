"""The sweep of a long table, with its views on threads, against the enumerated posterior of a short one."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np

import paintbox as pb
from paintbox.inference.spare_threads import lend
from paintbox.models.crosscat import long_sweeps

from .cases import compare, model_of, posterior_of, run
from .harness import Swap, assert_twins

MODEL = model_of(pb.PitmanYor(0.4, 0.35))


def on_threads():
    with ThreadPoolExecutor(1) as spare, ThreadPoolExecutor(1, initializer=lend, initargs=(spare,)) as own:
        chain = own.submit(run, MODEL, draws=2_500, stride=1).result()
    return compare(chain, posterior_of(MODEL))


def the_same_every_sweep(exact, rng, views):
    return exact(np.random.default_rng(0), views)


def test_views_side_by_side(monkeypatch):
    monkeypatch.setattr(long_sweeps, "FEWEST_ROWS", 0)
    monkeypatch.setattr(long_sweeps, "FEWEST_CELLS", 0)
    assert_twins(on_threads, Swap(long_sweeps, "view_generators", the_same_every_sweep))
