"""Fitting the scene model's weights on the words, once all else is trained."""

from collections.abc import Sequence

import numpy as np
import torch
from scipy.optimize import minimize
from scipy.special import expit
from torch import Tensor

from tpcli.datasets.example import Example

PENALTY = 3.0  # on leaving the weights that the model has, so that fine-tuning keeps what it knew


def fit_word_weights(weights: Tensor, examples: Sequence[Example]) -> None:
    """A logistic regression on the cuts of the films that have words.

    It leaves out the model's own score, which knows those few films too well to leave the words anything to explain.
    """
    if not (spoken := [example for example in examples if example.cues[:][:, : len(weights)].any()]):
        return
    words = np.concatenate([example.cues[:][1:, : len(weights)].numpy() for example in spoken])
    labels, prior = np.concatenate([_labels(example)[1:] for example in spoken]), weights.cpu().numpy()

    def loss_and_gradient(values: np.ndarray) -> tuple[float, np.ndarray]:
        bias, change = values[0], values[1:]
        logits = bias + words @ (prior + change)
        errors = expit(logits) - labels
        loss = (np.logaddexp(0, logits) - labels * logits).sum() + PENALTY / 2 * (change**2).sum()
        return loss, np.append(errors.sum(), words.T @ errors + PENALTY * change)

    fitted = minimize(loss_and_gradient, np.zeros(1 + len(weights)), jac=True).x
    weights += torch.from_numpy(fitted[1:]).to(weights)


def _labels(example: Example) -> np.ndarray:
    """The share of the raters who start a scene with each shot."""
    shots = [round(mark.position) for marks in example.raters for mark in marks]
    return np.bincount(shots, minlength=len(example.cues)) / len(example.raters)
