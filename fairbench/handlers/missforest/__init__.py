"""MissForest: a random forest for each column in turn, round after round."""

from dataclasses import dataclass

from fairbench.core.draws import Draw
from fairbench.core.parameters import param
from fairbench.handlers.imputer import Features, Filler, Imputer, typical


@dataclass(frozen=True)
class MissForest(Imputer):
    """Chained random forests, until the filled values stop settling."""

    name = "missforest"

    missforest_trees: int = param(100, "Trees in each of MissForest's forests.", low=1)
    missforest_rounds: int = param(10, "Most rounds of MissForest over all columns.", low=1)

    def learn(self, train: Features, draw: Draw) -> Filler:
        from fairbench.handlers.missforest.chain import ForestChain

        chain = ForestChain(train.columns, typical(train), self.missforest_trees, draw)
        completed = chain.fit(train.x, self.missforest_rounds)
        return Filler(lambda rows: chain.transform(rows.x), completed)
