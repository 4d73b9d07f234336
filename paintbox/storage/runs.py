"""A run at any moment, even in warm-up or with chains of unequal length."""

from collections.abc import Mapping
from typing import Any, get_args

import numpy as np

from paintbox.inference.chains import Ending
from paintbox.inference.run import Chain, Plan, Run
from paintbox.storage.archive import Newer, require
from paintbox.storage.values import Reader, Writer

_BIT_GENERATORS = {
    cls.__name__: cls
    for cls in (np.random.PCG64, np.random.PCG64DXSM, np.random.MT19937, np.random.Philox, np.random.SFC64)
}


def write_run(writer: Writer, run: Run[Any]) -> dict[str, Any]:
    no_traces = np.empty((0, len(run.trace_names)))
    chains = [
        {
            "state": writer.value(chain.state),
            "generator": writer.value(chain.rng.bit_generator.state),
            "sweeps": chain.sweeps,
            "traces": writer.value(np.concatenate([no_traces, *chain.traces])),
            "kept": writer.stack(chain.kept),
        }
        for chain in run.members
    ]
    plan, names = writer.value(run.plan), list(run.trace_names)
    return {
        "plan": plan,
        "trace_names": names,
        "ending": run.ending,
        "chains": chains,
        "resumed_at": run.resumed_at,
    }


def read_run(reader: Reader, node: Mapping[str, Any]) -> Run[Any]:
    """The run, with its counts checked. Its states and draws are for the model to check."""
    plan, names, ending = reader.value(node["plan"]), tuple(node["trace_names"]), node["ending"]
    require(isinstance(plan, Plan) and node["chains"], "it has no plan or no chains")
    require(
        _is_count(plan.warmup, 0)
        and _is_count(plan.draws, 1)
        and _is_count(plan.keep, 1)
        and _is_count(plan.first_check, 2),
        "its plan is impossible",
    )
    if ending not in (None, *get_args(Ending)):
        raise Newer(f"a run that ended with {ending!r}")
    members = tuple(_chain(reader.named(chain), plan, len(names)) for chain in node["chains"])
    resumed_at = node.get("resumed_at", 0)  # the first release did not record it
    require(_is_count(resumed_at, 0) and resumed_at < plan.draws, "its plan is impossible")
    return Run(plan, names, members, ending, resumed_at)


def _chain(parts: Mapping[str, Any], plan: Plan, width: int) -> Chain[Any]:
    bits = _BIT_GENERATORS[parts["generator"]["bit_generator"]](0)
    bits.state = parts["generator"]
    traces, sweeps = parts["traces"], parts["sweeps"]
    require(_is_count(sweeps, 0), "a chain's number of sweeps is impossible")
    blocks = (traces,) if len(traces) else ()
    chain = Chain(parts["state"], np.random.Generator(bits), sweeps, blocks, tuple(parts["kept"]))
    draws = chain.draws(plan)
    require(
        traces.shape == (draws, width) and traces.dtype == float, "a chain's traces do not match its length"
    )
    require(len(chain.kept) == -(-draws // plan.stride(draws)), "a chain's draws do not match its length")
    return chain


def _is_count(value: object, least: int) -> bool:
    return type(value) is int and value >= least
