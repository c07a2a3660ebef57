"""Add an imputer of your own, and find it on the leaderboard."""

import numpy as np
from sklearn.base import BaseEstimator

import fairbench


class Midhinge(BaseEstimator):
    def fit(self, x, y=None):
        self.fill_ = np.nanpercentile(x, [25, 75], axis=0).mean(axis=0)
        return self

    def transform(self, x):
        return np.where(np.isnan(x), self.fill_, x)


if __name__ == "__main__":
    results = fairbench.run("missing_values", handler=["drop", "mean", Midhinge()], classifier="nb")
    print(results.leaderboard())
