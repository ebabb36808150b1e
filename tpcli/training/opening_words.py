"""Fitting the chapter model's two logistic regressions, before its network."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import torch
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor

from tpcli.datasets.example import Example
from tpcli.model.opening_words import PHRASE_BUCKETS, PHRASE_COLUMNS, WORD_COLUMNS, OpeningWords

PHRASE_PENALTY, EMBEDDING_PENALTY = 30.0, 3.0
SPREAD = 0.6  # deviation, in sentences, of the Gaussian around a label
ITERATIONS = 25


def fit_opening_words(model: OpeningWords, examples: Sequence[Example]) -> None:
    words = np.concatenate([example.cues[:][:, :WORD_COLUMNS].numpy() for example in examples])
    labels, numbers = np.concatenate([_labels(example) for example in examples]), words[:, :PHRASE_COLUMNS].astype(int)
    places = numbers.nonzero()[0], numbers[numbers > 0]
    phrases = sparse.csr_matrix((np.ones(len(places[0]), np.float32), places), shape=(len(words), PHRASE_BUCKETS))
    _fit(model.phrases, phrases, labels, PHRASE_PENALTY)
    _fit(model.embedding, np.ascontiguousarray(words[:, PHRASE_COLUMNS:]), labels, EMBEDDING_PENALTY)


def _labels(example: Example) -> np.ndarray:
    """Each mark is shared among the sentences around it."""
    distances = np.arange(len(example.cues)) - np.array([mark.position for mark in example.marks]).reshape(-1, 1)
    bells = np.exp(-0.5 * (distances / SPREAD) ** 2)
    return (bells / bells.sum(1, keepdims=True)).max(0, initial=0)


def _fit(weights: Tensor, rows: Any, labels: np.ndarray, penalty: float) -> None:
    """The penalty is on leaving the weights that the model has, so fine-tuning keeps what it knew."""
    prior = weights.cpu().numpy()

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        bias, change = values[0], values[1:]
        own, for_next = (rows @ (prior + change.reshape(-1, 2).astype(np.float32))).T
        logits = bias + own + np.append(0, for_next[:-1])
        errors = expit(logits) - labels
        gradient = rows.T @ np.column_stack([errors, np.append(errors[1:], 0)]).astype(np.float32)
        loss = (np.logaddexp(0, logits) - labels * logits).sum() + penalty / 2 * (change**2).sum()
        return loss, np.append(errors.sum(), gradient.ravel() + penalty * change)

    start = np.append(np.log(labels.mean()), np.zeros(prior.size))
    fitted = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", options={"maxiter": ITERATIONS}).x
    weights += torch.from_numpy(fitted[1:].reshape(-1, 2)).to(weights)
