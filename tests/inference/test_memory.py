"""A fit that is too large is refused early, with the option that would help, and a run holds no more than it needs."""

import inspect
import re
import weakref

import numpy as np
import psutil
import pytest

import paintbox as pb
from paintbox.inference import memory
from paintbox.models.crosscat.sampler import CrossCatSampler

pytestmark = pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")

TABLE = pb.datasets.planted(120, 6, views=2, seed=1).table
OPTIONS = {"warmup": 5, "chains": 2, "workers": 1, "seed": 0}


@pytest.mark.parametrize(
    ("shape", "options", "remedy"),
    [
        ((10, 10_000), {"workers": 4}, "Lower workers="),
        ((10, 10_000), {"start": "together"}, "pairs of columns. Fit fewer columns"),
        ((5 * 10**7, 40), {"start": "together", "chains": 1, "keep": 1}, "encoded table. Fit a sample"),
        ((10**6, 10), {"draws": 5_000, "keep": 5_000}, "Lower keep="),
        ((100, 10), {"draws": 10**10}, "Lower draws="),
        ((5 * 10**7, 40), {"method": "variational", "start": "together", "draws": 1}, "encoded table"),
        ((100, 10), {"method": "variational", "draws": 10**10}, "Lower draws="),
    ],
)
def test_sizes_alone_refuse_a_fit_before_encoding(shape, options, remedy, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2.2e8)
    monkeypatch.setattr(pb.CrossCat, "bind", None)
    with pytest.raises(MemoryError, match=f"needs about .*B of memory, and 220.* MB is available.*{remedy}"):
        pb.fit(np.broadcast_to(0.0, shape), **options)


@pytest.mark.parametrize(
    ("model", "method"),
    [
        (pb.CrossCat, "gibbs"),
        (pb.CrossCat, "variational"),
        (pb.OverlappingViews, "gibbs"),
        (pb.LatentFeatures, "gibbs"),
    ],
)
def test_a_tables_fixed_limits_come_before_memory(model, method, monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 1e3)
    with pytest.raises(pb.DataError, match="10,001 columns, and the limit"):
        pb.fit(np.broadcast_to(0.0, (5, 10_001)), model(), method=method)


def test_a_file_is_refused_before_its_affinities(tmp_path, monkeypatch):
    TABLE.to_csv(tmp_path / "table.csv", index=False)
    monkeypatch.setattr(memory, "available_memory", lambda: 1e3)
    monkeypatch.setattr("paintbox.models.crosscat.setting.affinity", None)
    with pytest.raises(MemoryError, match="1 kB is available"):
        pb.fit(tmp_path / "table.csv")


def test_keep_is_a_remedy_and_thins_only_partitions(monkeypatch):
    monkeypatch.setattr(memory, "available_memory", lambda: 2e5)
    with pytest.raises(MemoryError, match="Lower keep="):
        pb.fit(TABLE, draws=100, **OPTIONS)
    fit = pb.fit(TABLE, draws=100, keep=10, **OPTIONS)
    assert fit.draws.views.shape == (2, 7, 6) and fit._chains.traces["log_joint"].shape == (2, 100)
    with pytest.raises(MemoryError, match="Lower draws="):
        fit.resume(draws=10**6)


@pytest.mark.parametrize(
    ("line", "root", "limit", "usage", "cache", "unlimited"),
    [
        ("0::/job/step", "", "memory.max", "memory.current", "inactive_file", "max"),
        (
            "4:memory:/job/step",
            "memory",
            "memory.limit_in_bytes",
            "memory.usage_in_bytes",
            "total_inactive_file",
            2**63 - 4096,
        ),
    ],
)
def test_a_parent_groups_limit_counts(line, root, limit, usage, cache, unlimited, tmp_path, monkeypatch):
    for group, most in (("job", 5_000), ("job/step", unlimited)):
        folder = tmp_path / root / group
        folder.mkdir(parents=True)
        for name, text in {limit: most, usage: 3_000, "memory.stat": f"anon 2500\n{cache} 500"}.items():
            (folder / name).write_text(f"{text}\n")
    (tmp_path / "membership").write_text(f"{line}\n")
    monkeypatch.setattr(memory, "CGROUPS", tmp_path)
    monkeypatch.setattr(memory, "MEMBERSHIP", tmp_path / "membership")
    assert memory.available_memory() == 2_500


def test_the_docstring_of_fit_lists_every_option():
    assert re.findall(r"^\**(\w+) : ", inspect.getdoc(pb.fit), re.MULTILINE) == [
        *inspect.signature(pb.fit).parameters
    ]


def test_the_first_states_are_let_go_while_the_chains_run(monkeypatch):
    start, advance, firsts, held = CrossCatSampler.start, CrossCatSampler.advance, [], []

    def watched_start(*arguments):
        state = start(*arguments)
        firsts.append(weakref.ref(state.hypers))
        return state

    def watched_advance(*arguments):
        held.append(sum(first() is not None for first in firsts))
        return advance(*arguments)

    monkeypatch.setattr(CrossCatSampler, "start", watched_start)
    monkeypatch.setattr(CrossCatSampler, "advance", watched_advance)
    pb.fit(TABLE, draws=200, **OPTIONS)
    assert (held[0], held[-1]) == (2, 0)


def test_the_shells_limit_counts():
    resource, used = pytest.importorskip("resource"), psutil.Process().memory_info().vms
    before = resource.getrlimit(resource.RLIMIT_AS)
    resource.setrlimit(resource.RLIMIT_AS, (used + 10**8, before[1]))
    try:
        assert 0 < memory.available_memory() < 2e8
    finally:
        resource.setrlimit(resource.RLIMIT_AS, before)
