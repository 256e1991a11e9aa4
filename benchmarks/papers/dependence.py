"""What the Brownian paper says of the descriptor itself: what it sees, and what it costs."""

from functools import partial
from pathlib import Path

import numpy as np

import passerby
from benchmarks.descriptor import real_patches
from benchmarks.papers.page import Claim, Section
from benchmarks.timing import cpu_s
from passerby_workers.adapters.plots import panels


def _shapes(plot: Path) -> dict[str, tuple[float, float]]:
    random = np.random.default_rng(0)
    x, noise = random.uniform(-1, 1, 600), random.normal(0, 0.05, 600)
    shapes = {"line": x + noise, "parabola": x * x + noise, "independent": random.uniform(-1, 1, 600)}
    found = {}
    with panels(plot, len(shapes)) as all_axes:
        for axes, (name, y) in zip(all_axes, shapes.items(), strict=True):
            samples = np.stack([x, y], axis=1)
            found[name] = passerby.correlation(samples)[0, 1], passerby.brownian(samples)[0, 1]
            axes.plot(x[:250], y[:250], ".", markersize=3)
            axes.set(title="{}: Pearson {:.2f}, R² {:.2f}".format(name, *found[name]), xticks=[], yticks=[])
    return found


def run(data: Path, plots: Path) -> Section:
    shapes, patches = _shapes(plots / "dependence.png"), real_patches(data)
    brownians, pairs = passerby.brownian(patches), np.triu_indices(11, 1)
    squares, linear = (matrices[:, *pairs][:, 1:] for matrices in (brownians, passerby.correlation(patches)))
    # Shuffling each layer on its own shows how large R squared gets by chance, at 256 pixels.
    chance = np.quantile(passerby.brownian(np.random.default_rng(0).permuted(patches, axis=1))[:, *pairs], 0.999)
    missed = (squares[np.abs(linear) < 0.1] > chance).mean()
    singular = int((np.linalg.eigvalsh(brownians)[:, 0] < 1e-10).sum())
    grey = np.random.default_rng(0).integers(0, 256, (16, 16, 1)).repeat(3, axis=2)
    grey_rank = np.linalg.matrix_rank(passerby.describe(passerby.feature_layers(grey, 11)))
    # Value and magnitude are the layers that do not turn with the picture.
    turned = np.rot90(patches.reshape(-1, 16, 16, 11), axes=(1, 2)).repeat(2, axis=1).repeat(2, axis=2)[:100]
    moved = np.abs(passerby.brownian(turned.reshape(100, -1, 11)) - brownians[:100]).max()

    picture = passerby.feature_layers(patches[:225, :, 2].reshape(240, 240), 5)
    exact_s, fast_s, covariance_s, scan_s, covariance_scan_s, l1_s, geodesic_s = cpu_s(
        partial(passerby.brownian, patches),
        partial(passerby.brownian, patches, "fast"),
        partial(passerby.covariance, patches),
        partial(passerby.dense_scan, picture, 80, 2, "brownian-fast"),
        partial(passerby.dense_scan, picture, 80, 2, "covariance"),
        partial(passerby.l1_distance, brownians[:20, None], brownians),
        partial(passerby.geodesic_distance, brownians[:20, None], brownians),
    )
    claim = partial(Claim, "Brownian")
    claims = [
        claim(
            "R² sees dependence that Pearson's correlation misses",
            "on a parabola, Pearson is {:.2f} and R² {:.2f}".format(*shapes["parabola"]),
            [abs(shapes["parabola"][0]) < 0.1 and shapes["parabola"][1] > 10 * shapes["independent"][1]],
        ),
        claim(
            "The layers of real pictures depend on each other in such ways",
            f"of the pairs of layers with Pearson within 0.1 of zero, {missed:.0%} have R² above chance",
            [missed > 0.01],
        ),
        claim(
            "The descriptor is positive definite",
            f"{singular} of {len(patches)} colour patches are singular; a grey patch has rank {grey_rank} of 11",
            [singular == 0, grey_rank == 11],
        ),
        claim(
            "It ignores the order and number of pixels",
            f"turning and doubling a patch's layers changes it by {moved:.0e}",
            [moved < 1e-9],
        ),
        claim(
            "Integral images give it the cost of covariance",
            f"exact costs {exact_s / covariance_s:.0f} times covariance, with no integral image; the fast form costs "
            f"{fast_s / covariance_s:.1f} times per patch and {scan_s / covariance_scan_s:.0f} times in a dense scan",
            [exact_s < 2 * covariance_s],
        ),
        claim(
            "L1 matching is cheaper than the geodesic distance",
            f"{geodesic_s / l1_s:.0f} times, for 11 layers",
            [l1_s < geodesic_s],
        ),
    ]
    text = f"""## Dependence and cost

![A line, a parabola and independent values, each with its Pearson correlation and R²](papers/dependence.png)

The real patches are {len(patches)} seeded 16x16 patches of 11 layers from the i-LIDS and WARD crops. Chance is R² of
{chance:.3f}, which one pair in 1,000 passes once each layer is shuffled.

The paper's sum runs over pairs of pixels, so integral images cannot give it. They can give the terms of its cosine
expansion, which is the [fast form](library.md#the-fast-form). That form is ours, not the paper's."""
    return Section(claims, text)
