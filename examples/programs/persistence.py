"""Partitions that persist over time, and the Bayes factor for dependent against independent features."""

import numpy as np

import paintbox as pb

DEPENDENT = pb.DependentPaintbox(
    [pb.DirichletProcess(1.0), *[pb.DirichletProcess(0.3)] * 2], colours=pb.DirichletProcess(3.0)
)
INDEPENDENT = pb.FactorialPaintbox(pb.DirichletProcess(1.0), features=3)


def panel(law):
    @pb.program
    def opinions(m, y):
        z = m.partition("z", law, items=len(y))  # a feature for each wave
        m.observe("y", pb.priors.Normal(m.per_block("opinion", z, pb.priors.Normal(0, 3)), 0.5), y)

    return opinions


def planted(items=24, stay=0.95, seed=0):
    """Two camps in three waves, in which people keep their camp with this chance; and the true blocks."""
    rng = np.random.default_rng(seed)
    camp = (rng.random((items, 3)) > [0.5, stay, stay]).cumsum(axis=1) % 2
    return {"y": rng.normal(np.array([[-2, 1, -3], [2, -3, 1]])[camp, [0, 1, 2]], 0.5)}, camp


if __name__ == "__main__":
    data = planted()[0]
    print(pb.fit(data, panel(DEPENDENT), seed=0).summary())
    few = {"y": data["y"][:8]}  # the evidence of more needs far more steps
    dependent, independent = (pb.evidence(few, panel(law), seed=0) for law in (DEPENDENT, INDEPENDENT))
    error = np.hypot(dependent.relative_error, independent.relative_error)
    gain = dependent.log_value - independent.log_value
    print(f"\nLog Bayes factor for dependence, from eight people: {gain:.1f} +- {error:.1f}")
