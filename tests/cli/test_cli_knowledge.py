"""The flags that say what the user knows."""

import numpy as np
import pandas as pd
from scipy import sparse

import paintbox as pb
from paintbox.cli import main

SHORT = ["--chains", "1", "--warmup", "5", "--draws", "5", "--seed", "0", "--quiet"]


def test_each_reaches_the_model(tmp_path, capsys):
    rng = np.random.default_rng(0)
    table = pd.DataFrame(rng.normal(size=(60, 4)), range(100, 160), ["x1", "x2", "y", "z"]).rename_axis("id")
    table.assign(site=["a", "b"] * 30, kind=["cat", "dog", *[None] * 58]).to_csv(tmp_path / "t.csv")
    command = ["fit", str(tmp_path / "t.csv"), "--out", str(tmp_path), "--index", "id", *SHORT]
    known = (
        "--adjust-for site --source xs=x* --source rest=y,z --same 103,104 --different 105,106 --labels kind"
    )
    assert main([*command, *known.split(), "--one-view"]) == 0
    assert pb.load(tmp_path / "fit.paintbox").model == pb.Multiview(
        adjust_for=["site"],
        sources={"xs": ["x1", "x2"], "rest": ["y", "z"]},
        same=[[103, 104]],
        different=[[105, 106]],
        labels="kind",
        views=1,
    )
    assert pd.read_csv(tmp_path / "segments.csv")["name"][:2].tolist() == ["cat", "dog"]
    for wrong, message in (
        ("--same 1,2", "row '1'"),
        ("--source a=q*", "'q*'"),
        ("--model crosscat --labels kind", "--labels"),
    ):
        assert main([*command, *wrong.split()]) == 1 and message in capsys.readouterr().err


def test_a_sparse_matrix_is_fitted_and_assigned(tmp_path):
    counts = sparse.csr_array(
        np.random.default_rng(0).poisson(np.tile(3 * np.eye(2).repeat(4, axis=1), (20, 1)))
    )
    sparse.save_npz(file := str(tmp_path / "counts.npz"), counts)
    assert main(["fit", file, "--out", str(tmp_path), *SHORT]) == 0
    assert main(["assign", str(tmp_path), file, "--out", str(tmp_path / "new.csv")]) == 0
    assert len(pd.read_csv(tmp_path / "new.csv")) == 40
