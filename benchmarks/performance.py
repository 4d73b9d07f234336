"""Measure the figures of docs/performance.md, beside Lace, in one run. Use a quiet machine.

python benchmarks/performance.py                       # everything: over an hour on two cores
python benchmarks/performance.py race sweep            # some parts
"""

import argparse
import os
import platform
import time
import warnings

for variable in ("OPENBLAS_NUM_THREADS", "OMP_NUM_THREADS"):  # before NumPy loads
    os.environ[variable] = "1"


def main() -> None:
    import recovery
    import resources
    import speed

    import paintbox as pb

    parts = {**recovery.PARTS, **speed.PARTS, **resources.PARTS}
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; by default all")
    options = parser.parse_args()
    if unknown := set(options.parts) - parts.keys():
        parser.error(f"unknown: {', '.join(sorted(unknown))}")

    warnings.simplefilter("ignore", pb.ConvergenceWarning)
    warnings.simplefilter("ignore", pb.DataWarning)
    small = pb.datasets.planted(40, 4, views=2, seed=0).table
    for model in (None, pb.CrossCat()):  # compiling and imports are measured apart
        pb.fit(small, model, draws=20, seed=0).logpdf(small)
    print(f"paintbox {pb.__version__}, Python {platform.python_version()}, {os.cpu_count()} cores")
    for name in options.parts or parts:
        started = time.perf_counter()
        print(f"\n== {name}", flush=True)
        for line in parts[name]():
            print(line, flush=True)
        print(f"({time.perf_counter() - started:.0f} s)", flush=True)


if __name__ == "__main__":
    main()
