"""A network that is quick enough to train thousands of times, for `calibration.py`."""

from torch import nn


class Small(nn.Sequential):
    def __init__(self, in_features, num_classes):
        hidden = nn.Linear(in_features, 16), nn.BatchNorm1d(16), nn.ReLU()
        super().__init__(nn.Flatten(), *hidden, nn.Linear(16, num_classes))
