"""Multinomial logistic regression over hashed lemmas, learnt one article at a time by AdaGrad."""

import numpy as np

from lupanews.compiled import Floats, Ints

MAX_LABELS = 100
"""A further label takes the place of the one that has gone unused the longest."""
_FEATURES = 2**16
_RATE = 1.0
_DAMPING = 1e-3


class Classifier:
    def __init__(self) -> None:
        self._columns: dict[str, int] = {}
        """Each label's column, the last used last."""
        self._weights = np.zeros((_FEATURES, 0), np.float32)
        self._squares = np.zeros((_FEATURES, 0), np.float32)
        self._holders = np.zeros(_FEATURES)
        self._seen = 0

    def predict(self, lemmas: Ints) -> dict[str, float]:
        """Return each label's probability, largest first, or none if no lemma is known."""
        features, values = self._vector(lemmas)
        if len(self._columns) < 2 or not self._holders[features].any():
            return {}
        chances = self._chances(features, values).tolist()
        return dict(
            sorted(((x, chances[i]) for x, i in self._columns.items()), key=lambda x: -x[1])
        )

    def learn(self, lemmas: Ints, label: str) -> None:
        column = self._column(label)
        features, values = self._vector(lemmas)
        errors = self._chances(features, values)
        errors[column] -= 1
        gradient = np.outer(values, errors).astype(np.float32)
        self._squares[features] = squares = self._squares[features] + gradient**2
        self._weights[features] -= _RATE * gradient / np.sqrt(squares + _DAMPING)
        self._holders[features] += 1
        self._seen += 1

    def _vector(self, lemmas: Ints) -> tuple[Ints, Floats]:
        """Return TF-IDF of length 1, by the document frequencies so far."""
        features, counts = np.unique(lemmas % _FEATURES, return_counts=True)
        values = (1 + np.log(counts)) * np.log((self._seen + 2) / (self._holders[features] + 1))
        return features, values / (np.linalg.norm(values) or 1)

    def _chances(self, features: Ints, values: Floats) -> Floats:
        scores = values @ self._weights[features]
        odds: Floats = np.exp(scores - scores.max())
        return odds / float(odds.sum())

    def _column(self, label: str) -> int:
        if label in self._columns:
            column = self._columns.pop(label)
        elif len(self._columns) == MAX_LABELS:
            column = self._columns.pop(next(iter(self._columns)))
            self._weights[:, column] = self._squares[:, column] = 0
        else:
            column = len(self._columns)
            self._weights, self._squares = (
                np.pad(each, ((0, 0), (0, 1))) for each in (self._weights, self._squares)
            )
        self._columns[label] = column
        return column
