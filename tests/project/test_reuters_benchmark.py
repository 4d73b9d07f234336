"""The benchmark reads the UCI corpus's layout, and can be stopped and continued."""

import json
import runpy

import numpy as np
import pytest
from places import ROOT
from sklearn.svm import SVC

BENCHMARK = runpy.run_path(str(ROOT / "benchmarks" / "reuters.py"))
LANGUAGES = ["EN", "FR", "GR", "IT", "SP"]


@pytest.fixture
def corpus(tmp_path):
    """Ten documents from each source. Word 1 or 2 gives the topic, and the view's last word the source."""
    for width, view in enumerate(LANGUAGES, start=3):
        (folder := tmp_path / "unpacked" / view).mkdir(parents=True)
        for number, source in enumerate(LANGUAGES, start=1):
            lines = f"C15 1:9.5 {width}:{number} \nGCAT 2:9.5 {width}:{number} \n" * 5
            (folder / f"Index_{source}-{view}").write_text(lines)
    return tmp_path


def test_the_corpus_is_read_with_its_views_aligned(corpus):
    blocks, topics = BENCHMARK["read_corpus"](corpus / "unpacked")
    assert topics.tolist() == ["C15", "GCAT"] * 25
    assert [block.shape for block in blocks] == [(50, width) for width in range(3, 8)]
    for block in blocks:
        assert (block.toarray()[:, -1] == np.repeat([1, 2, 3, 4, 5], 10)).all()
    assert len(BENCHMARK["Corpus"](corpus).test) == 15
    (corpus / "unpacked/FR/Index_IT-FR").write_text("C15 1:1\n")
    with pytest.raises(SystemExit, match="FR are not those"):
        BENCHMARK["Corpus"](corpus)


def test_a_stopped_run_is_continued(corpus, capsys):
    path = corpus / "runs.jsonl"
    options = ["--data", str(corpus), "--results", str(path), "--parts", "table", "--sizes", "20"]
    options += ["--methods", "Concat_SVM", "Concat_tuned", "--repeats"]
    BENCHMARK["main"]([*options, "1"])
    first = path.read_text()
    path.write_text(first + '[{"data": "cor')
    BENCHMARK["main"]([*options, "2"])
    kept, _, added = path.read_text().splitlines()
    assert kept == first.strip()
    assert [record["repeat"] for record in json.loads(added)] == [1] * 4
    assert "| Concat_SVM | 1.000 ± .000 | 1.000 ± .000 |" in capsys.readouterr().out


def test_the_baselines_shortcut_gives_scikit_learns_svms():
    X = np.random.default_rng(0).normal(size=(30, 40))
    problem = X @ X.T, np.where(X[:, 0] > 0.5, 1, -1), BENCHMARK["COSTS"]
    for cost, (duals, intercept) in zip(problem[2], BENCHMARK["bare_svm_path"](*problem), strict=True):
        expected = SVC(kernel="linear", C=cost).fit(X, problem[1]).decision_function(X)
        assert problem[0] @ duals + intercept == pytest.approx(expected, abs=1e-6)
