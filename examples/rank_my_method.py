"""Rank an imputer of your own among the benchmark's published results."""

import numpy as np

from fairbench.benchmark import benchmark


class Midhinge:
    def fit(self, x):
        self.fill = np.nanpercentile(x, [25, 75], axis=0).mean(axis=0)

    def transform(self, x):
        return np.where(np.isnan(x), self.fill, x)


if __name__ == "__main__":
    board = benchmark(Midhinge())
    print(board)
