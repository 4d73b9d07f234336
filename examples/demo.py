"""Fit the built-in tables, print what was found, and write pictures and reports.

Usage: python examples/demo.py [FOLDER]
"""

import sys
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd

import paintbox as pb


def show(name, table, folder):
    fit = pb.fit(table, seed=0)
    print(fit.summary(), end="\n\n")
    for draw in (pb.plots.table, pb.plots.profiles):
        path = folder / f"{name}-{draw.__name__}.png"
        draw(fit).figure.savefig(path, dpi=120)
        plt.close()
        print(f"Wrote {path}")
    print(f"Wrote {fit.report(folder / f'{name}.html', title=name.capitalize())}: open it in a browser.")
    return fit


def main(folder):
    folder.mkdir(parents=True, exist_ok=True)
    print("== The Palmer penguins' four measurements, with the species withheld\n")
    penguins = pb.datasets.penguins()
    fit = show("penguins", penguins.filter(regex="_mm$|_g$"), folder)
    print(
        f"\nThe segments found, beside the species:\n{pd.crosstab(fit.segments().labels, penguins['species'])}"
    )

    print("\n== A table with three planted views of three clusters each, and a tenth of its cells missing\n")
    truth = pb.datasets.planted(200, 12, views=3, clusters=3, missing=0.1, seed=0)
    fit = show("planted", truth.table, folder)
    recovered = np.array_equal(fit.views.factorize()[0], truth.views)
    print(f"\nThe views found {'are' if recovered else 'differ from'} the planted ones.")


if __name__ == "__main__":
    plt.switch_backend("Agg")
    main(Path(sys.argv[1] if len(sys.argv) > 1 else "demo"))
