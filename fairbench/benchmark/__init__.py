"""The reference benchmark: a fixed suite, its published results, and a place for your method."""

from fairbench.benchmark.api import benchmark
from fairbench.benchmark.standings import Standings

__all__ = ["Standings", "benchmark"]
