"""Naive Bayes for tables that mix numbers and categories."""

import numpy as np
from sklearn.naive_bayes import GaussianNB

from fairbench.classifiers.inputs import varying
from fairbench.core.data import Array, Rows


class MixedNaiveBayes:
    """scikit-learn's Gaussian model for numbers, and Laplace-smoothed counts for categories.

    A Gaussian fitted to a rare category's indicator has almost no variance, and would overrule
    every other column.
    """

    def __init__(self, train: Rows) -> None:
        columns = train.schema.columns
        weight = np.ones(len(train)) if train.weight is None else train.weight
        totals = np.bincount(train.y, weight)
        self.classes = np.flatnonzero(totals)
        self._log_prior = np.log(totals[self.classes] / totals.sum())
        used = np.flatnonzero(varying(train.x))
        self._numeric = [index for index in used if not columns[index].categorical]
        self._log_shares = {}
        for index in used:
            if categories := columns[index].categories:
                cells = train.x[:, index].astype(np.intp) * len(totals) + train.y
                counts = np.bincount(cells, weight, len(categories) * len(totals))
                counts = counts.reshape(len(categories), -1)[:, self.classes]
                seen = counts.any(axis=1, keepdims=True)  # an unseen category is no evidence
                shares = (counts + 1) / (totals[self.classes] + seen.sum())
                self._log_shares[index] = np.log(shares) * seen
        if self._numeric:
            x = train.x[:, self._numeric]
            fitted = GaussianNB(var_smoothing=0).fit(x, train.y, train.weight)
            # A column that is constant within a class gets the variance of one stray row.
            floor = x.var(axis=0) / np.bincount(train.y)[self.classes, None]
            self._means, self._variances = fitted.theta_, np.maximum(fitted.var_, floor)

    def log_joint(self, x: Array) -> Array:
        joint = np.tile(self._log_prior, (len(x), 1))
        for index, log_shares in self._log_shares.items():
            joint += log_shares[x[:, index].astype(np.intp)]
        if self._numeric:
            numbers = x[:, self._numeric]
            for at, (mean, variance) in enumerate(zip(self._means, self._variances, strict=True)):
                joint[:, at] -= (
                    (numbers - mean) ** 2 @ (1 / variance) + np.log(variance).sum()
                ) / 2
        return joint
