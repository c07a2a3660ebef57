"""The default missing-values grid as a competent researcher would write it on stock libraries.

Each imputation serves all classifiers, and each run is logged in one batch. Only the splits and
masks come from fairbench, so that both sides answer for the same rows.

    python benchmarks/speed/plain_grid.py '{"dataset": "pima"}'
"""

import json
import sys
import tempfile
import time
import warnings
from collections import Counter, defaultdict
from contextlib import contextmanager

import mlflow
import numpy as np
import pandas as pd
from aif360.algorithms.inprocessing import PrejudiceRemover
from aif360.datasets import BinaryLabelDataset
from fairlearn import metrics
from fairlearn.reductions import DemographicParity, ExponentiatedGradient
from old_libraries import fancyimpute
from sklearn.experimental import enable_iterative_imputer  # noqa: F401
from sklearn.impute import IterativeImputer, KNNImputer, SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import accuracy_score
from sklearn.naive_bayes import GaussianNB
from sklearn.neural_network import MLPClassifier
from sklearn.preprocessing import StandardScaler
from sklearn.svm import LinearSVC

from fairbench.core.data import Split
from fairbench.engine.plan import make_plan
from fairbench.handlers import HANDLERS

RATES = {
    "accuracy": accuracy_score,
    "selection_rate": metrics.selection_rate,
    "tpr": metrics.true_positive_rate,
    "fpr": metrics.false_positive_rate,
    "fnr": metrics.false_negative_rate,
}
IMPUTERS = {
    "mean": SimpleImputer,
    "mice": IterativeImputer,
    "knn": lambda: KNNImputer(n_neighbors=1),
    "softimpute": lambda: fancyimpute().SoftImpute(verbose=False),
}
seconds = Counter()


@contextmanager
def timed(stage):
    start = time.perf_counter()
    yield
    seconds[stage] += time.perf_counter() - start


def repair(handler, complete, hidden):
    if handler == "none":
        return complete.x, complete
    if handler == "drop":
        kept = hidden.take(~np.isnan(hidden.x).any(axis=1))
        return kept.x, kept
    scaler = StandardScaler().fit(hidden.x)
    filled = IMPUTERS[handler]().fit_transform(scaler.transform(hidden.x))
    return scaler.inverse_transform(filled), hidden


def predict(classifier, x, train, x_test, test):
    if classifier == "prejudice_remover":
        learn, score = (
            BinaryLabelDataset(
                df=pd.DataFrame(features)
                .rename(columns=str)
                .assign(s=rows.privileged * 1, y=rows.y),
                label_names=["y"],
                protected_attribute_names=["s"],
            )
            for features, rows in ((x, train), (x_test, test))
        )
        return PrejudiceRemover(sensitive_attr="s").fit(learn).predict(score).labels.ravel()
    if classifier == "reduction":
        model = ExponentiatedGradient(LogisticRegression(), DemographicParity())
        model.fit(x, train.y, sensitive_features=train.privileged)
        return model.predict(x_test, random_state=0)
    if classifier == "nn":
        # The same network and penalty; Adam's is per batch of 200 and L-BFGS's per table.
        small = len(x) <= 5000
        settings = {"solver": "lbfgs", "alpha": 3.0} if small else {"alpha": 600 / len(x)}
        model = MLPClassifier((5, 5), max_iter=2000, random_state=0, **settings)
    else:
        model = GaussianNB() if classifier == "nb" else LinearSVC(dual=False)
    return model.fit(x, train.y).predict(x_test)


def splits(plan):
    task = next(run.task for run in plan.runs.values() if run.control)
    for draw in task.design.draws():
        split = task.dataset.split(plan.data[task.dataset], task.design.test_share, draw)
        own = HANDLERS.get("mean").fit(split.train, draw)
        split = Split(own.train, own.transform(split.test))
        yield split.train, task.disparity.apply(split, draw).train, split.test


def main(options):
    plan = make_plan("missing_values", options)
    grid = [run.record("finished").params for run in plan.runs.values()]
    rates, rows = defaultdict(list), defaultdict(list)
    for complete, hidden, test in splits(plan):
        for handler in dict.fromkeys(task["handler"] for task in grid):
            with timed(handler):
                x, train = repair(handler, complete, hidden)
            scaler = StandardScaler().fit(x)
            x, x_test = scaler.transform(x), scaler.transform(test.x)
            for classifier in dict.fromkeys(task["classifier"] for task in grid):
                with timed(classifier):
                    answers = predict(classifier, x, train, x_test, test)
                with timed("metrics"):
                    frame = metrics.MetricFrame(
                        metrics=RATES, y_true=test.y, y_pred=answers,
                        sensitive_features=test.privileged,
                    )  # fmt: skip
                gaps = frame.by_group.loc[True] - frame.by_group.loc[False]
                rates[handler, classifier].append(
                    pd.concat([frame.overall, gaps.add_prefix("gap/")])
                )
                rows[handler, classifier].append(pd.DataFrame({"row": test.row, "y_pred": answers}))

    accuracy = {}
    with timed("logging"), mlflow.start_run(), tempfile.TemporaryDirectory() as folder:
        for (handler, classifier), repeats in rates.items():
            table = pd.DataFrame(repeats)
            induced = (table - pd.DataFrame(rates["none", classifier])).filter(like="gap/")
            with mlflow.start_run(nested=True):
                mlflow.log_params({"handler": handler, "classifier": classifier})
                mlflow.log_metrics({**table.mean(), **induced.mean().add_prefix("induced/")})
                pd.concat(rows[handler, classifier]).to_parquet(f"{folder}/predictions.parquet")
                mlflow.log_artifact(f"{folder}/predictions.parquet")
            accuracy[f"{handler} {classifier}"] = table["accuracy"].mean()
    print(json.dumps({"accuracy": accuracy, "seconds": seconds}))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    main(json.loads(sys.argv[1]))
