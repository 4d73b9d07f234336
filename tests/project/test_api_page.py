"""docs/api.md lists every public name, and every member of a result, and nothing else."""

import importlib
import re

import pytest
from places import ROOT
from test_released import MODULES, members

import paintbox as pb

PAGE = (ROOT / "docs" / "api.md").read_text(encoding="utf-8")
FAMILIES = (ROOT / "docs" / "families.md").read_text(encoding="utf-8")


def listed(*headings):
    """The names in the first column of the tables under these headings."""
    sections = dict(re.findall(r"^#+ `?(.+?)`?\n(.*?)(?=^#|\Z)", PAGE, re.MULTILINE | re.DOTALL))
    cells = re.findall(r"^\| (`.*?) \|", "".join(sections[heading] for heading in headings), re.MULTILINE)
    return sorted(re.findall(r"`(\w+)[^`]*`", " ".join(cells)))


@pytest.mark.parametrize("module", ["paintbox" + suffix for suffix in MODULES])
def test_a_modules_names(module):
    elsewhere = re.findall(r"^\| `\w+` \| `([A-Z]\w+)", FAMILIES, re.MULTILINE) * (
        module == "paintbox.families"
    )
    assert sorted(listed(module) + elsewhere) == sorted(importlib.import_module(module).__all__)


@pytest.mark.parametrize("name", [name for name in pb.__all__ if name.endswith("Fit")])
def test_a_fits_members(name):
    fit = getattr(pb, name)
    shared = ["Every fit", "Every fit of a table"] if hasattr(fit, "table") else ["Every fit"]
    assert listed(name, *shared) == members(fit)


@pytest.mark.parametrize(
    "result", [pb.Diagnostics, pb.FeaturePartition, pb.eppf.Estimate, pb.eppf.Symmetry, pb.vote.Certificate]
)
def test_another_results_members(result):
    assert listed(result.__name__) == members(result)


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
def test_the_members_of_draws():
    fit = pb.fit(pb.datasets.planted(20, 2, views=1, seed=0).table, chains=1, warmup=1, draws=1, seed=0)
    assert listed("Draws") == members(type(fit.draws))
