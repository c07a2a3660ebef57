"""Reference libraries that need a patch to run on today's scikit-learn."""

from functools import partial

from sklearn.decomposition import TruncatedSVD
from sklearn.utils import check_array


def fancyimpute():
    """It passes an argument that no longer exists, and leaves its SVD unseeded."""
    import fancyimpute as library

    for module in (library.solver, library.soft_impute, library.iterative_svd):
        module.check_array = lambda x, **_: check_array(x, ensure_all_finite=False)
    library.iterative_svd.TruncatedSVD = partial(TruncatedSVD, random_state=0)
    return library
