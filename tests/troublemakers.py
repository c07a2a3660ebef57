"""Classifiers that misbehave while the file named by TROUBLE exists."""

import os
import signal
import time
from dataclasses import dataclass
from pathlib import Path

from sklearn.neural_network import MLPClassifier

from fairbench.classifiers.standard import NaiveBayes


def troubled():
    return Path(os.environ.get("TROUBLE", "no such file")).exists()


@dataclass(frozen=True)
class Raises(NaiveBayes):
    name = "raises"

    def fit(self, train, context):
        if troubled():
            raise ArithmeticError("the planted fault")
        return super().fit(train, context)


@dataclass(frozen=True)
class Dies(NaiveBayes):
    """Ends as the kernel ends a process that is out of memory."""

    name = "dies"

    def fit(self, train, context):
        if troubled():
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(train, context)


@dataclass(frozen=True)
class DiesOnce(NaiveBayes):
    name = "dies_once"

    def fit(self, train, context):
        if troubled():
            Path(os.environ["TROUBLE"]).unlink(missing_ok=True)
            os.kill(os.getpid(), signal.SIGKILL)
        return super().fit(train, context)


@dataclass(frozen=True)
class Hoards(NaiveBayes):
    name = "hoards"

    def fit(self, train, context):
        if troubled():
            bytearray(2**50)
        return super().fit(train, context)


@dataclass(frozen=True)
class Slow(NaiveBayes):
    name = "slow"

    def fit(self, train, context):
        time.sleep(0.1)
        return super().fit(train, context)


class InterruptedPerceptron(MLPClassifier):
    """Ctrl-C comes in its first epoch."""

    def _backprop(self, *arguments):
        signal.raise_signal(signal.SIGINT)
