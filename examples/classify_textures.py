"""Train a plain Euclidean classifier on Brownian features, as the Brownian paper proposes.

The three kinds of patch are noise, a ridge and a ripple. Each is symmetric, so no layer rises or falls with position
and Pearson's correlation has little to go on.

    python examples/classify_textures.py
"""

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from passerby.descriptor.transformer import BrownianFeatures

SIDE = 24


def patches(per_class: int) -> tuple[np.ndarray, np.ndarray]:
    """Grey patches, and the number of waves across each."""
    random, waves = np.random.default_rng(0), np.repeat([0, 1, 2], per_class)
    shapes = np.cos(2 * np.pi * waves[:, None, None] * np.linspace(0, 1, SIDE))
    contrasts = random.choice([-1, 1], len(waves)) * random.uniform(20, 40, len(waves))
    return 128 + contrasts[:, None, None] * shapes + random.normal(0, 12, (len(waves), SIDE, SIDE)), waves


def accuracies(per_class: int = 100) -> dict[str, float]:
    images, labels = patches(per_class)
    scores = {}
    for descriptor in ("brownian", "correlation"):
        model = make_pipeline(BrownianFeatures(layers=5, descriptor=descriptor), StandardScaler(), LogisticRegression())
        scores[descriptor] = cross_val_score(model, images, labels).mean()
    return scores


if __name__ == "__main__":
    for name, accuracy in accuracies().items():
        print(f"{name}: {accuracy:.0%} of patches named correctly")
