"""Supervised multiview voting with PAC-Bayesian guarantees, after Goyal, Morvant, Germain and Amini (2017).

The estimators need the extra `sklearn`, and load on first use. The quantities and bounds do not need it.
"""

import typing as _typing
from importlib import import_module as _import_module

from paintbox.vote import bounds, expected
from paintbox.vote.certificate import Certificate
from paintbox.vote.hierarchy import Hierarchy, by_view, multiview_c_bound
from paintbox.vote.quantities import c_bound, disagreement, gibbs_risk, joint_error, vote_risk

__all__ = [
    "Certificate",
    "CqBoost",
    "Hierarchy",
    "LateFusion",
    "MinCq",
    "MultiviewVote",
    "bounds",
    "by_view",
    "c_bound",
    "disagreement",
    "expected",
    "gibbs_risk",
    "joint_error",
    "multiview_c_bound",
    "vote_risk",
]

# Each estimator's module in this package. An estimator is also listed in `__all__`, and imported below for types.
_ESTIMATORS: dict[str, str] = {
    "CqBoost": "cqboost",
    "LateFusion": "fusion",
    "MinCq": "cqboost",
    "MultiviewVote": "multiview",
}

if _typing.TYPE_CHECKING:
    from paintbox.vote.cqboost import CqBoost, MinCq
    from paintbox.vote.fusion import LateFusion
    from paintbox.vote.multiview import MultiviewVote
else:

    def __getattr__(name: str) -> object:
        if name not in _ESTIMATORS:
            raise AttributeError(f"module 'paintbox.vote' has no attribute {name!r}")
        try:
            from sklearn.utils.validation import validate_data  # noqa: F401
        except ImportError as error:
            raise ImportError(
                f"paintbox.vote.{name} needs scikit-learn 1.6 or later: pip install 'factorial-paintbox[sklearn]'."
            ) from error
        return getattr(_import_module(f"paintbox.vote.{_ESTIMATORS[name]}"), name)

    def __dir__() -> list[str]:
        from importlib.util import find_spec

        # help() fetches every name listed here, and should work without scikit-learn.
        return sorted({*globals(), *(_ESTIMATORS if find_spec("sklearn") else ())})
