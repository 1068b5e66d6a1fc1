"""Turning scores into probabilities that can be taken at their word."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from saga_core.arrays import Array, Floats


def fit_weights(votes: Floats, truth: Array, shrinkage: float = 0.3) -> Floats:
    """The K weights, none negative, under which (N, classes, K) votes make the N true classes likeliest.

    `shrinkage` keeps them finite where the votes are never wrong.
    """
    votes, rows = votes.astype(np.float64), np.arange(len(truth))

    def loss(weights: Floats) -> tuple[float, Floats]:
        log_probabilities = log_softmax(votes @ weights, axis=1)
        errors = np.exp(log_probabilities)
        errors[rows, truth] -= 1
        value = shrinkage * weights @ weights - log_probabilities[rows, truth].sum()
        return value / len(rows), (np.tensordot(errors, votes, 2) + 2 * shrinkage * weights) / len(rows)

    count = votes.shape[-1]
    return np.asarray(minimize(loss, np.zeros(count), jac=True, method="L-BFGS-B", bounds=[(0, None)] * count).x)


def fit_scale(logits: Floats, truth: Array) -> float:
    """The inverse temperature for (N, classes) logits. It stays above 0, so it never changes the answer."""
    return max(float(fit_weights(logits[..., None], truth)[0]), 1e-3)
