"""Whether chains agree, judged from traces that do not depend on labels."""

import html
import math
import warnings
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from paintbox.inference.chains import Chains, Ending
from paintbox.inference.findings import Finding
from paintbox.samplers.arrays import Floats

SCALAR_R_HAT = 1.01
STRUCTURE_R_HAT = 1.1
ESS_PER_CHAIN = 100
_MIN_DRAWS = 16  # with fewer, only chains that never move could be told apart
_MAX_DRAWS = 5000  # a chain; longer traces are thinned, which keeps a stopping check cheap
_FALSE_ALARM = 1e-9  # a trace; one in a hundred for the worst of ten million pairs
_BLIP = 0.1  # the share of a chain that a nearly constant trace may spend off its usual value
_NAMED = 3  # traces named in the advice, for each kind of failure

SOUND = {"ok", "constant", "nearly constant"}
FAILURES = {
    "not finite": "Some values are not finite in {}.",
    "stuck apart": "The chains are stuck at different values of {}.",
    "disagrees": "The chains disagree, or still drift, on {}.",
    "low ESS": f"There are fewer than {ESS_PER_CHAIN} effective draws a chain of {{}}.",
}
_MORE_CHAINS = "Continue with fit.resume(), or try more chains=."
_REMEDIES: dict[Ending | None, str] = {
    None: "The run is still going.",
    "converged": "Continue with fit.resume().",
    "settled": "Continue with fit.resume().",
    "stalled": "The run ended early, since it had stopped improving: fit.resume() goes on all the same.",
    "requested draws": "Raise draws=, leave it out to run until the chains agree, or call fit.resume().",
    "work limit": "The run reached its limit on work: continue with fit.resume(), or set a larger draws=.",
    "time limit": "The run reached its time limit: raise time_limit=, or continue with fit.resume().",
    "interrupted": "The run was interrupted: continue with fit.resume().",
}


@dataclass(frozen=True, repr=False, eq=False)
class Diagnostics:
    """Whether a fit's chains agree, and what to do if not.

    Scalar traces, such as the log joint, need a rank-normalised split R-hat of at most 1.01 and a bulk
    effective sample size (ESS) of 100 a chain (Vehtari et al. 2021). Traces of structure, such as whether
    two columns share a view, are the worst of many: they need a split R-hat, of ranks and of values, of at
    most 1.1, or within chance where few partitions were kept. A trace that is constant and equal in all
    chains is no evidence either way. Agreement cannot rule out a mode that every chain missed.

    On real tables the chains seldom converge on every small cluster, while what users read has long stopped
    changing. So those *findings* are judged too, by how far the chains differ on them. For `Multiview` and
    `CrossCat` they are:

    - "dependence": the largest Monte Carlo error in `fit.dependence()`, at most 0.04;
    - "segments": one less the lowest adjusted Rand index between `fit.segments()` and those that one chain
      gives alone, at most 0.1. It is 1 if a chain would choose another view as the most telling;
    - "other views' segments": the same in any other view, if there is one;
    - "shares": the largest Monte Carlo error of a segment's share of the rows, at most 0.01.

    Attributes
    ----------
    converged : bool
        Whether some trace moves and none fails.
    table : DataFrame
        `r_hat`, `ess_bulk`, `mean` and `status` for each trace. The statuses "ok", "constant" and "nearly
        constant" are no failure. Past 5,000 draws a chain, R-hat and ESS are those of a thinned trace, so
        the ESS errs low.
    advice : str
        The verdict in words.
    findings : DataFrame
        `error`, `limit` and `settled` for each finding. It is empty for one chain, for under 50 draws or 20
        kept ones, and for a model that names none.
    settled : bool
        Whether every finding is; or, if there is none, `converged`. A fit that is not settled warns.

    Examples
    --------
    >>> import paintbox as pb
    >>> found = pb.fit({"a": list("xy" * 30), "b": list("uv" * 30)}, chains=1, draws=30, seed=0).diagnostics()
    >>> found.converged, found.table.loc["log_joint", "status"]
    (False, 'one chain')
    """

    converged: bool
    table: pd.DataFrame
    advice: str
    findings: pd.DataFrame = field(default_factory=lambda: _tabulated(()))

    @property
    def settled(self) -> bool:
        """Whether another seed should give the same findings."""
        return self.converged if self.findings.empty else bool(self.findings["settled"].all())

    def __repr__(self) -> str:
        shown, note = self._excerpt()
        rows = shown.to_string() if len(shown) else ""
        findings = "" if self.findings.empty else self.findings.rename_axis(None).round(3).to_string()
        return "\n\n".join(part for part in (self.advice, findings, rows, note) if part)

    def _repr_html_(self) -> str:
        shown, note = self._excerpt()
        findings = (
            "" if self.findings.empty else self.findings.rename_axis(None).round(3).to_html(escape=True)
        )
        body = f"<p>{html.escape(self.advice)}</p>{findings}{shown.to_html(escape=True)}<p>{note}</p>"
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'  # names may hold dollar signs

    def _excerpt(self, limit: int = 12) -> tuple[pd.DataFrame, str]:
        """The table for display: the worst failures first, and constant traces last."""
        ranks = [0 if status in FAILURES else 1 if status == "ok" else 2 for status in self.table["status"]]
        shown = self.table.iloc[np.lexsort(np.array([-self.table["r_hat"], ranks]))[:limit]].rename_axis(None)
        for column, style in {"r_hat": ".3f", "ess_bulk": ".0f", "mean": ".6g"}.items():
            shown[column] = ["-" if math.isnan(value) else format(value, style) for value in shown[column]]
        hidden = len(self.table) - len(shown)
        return shown, f"{hidden} more in .table" if hidden else ""


class _Row(NamedTuple):
    r_hat: float
    ess_bulk: float
    mean: float
    status: str


def diagnose(
    chains: Chains[Any], structure: Mapping[str, Floats], findings: Iterable[Finding] = (), *, hint: str = ""
) -> Diagnostics:
    """Judge a run by its scalar traces, by a model's traces of structure, each (chain, draw), and by its findings.

    `hint` is the model's own advice for chains that may be in different modes.
    """
    if shared := chains.traces.keys() & structure.keys():
        raise ValueError(f"Scalar and structure traces need different names, but share {sorted(shared)}.")
    rows = {name: _assess(trace, scalar=True) for name, trace in chains.traces.items()}
    rows |= {name: _assess(trace, scalar=False) for name, trace in structure.items()}
    table = pd.DataFrame(list(rows.values()), pd.Index(list(rows), name="trace"), list(_Row._fields))
    statuses = {row.status for row in rows.values()}
    # No agreement on findings makes up for a value that is not finite.
    judged = [] if "not finite" in statuses else list(findings)
    converged, open_ = "ok" in statuses and statuses <= SOUND, any(not one.settled for one in judged)
    if converged:
        moving = sum(row.status == "ok" for row in rows.values())
        advice = [f"Converged: the chains agree on every trace that moves ({moving})."]
        advice += ["But another seed may give other findings.", *_on_findings(judged), _MORE_CHAINS] * open_
    elif judged and not open_:
        advice = ["Settled, though not converged.", *_on_findings(judged), *_on_finer_points(rows)]
    else:
        advice = ["Not converged.", *_on_findings(judged), *_advise(rows, chains.ending, hint)]
    return Diagnostics(converged, table, " ".join(advice), _tabulated(judged))


def _tabulated(findings: Sequence[Finding]) -> pd.DataFrame:
    table = pd.DataFrame(findings, columns=list(Finding._fields)).astype({"error": float, "limit": float})
    return table.assign(settled=table["error"] <= table["limit"]).set_index("name").rename_axis("finding")


def _assess(trace: Floats, *, scalar: bool) -> _Row:
    chains, draws = trace.shape
    if not np.isfinite(trace).all():
        return _Row(math.nan, math.nan, math.nan, "not finite")
    mean = float(trace.mean()) if trace.size else math.nan
    if chains < 2 or draws < _MIN_DRAWS:
        return _Row(math.nan, math.nan, mean, "one chain" if chains < 2 else "too few draws")

    # Ranks would magnify the rounding error between two sums of the same terms.
    values = trace[:, :: math.ceil(draws / _MAX_DRAWS)]
    rounded = (values / (float(np.abs(values).max()) or 1.0)).round(11)
    if len(np.unique(rounded)) < len(np.unique(values)):
        values = rounded
    if (values == values[0, 0]).all():
        return _Row(math.nan, math.nan, mean, "constant")
    if (values == values[:, :1]).all():
        return _Row(math.inf, math.nan, mean, "stuck apart")

    # Ranks bound R-hat however far apart chains are, which would hide them within chance on few draws.
    r_hat, ess = _r_hat_and_ess(values, ("rank",) if scalar else ("rank", "split"))
    if math.isnan(r_hat):  # only the middle draw differs, and splitting the chains drops it
        return _Row(math.nan, math.nan, mean, "nearly constant")
    if scalar:
        status = "disagrees" if r_hat > SCALAR_R_HAT else "ok" if ess >= ESS_PER_CHAIN * chains else "low ESS"
    elif r_hat <= STRUCTURE_R_HAT or r_hat <= _chance_r_hat(*values.shape):
        status = "ok"
    else:
        status = (
            "nearly constant" if (values != np.median(values)).mean(axis=1).max() <= _BLIP else "disagrees"
        )
    return _Row(r_hat, ess, mean, status)


def load_arviz() -> Any:
    """Import ArviZ, which takes seconds, without the notices that it gives on import."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        import arviz
    return arviz


def _r_hat_and_ess(values: Floats, methods: tuple[str, ...]) -> tuple[float, float]:
    """The largest R-hat by any of ArviZ's `methods`, and the bulk ESS."""
    library = load_arviz()
    # ArviZ warns of dividing by zero where part of a trace is constant.
    with warnings.catch_warnings(), np.errstate(all="ignore"):
        warnings.simplefilter("ignore")
        r_hat = float(np.fmax.reduce([library.rhat(values, method=method) for method in methods]))
        if math.isnan(r_hat):  # folding an evenly split indicator about its median makes it constant
            r_hat = float(library.rhat(values, method="z_scale"))
        return r_hat, float(library.ess(values, method="bulk"))


def _chance_r_hat(chains: int, draws: int) -> float:
    """The split R-hat that independent draws from one distribution hardly ever exceed.

    With n draws in each half chain, R-hat squared is (n - 1 + F) / n, where F is the statistic of a
    one-way analysis of variance between the halves.
    """
    from scipy.special import fdtri

    halves, length = 2 * chains, draws // 2
    return math.sqrt((length - 1 + fdtri(halves - 1, halves * (length - 1), 1 - _FALSE_ALARM)) / length)


def _on_findings(findings: Sequence[Finding]) -> list[str]:
    disputed, agreed = (
        [str(one) for one in findings if not one.settled],
        [one.name for one in findings if one.settled],
    )
    sentences = {"The chains disagree about {}.": disputed, "The chains agree on {}.": agreed}
    return [sentence.format(_joined(names)) for sentence, names in sentences.items() if names]


def _joined(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


def _on_finer_points(rows: Mapping[str, _Row]) -> list[str]:
    failing = {name: row for name, row in rows.items() if row.status in FAILURES}
    wandering = [f"Finer points still wander: {_name_worst(failing)}."] if failing else []
    return [*wandering, "For those, continue with fit.resume()."] if wandering else []


def _advise(rows: Mapping[str, _Row], ending: Ending | None, hint: str) -> list[str]:
    statuses = {row.status for row in rows.values()}
    if "one chain" in statuses:
        return ["One chain cannot be checked against another. Fit again with chains=4, or at least 2."]
    sentences = [
        sentence.format(_name_worst({name: row for name, row in rows.items() if row.status == status}))
        for status, sentence in FAILURES.items()
        if status in statuses
    ]
    if "too few draws" in statuses:
        sentences.append(f"There are too few draws to judge: a chain needs {ESS_PER_CHAIN} effective ones.")
    if not sentences:
        sentences.append("No trace moves, so there is no evidence that the chains mix.")
    sentences.append(_REMEDIES[ending])
    if ending is not None and statuses & {"stuck apart", "disagrees"}:
        sentences.append(
            "If the chains still differ, the posterior may have several modes, and the result pools them:"
            f" try a longer warmup= or more chains=. {hint}".rstrip()
        )
    return sentences


def _name_worst(rows: Mapping[str, _Row]) -> str:
    def describe(name: str) -> str:
        row = rows[name]
        if row.status == "low ESS":
            return f"{name} (ESS {math.floor(row.ess_bulk)} in all)"
        return f"{name} (R-hat {row.r_hat:.3f})" if row.r_hat < 100 else name

    names = sorted(rows, key=lambda n: rows[n].ess_bulk if rows[n].status == "low ESS" else -rows[n].r_hat)
    # Columns of one view give the same trace under several names, and one of them says it all.
    firsts: dict[object, str] = {}
    for name in names:
        firsts.setdefault(rows[name] if math.isfinite(rows[name].r_hat) else name, name)
    named = list(firsts.values())[:_NAMED]
    rest = f"; and {len(names) - len(named)} more" if len(names) > len(named) else ""
    return "; ".join(describe(name) for name in named) + rest
