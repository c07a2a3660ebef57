"""Add an imputer of your own, and find it on the leaderboard."""

import numpy as np

import fairbench


class Midhinge:
    def fit(self, x):
        self.fill = np.nanpercentile(x, [25, 75], axis=0).mean(axis=0)

    def transform(self, x):
        return np.where(np.isnan(x), self.fill, x)


if __name__ == "__main__":
    results = fairbench.run("missing_values", handler=["drop", "mean", Midhinge()], classifier="nb")
    print(results.leaderboard())
