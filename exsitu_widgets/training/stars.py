"""Both phases of training, as `exsitu train stars` runs them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import keras
import numpy as np
import tensorflow as tf
from sklearn.model_selection import StratifiedGroupKFold

from ..catalogue.files import open_table
from ..disk import atomically
from ..dynamics.potential import NAME
from ..errors import InputError
from . import metrics, networks
from .card import markdown
from .model import Model, inputs
from .samples import Sample, disc_speed, joined, real_sample, rows, simulated_sample

MOCK_STARS, EPOCHS, FOLDS = 4_000_000, 50, 5
_FILL_STARS = 60_000
_REAL_SHARE = 0.4  # of the examples in phase two, at least


def train(
    table: Path,
    folder: Path,
    columns: Mapping[str, str] | None = None,
    mock_stars: int = MOCK_STARS,
    epochs: int = EPOCHS,
    folds: int = FOLDS,
    seed: int = 0,
) -> Model:
    """Train on the mock and then on a table of real stars; write the model and its card into `folder`."""
    if mock_stars < 100_000 or epochs < 1 or folds not in (0, *range(2, 21)):
        raise InputError("Training needs at least 100,000 mock stars, one epoch, and 0 or 2 to 20 folds.")
    real = real_sample(open_table(table, (columns or {}).values()), columns or {})
    if real.get("simulated", np.False_).any():
        raise InputError(f"{table.name} holds simulated stars. Phase two needs real ones.")
    mock = simulated_sample(mock_stars)
    keras.utils.set_random_seed(seed)
    tf.config.experimental.enable_op_determinism()

    training, validation, test = (rows(mock, part) for part in metrics.split(mock["label"], mock["parent"], seed))
    base = networks.base_network(inputs(training)[0])
    networks.fit(base, _for_base(training), _for_base(validation), epochs, "Phase one")
    on_test = base.predict(inputs(test)[0], batch_size=8192, verbose=0)[:, 0]

    # The base has seen its training stars, so the fill comes from the others.
    unseen = joined(validation, test)
    fill = rows(unseen, np.random.default_rng(seed).permutation(len(unseen["label"]))[:_FILL_STARS])
    card: dict[str, Any] = {
        "potential": NAME,
        "real_table": table.name,
        "real_stars": len(real["label"]),
        "real_exsitu": int(real["label"].sum()),
        "mock_stars": mock_stars,
        "mock_kept": len(mock["label"]),
        "fill_stars": len(fill["label"]),
        "seed": seed,
        "phase_one": metrics.evaluate(test["label"], on_test, weights=test["weight"]),
    }
    if folds:
        card["cross_validation"] = _cross_validate(base, real, fill, folds, epochs, seed)
    model = networks.to_model(_phase_two(base, real, fill, epochs, seed, "Phase two"), card)
    model.save(folder)
    with atomically(folder / "model_card.md") as partial:
        partial.write_text(markdown(card), encoding="utf-8")
    return model


def _for_base(sample: Sample) -> networks.Examples:
    return networks.Examples(inputs(sample)[0], sample["label"])


def _phase_two(base: keras.Sequential, real: Sample, fill: Sample, epochs: int, seed: int, title: str) -> keras.Model:
    # Repeating the real stars gives steadier gradients than weighting them.
    repeats = max(1, round(_REAL_SHARE / (1 - _REAL_SHARE) * len(fill["label"]) / len(real["label"])))
    both = joined(*[real] * repeats, fill)
    _, held, _ = metrics.split(both["label"], both["parent"], seed)  # cross-validation is the test
    training, validation = (
        networks.Examples(list(inputs(part)), part["label"]) for part in (rows(both, ~held), rows(both, held))
    )
    parallel = networks.parallel_network(base, training.inputs[1])
    networks.fit(parallel, training, validation, epochs, title)
    return parallel


def _cross_validate(
    base: keras.Sequential, real: Sample, fill: Sample, folds: int, epochs: int, seed: int
) -> dict[str, Any]:
    """Each real star is scored by a second phase that never saw it."""
    labels, scores = real["label"], np.empty(len(real["label"]))
    splitter = StratifiedGroupKFold(folds, shuffle=True, random_state=seed)
    for fold, (seen, held) in enumerate(splitter.split(labels, labels, real["parent"]), start=1):
        parallel = _phase_two(base, rows(real, seen), fill, epochs, seed, f"Fold {fold} of {folds}")
        scores[held] = networks.to_model(parallel, {}).score(rows(real, held))
    return {
        "folds": folds,
        "network": metrics.evaluate(labels, scores),
        "toomre": metrics.evaluate(labels, disc_speed(real), threshold=210),
        "calibration": metrics.calibration(labels, scores),
    }
