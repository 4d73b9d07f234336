"""How program_1.paintbox was made. Do not make it again: it stands for the files that users hold."""

from pathlib import Path

import paintbox as pb


@pb.program
def mixture(m, y):
    z = m.partition("z", pb.DirichletProcess(), items=len(y))
    mean = m.per_block("mean", z, pb.priors.Normal(0, 10))
    m.observe("y", pb.priors.Normal(mean, m.sample("noise", pb.priors.LogNormal(-1, 0.3))), y)


if __name__ == "__main__":
    data = {"y": [-6.2, -5.9, -6.1, -5.7, -6.4, 5.1, 4.8, 5.2, None]}
    fit = pb.fit(data, mixture, chains=2, warmup=20, draws=10, workers=1, seed=0)
    fit.save(Path(__file__).with_name("program_1.paintbox"))
