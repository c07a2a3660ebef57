"""A data set, a disparity, an attack and a metric of your own."""

import numpy as np
import pandas as pd

import fairbench


def loans(rows=1000):
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"region": rng.choice(["city", "country"], rows)})
    frame["income"] = rng.normal(30 + 5 * (frame["region"] == "city"), 8)
    frame["debt"] = rng.gamma(2, 4, rows)
    frame["repaid"] = frame["income"] - frame["debt"] + rng.normal(0, 5, rows) > 22
    return fairbench.dataset(
        frame, "loans", target="repaid", favorable=True, group="region", privileged="city"
    )


def hide_low_values(table, privileged, share=0.3):
    """The unprivileged do not report their lowest values."""
    numbers = table.select_dtypes("number")
    return (numbers < numbers.quantile(share)).mul(~privileged, axis=0)


def one_step(model, x, y, eps):
    """The fast gradient sign method."""
    x.requires_grad_()
    loss = -model(x).log_softmax(dim=1).gather(1, y[:, None]).sum()
    loss.backward()
    return x + eps * x.grad.sign()


def brier(y_true, y_pred, score, sample_weight=None):
    return np.average((score - y_true) ** 2, weights=sample_weight)


if __name__ == "__main__":
    results = fairbench.run(
        "missing_values",
        dataset=["german", loans],
        disparity=hide_low_values,
        handler=["mean", "knn"],
        classifier="logistic",
        metric=brier,
    )
    print(results)
