"""Fit the built-in tables, print what was found, and write pictures.

Usage: python examples/demo.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import paintbox as pb


def draw_dependence(fit):
    order = fit.views.sort_values(kind="stable").index
    figure, axes = plt.subplots(figsize=(7, 6), layout="constrained")
    image = axes.imshow(fit.dependence().loc[order, order], vmin=0, vmax=1, cmap="Blues")
    axes.set_xticks(range(len(order)), order, rotation=45, ha="right")
    axes.set_yticks(range(len(order)), order)
    axes.set_title("Which columns belong together")
    figure.colorbar(image, label="probability of sharing a view")
    return figure


def draw_clusters(fit, table):
    """A panel for each view with two numeric columns to show, coloured by that view's clusters."""
    numeric = fit.views[table.select_dtypes("number").columns]
    pairs = {view: group.index[:2] for view, group in numeric.groupby(numeric) if len(group) > 1}
    figure, panels = plt.subplots(1, len(pairs), figsize=(5.5 * len(pairs), 4.5), layout="constrained")
    for axes, (view, (x, y)) in zip(np.atleast_1d(panels), pairs.items(), strict=True):
        for cluster, rows in table.groupby(fit.clusters[view]):
            axes.scatter(rows[x], rows[y], s=14, label=cluster)
        axes.set(xlabel=x, ylabel=y, title=f"View {view}")
        axes.legend(title="cluster", loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def draw_traces(fit):
    import arviz as az

    az.plot_trace(fit.to_arviz(), var_names=["log_joint"])
    figure = plt.gcf()
    figure.set_layout_engine("constrained")
    return figure


def show(name, table, folder):
    fit = pb.fit(table, seed=0)
    print(fit.summary(), end="\n\n")
    figures = {
        "dependence": draw_dependence(fit),
        "clusters": draw_clusters(fit, table),
        "traces": draw_traces(fit),
    }
    for kind, figure in figures.items():
        path = folder / f"{name}-{kind}.png"
        figure.savefig(path, dpi=120)
        plt.close(figure)
        print(f"Wrote {path}")
    return fit


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    print("== The Palmer penguins\n")
    show("penguins", pb.datasets.penguins(), folder)

    print("\n== A table with three planted views of four clusters each, and a tenth of its cells missing\n")
    truth = pb.datasets.planted(missing=0.1, seed=0)
    fit = show("planted", truth.table, folder)
    recovered = np.array_equal(fit.views.factorize()[0], truth.views)
    print(f"\nThe views found {'are' if recovered else 'differ from'} the planted ones.")


if __name__ == "__main__":
    plt.switch_backend("Agg")
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "demo"))
