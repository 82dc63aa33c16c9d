"""Predicts a formula's class, such as SAT or UNSAT, by multinomial logistic regression with an L1 penalty.

A hierarchical hardness model has a runtime model for each class. The class of a new formula is unknown, so its gate
starts from these probabilities.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import log_loss

from satfolio_models.basics import Array

SMALLEST_CLASS = 15
_INVERSE_PENALTIES = (0.03, 0.1, 0.3, 1.0, 3.0)


def number_classes(labels: Array) -> Array:
    """Number the classes from 0, with -1 for a formula that has no label or whose class is too small.

    If that leaves fewer than two classes, or under half of the formulas, all formulas get class 0: a flat model.
    """
    names, counts = np.unique(labels.astype(str), return_counts=True)
    kept = (names != "") & (counts >= SMALLEST_CLASS)
    if kept.sum() < 2 or counts[kept].sum() < len(labels) / 2:
        return np.zeros(len(labels), int)
    numbers = {name: number for number, name in enumerate(names[kept])}
    return np.array([numbers.get(label, -1) for label in labels])


def fit_classifier(scaled: Array, classes: Array) -> Array:
    """Softmax weights by feature and class. The L1 penalty is chosen on a held-out third of each class."""
    if classes.max() == 0:
        return np.zeros((scaled.shape[1], 1))
    by_class = np.argsort(classes, kind="stable")[np.count_nonzero(classes < 0) :]
    features, labels, held_out = scaled[by_class, 1:], classes[by_class], np.arange(len(by_class)) % 3 == 0
    solver = "liblinear" if classes.max() == 1 else "saga"  # The first is far quicker, but takes two classes only.

    def fit(inverse_penalty: float, rows: Array | slice) -> LogisticRegression:
        model = LogisticRegression(C=inverse_penalty, l1_ratio=1, solver=solver, tol=5e-3, random_state=0)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            return model.fit(features[rows], labels[rows])

    def held_out_loss(inverse_penalty: float) -> float:
        return float(log_loss(labels[held_out], fit(inverse_penalty, ~held_out).predict_proba(features[held_out])))

    model = fit(min(_INVERSE_PENALTIES, key=held_out_loss), slice(None))
    weights = np.vstack([model.intercept_, model.coef_.T])
    return np.column_stack([np.zeros(len(weights)), weights]) if weights.shape[1] == 1 else weights
