"""The opening of a summary: whether to trust the rest."""

from paintbox.core.summaries.layout import Section
from paintbox.core.summaries.wording import counted, plain
from paintbox.inference.chains import Chains, DrawT
from paintbox.inference.diagnostics import Diagnostics


def verdict(chains: Chains[DrawT], diagnostics: Diagnostics) -> Section:
    count, draws = next(iter(chains.traces.values())).shape
    run = f"{counted(count, 'chain')} of {counted(draws, 'draw')}"
    if diagnostics.converged:
        return Section(f"Converged: {run} agree.")
    advice = plain(diagnostics.advice.removeprefix("Not converged. "))
    return Section(f"Not converged after {run}: treat what follows as provisional.", (advice,))
