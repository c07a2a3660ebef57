"""Handlers: repairs, interventions and ways of training."""

from fairbench.core.components import Handler
from fairbench.core.registry import Registry

HANDLERS: Registry[Handler] = Registry(
    Handler,
    __name__,
    {
        "drop": "simple:Drop",
        "mean": "simple:Mean",
        "median": "simple:Median",
        "mode": "simple:Mode",
        "hot_deck": "simple:HotDeck",
        "knn": "knn:Knn",
        "mice": "mice:Mice",
        "multiple_imputation": "mice:MultipleImputation",
        "miceforest": "miceforest:MiceForest",
        "missforest": "missforest:MissForest",
        "softimpute": "low_rank:SoftImpute",
        "iterative_svd": "low_rank:IterativeSvd",
        "miwae": "miwae:Miwae",
        "indicator": "simple:Indicator",
        "group_mean": "simple:GroupMean",
        "native": "simple:Native",
        "smote": "smote:Smote",
        "reweighing": "reweighing:Reweighing",
        "disparate_impact_remover": "disparate_impact_remover:DisparateImpactRemover",
        "goodfellow": "defenses:Goodfellow",
        "madry": "defenses:Madry",
        "trades": "defenses:Trades",
    },
    adapter="adapters.handler:adapt",
)
