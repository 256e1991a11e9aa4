"""How a target's box should change, by one Gauss-Newton step against a fine, slow copy of its cells.

The step is linear in what is seen now. Trying several sizes and keeping the nearest is not, and shrinks the box
whenever the surroundings change, as a smaller box holds less of them.
"""

import numpy as np
from numba import njit
from numpy.typing import NDArray

from passerby.tracking.search import DEPTH, Floats

f32 = np.float32

ROBUST = 2.0


@njit(cache=True, fastmath=True, error_model="numpy")
def _normal_equations(seen: Floats, model: Floats, weights: Floats) -> NDArray[np.float64]:
    """The products of five columns, and then of the difference, over the inner cells.

    The columns are the model's change as it shifts across and down, as it widens and heightens, and as it fades.
    """
    rows, columns = weights.shape
    sums, parts, means = np.zeros((6, 6)), np.empty((4, 4), f32), np.zeros((2, DEPTH), f32)
    for row, column in np.ndindex(rows, columns):
        for term in range(DEPTH):
            means[0, term] += weights[row, column] * model[row, column, term]
            means[1, term] += weights[row, column] * (model[row, column, term] - seen[row, column, term])
    means /= weights.sum() + f32(1e-9)
    for row in range(1, rows - 1):
        for column in range(1, columns - 1):
            aa = ad = af = ag = dd = df = dg = ff = fg = f32(0)
            for term in range(model.shape[2]):
                across = f32(0.5 * columns) * (model[row, column + 1, term] - model[row, column - 1, term])
                down = f32(0.5 * rows) * (model[row + 1, column, term] - model[row - 1, column, term])
                fade = model[row, column, term] - means[0, term]
                gap = model[row, column, term] - seen[row, column, term] - means[1, term]
                aa, ad, af, ag = aa + across * across, ad + across * down, af + across * fade, ag + across * gap
                dd, df, dg = dd + down * down, df + down * fade, dg + down * gap
                ff, fg = ff + fade * fade, fg + fade * gap
            parts[0, 0], parts[0, 1], parts[0, 2], parts[0, 3] = aa, ad, af, ag
            parts[1, 0], parts[1, 1], parts[1, 2], parts[1, 3] = ad, dd, df, dg
            parts[2, 0], parts[2, 1], parts[2, 2], parts[2, 3] = af, df, ff, fg
            levers = (1.0, 1.0, (column + 0.5) / columns - 0.5, (row + 0.5) / rows - 0.5, 1.0, 1.0)
            kinds = (0, 1, 0, 1, 2, 3)
            for i in range(5):
                for j in range(6):
                    sums[i, j] += weights[row, column] * levers[i] * levers[j] * parts[kinds[i], kinds[j]]
    return sums


def misfit(seen: Floats, model: Floats, costs: Floats, weights: Floats) -> list[float]:
    """How far the target lies across and down from the box, and how much wider and taller it is, in box sizes.

    Cells whose `costs` are far above the rest, such as hidden ones, count for little.
    """
    trusted = weights / (1 + np.square(costs / (ROBUST * costs.mean() + 1e-9)))
    sums = _normal_equations(seen, model, trusted)
    step = np.linalg.solve(sums[:5, :5] + (1e-4 * sums.trace() + 1e-3) * np.eye(5), sums[:5, 5])
    return list(step[:4].clip(-0.05, 0.05).tolist())
