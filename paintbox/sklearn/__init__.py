"""CrossCat as scikit-learn estimators. They need the extra `sklearn`."""

try:
    from sklearn.utils.validation import validate_data as _validate_data  # noqa: F401
except ImportError as error:
    raise ImportError(
        "paintbox.sklearn needs scikit-learn 1.6 or later: pip install 'factorial-paintbox[sklearn]'."
    ) from error

from paintbox.sklearn.clustering import CrossCatClustering
from paintbox.sklearn.imputer import CrossCatImputer

__all__ = ["CrossCatClustering", "CrossCatImputer"]
