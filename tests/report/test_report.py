"""The report is one page that says what was found, keeps users' text, and works in a browser."""

import base64
import html
import json
import os
import re
import shutil
import subprocess
from dataclasses import replace
from xml.etree import ElementTree

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from handmade import make_fit
from pictured import AWKWARD, LEVELS, SAVED, SCRIPT, awkward_fit
from undrawn import page_of

import paintbox as pb

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = (
    "--disable-gpu --disable-quic --no-first-run --disable-background-networking --disable-component-update"
)

# The report forbids scripts, so a page around it does the measuring, at a phone's width and a desk's.
HARNESS = """<!DOCTYPE html><meta charset="utf-8">
<iframe src="report.html" width="360"></iframe><iframe src="report.html" width="1200"></iframe>
<script>onload = () => {
  const found = [...document.querySelectorAll("iframe")].map(({contentDocument: page}) => ({
    title: page.title,
    text: page.body.innerText,
    spill: page.documentElement.scrollWidth - page.documentElement.clientWidth,
    drawn: [...page.images].map(image => image.naturalWidth > 0 && image.width > 350),
    intruders: page.querySelectorAll("script, b, img:not([src^='data:'])").length,
    lost: [...page.links].filter(link => !page.getElementById(link.hash.slice(1))).length,
  }));
  document.body.innerHTML = "<pre></pre>";
  document.querySelector("pre").textContent = JSON.stringify(found);
}</script>"""


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    return awkward_fit().report(tmp_path_factory.mktemp("report") / "report.html", title="</title><b>Mine")


@pytest.fixture(scope="module")
def page(report):
    return report.read_text(encoding="utf-8")


@pytest.fixture
def bare():
    """One column, and no clusters."""
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=30)})
    return make_fit(frame, [[([0], [np.zeros(30)])] * 20] * 2)


def section(page, name):
    return html.unescape(re.search(f'<section id="{name}">(.*?)</section>', page, re.DOTALL)[1])


def test_it_opens_with_the_findings_and_the_verdict(page):
    opening = section(page, "findings")
    assert page.index('id="findings"') < page.index('id="verdict"') < page.index("<img")
    assert "The rows fall into 3 segments" in opening
    assert re.findall('"size"><strong>(.*?)<', opening) == ["50%", "33%", "17%"]
    assert "separately, into 2 segments told apart by =1+1" in opening
    assert page.index('id="map"') < page.index('id="others"') < page.index('id="details"')
    assert "as provisional" in opening


def test_it_lists_types_and_what_was_set_aside(page):
    columns = section(page, "columns")
    assert "<td>=1+1</td><td>category</td>" in columns
    assert ">10%<" in columns
    assert f"<td><b>constant</td><td>{awkward_fit().set_aside['<b>constant']}" in columns


def test_it_refers_to_nothing_outside_itself(page):
    targets = re.findall(r'(?:src|href)="([^"]*)"', page)
    assert targets and all(target.startswith(("data:", "#")) for target in targets)
    assert not re.search(r"url\(|@import|<script|https?:", page)


def test_names_stay_text_in_the_pictures(page):
    pictures = [
        ElementTree.fromstring(base64.b64decode(data)) for data in re.findall(r'base64,([^"]*)', page)
    ]
    lettered = {node.text for picture in pictures for node in picture.iter() if node.tag.endswith("text")}
    assert len(pictures) == 8
    assert {*AWKWARD[1:], *LEVELS} <= lettered


@pytest.mark.skipif(CHROMIUM is None, reason="Chromium is not on PATH")
def test_in_a_browser(report, tmp_path):
    harness = report.with_name("harness.html")
    harness.write_text(HARNESS, encoding="utf-8")
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    flags = ["--headless", *QUIET.split(), "--disable-sync", f"--user-data-dir={tmp_path}", *as_root]
    command = [CHROMIUM, *flags, "--allow-file-access-from-files", "--dump-dom", harness.as_uri()]
    dom = subprocess.run(command, capture_output=True, check=True, timeout=120, encoding="utf-8").stdout
    phone, desk = json.loads(html.unescape(re.search("<pre>(.*)</pre>", dom, re.DOTALL)[1]))
    for seen in (phone, desk):
        assert seen["title"] == "</title><b>Mine"
        assert all(name in seen["text"] for name in (SCRIPT, *AWKWARD, *LEVELS))
        assert seen["drawn"] == [True] * 8
        assert (seen["spill"], seen["intruders"], seen["lost"]) == (0, 0, 0)


@pytest.mark.filterwarnings("ignore::paintbox.ConvergenceWarning")
def test_columns_that_move_together_are_not_called_independent(tmp_path):
    rng = np.random.default_rng(0)
    values = rng.normal(size=(300, 1)) * [1, 1, -1, 0] + 0.5 * rng.normal(size=(300, 4))
    fit = pb.fit(pd.DataFrame(values, columns=["<b>a", "$b$", "c", "d"]), chains=2, draws=30, seed=0)
    page = fit.report(tmp_path / "a.html").read_text(encoding="utf-8")
    assert "No groups: these columns vary together continuously." in section(page, "findings")
    assert "the other way" in section(page, "findings")
    factors = section(page, "factors")
    assert all(f"{name} (" in factors for name in ("<b>a", "$b$", "c")) and " d (" not in factors
    assert "<img" in factors and "<b>" not in page
    for text in (page, str(fit.summary())):
        assert not re.search("independent column|unrelated|no tie", text)
    assert "no groups; 1 factor" in repr(fit)


def test_a_converged_fit_without_clusters_says_so_and_repeats(bare, tmp_path):
    bare._diagnostics = replace(bare.diagnostics(), converged=True)
    first = bare.report(tmp_path / "a.html").read_text(encoding="utf-8")
    assert (
        "No groups: there is no gap" in first
        and "The findings are settled" in first
        and "provisional" not in first
    )
    with plt.style.context("dark_background"):
        assert bare.report(str(tmp_path / "a.html")).read_text(encoding="utf-8") == first
    assert plt.get_fignums() == []
    assert [path.name for path in tmp_path.iterdir()] == ["a.html"]


@pytest.mark.parametrize(
    ("saved", "sections"),
    [
        ("overlapping_1", {"view-0", "columns"}),
        ("latent_features_1", {"columns"}),
        ("attributes_1", set()),
    ],
)
def test_other_models_have_the_sections_that_suit_them(saved, sections, tmp_path):
    fit = pb.load(SAVED / f"{saved}.paintbox")
    page = fit.report(tmp_path / "a.html").read_text(encoding="utf-8")
    found = set(re.findall('<section id="(.*?)"', page))
    assert found - {"view-1", "view-2"} == {"findings", "details", "whole", "checks"} | sections
    assert set(re.findall('href="#(.*?)"', page)) == found - {"findings"}
    overview, first = (part.splitlines()[0] for part in repr(fit.summary()).split("\n\n")[1:3])
    assert overview in section(page, "findings") and first in section(page, "details")


@pytest.mark.skipif(os.name != "posix", reason="needs links and modes")
def test_a_private_page_stays_private_and_a_link_a_link(bare, tmp_path):
    page, link = tmp_path / "page.html", tmp_path / "link.html"
    page.touch(0o600)
    link.symlink_to(page)
    page_of(bare, link)
    assert link.is_symlink() and page.stat().st_mode & 0o777 == 0o600
    assert "No groups" in page.read_text(encoding="utf-8")


def test_the_checks_list_the_findings_that_decide_the_verdict(bare, tmp_path):
    findings = pd.DataFrame({"error": [0.02, 0.5], "limit": [0.04, 0.1]}, ["dependence", "segments"])
    bare._diagnostics = replace(
        bare.diagnostics(), converged=True, findings=findings.assign(settled=[True, False])
    )
    page = page_of(bare, tmp_path / "a.html")
    assert "as provisional" in section(page, "findings")
    assert re.search(r"segments: which rows.*>0.500<.*>0.1<.*>no<", section(page, "checks"))


def test_a_bad_path_is_named(bare, tmp_path):
    with pytest.raises(IsADirectoryError, match="Name a file"):
        bare.report(tmp_path)
    with pytest.raises(FileNotFoundError, match="no folder"):
        bare.report(tmp_path / "absent" / "a.html")
