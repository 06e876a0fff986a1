"""Splitting a labelled sample, and measuring a classifier on it."""

from itertools import pairwise

import numpy as np
from sklearn import metrics
from sklearn.model_selection import train_test_split


def split(labels: np.ndarray, parents: np.ndarray, seed: int) -> list[np.ndarray]:
    """Masks for training, validation and test: 6:2:2 and stratified. Siblings stay together."""
    families, first = np.unique(parents, return_index=True)
    training, rest = train_test_split(np.arange(len(first)), test_size=0.4, stratify=labels[first], random_state=seed)
    parts = [training, *train_test_split(rest, test_size=0.5, stratify=labels[first][rest], random_state=seed)]
    return [np.isin(parents, families[part]) for part in parts]


def roc(labels: np.ndarray, scores: np.ndarray, weights: np.ndarray | None = None) -> tuple[np.ndarray, ...]:
    """False and true positive rates, and the thresholds that give them."""
    return metrics.roc_curve(labels, scores, sample_weight=weights)


def evaluate(
    labels: np.ndarray, scores: np.ndarray, threshold: float = 0.5, weights: np.ndarray | None = None
) -> dict[str, float]:
    """The area under the ROC curve, and Eqs. 2 and 3 with their harmonic mean for scores over the threshold."""
    precision, recall, f1, _ = metrics.precision_recall_fscore_support(
        labels, scores > threshold, average="binary", sample_weight=weights, zero_division=0
    )
    auc = metrics.auc(*roc(labels, scores, weights)[:2])
    return {"auc": float(auc), "precision": float(precision), "recall": float(recall), "f1": float(f1)}


def calibration(labels: np.ndarray, scores: np.ndarray) -> list[dict[str, float]]:
    """How many stars each range of scores holds, and how many of them are labelled ex-situ."""
    ranges = pairwise([0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 1])
    held = {(low, high): labels[(scores > low) & (scores <= high)] for low, high in ranges}
    return [
        {"low": low, "high": high, "stars": len(found), "exsitu": int(found.sum())}
        for (low, high), found in held.items()
    ]
