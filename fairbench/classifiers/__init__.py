"""Classifiers."""

from fairbench.core.components import Classifier
from fairbench.core.registry import Registry

CLASSIFIERS: Registry[Classifier] = Registry(
    Classifier,
    __name__,
    {
        "nb": "standard:NaiveBayes",
        "logistic": "standard:Logistic",
        "svm": "standard:Svm",
        "tree": "standard:Tree",
        "nn": "standard:Network",
        "boosting": "standard:Boosting",
        "prejudice_remover": "prejudice_remover:PrejudiceRemover",
        "reduction": "reduction:Reduction",
        "threshold": "threshold:Threshold",
        "random_features": "random_features:RandomFeatures",
        "resnet18": "resnet18:ResNet18",
    },
    adapter="adapters.classifier:adapt",
)
