"""The fastest Python that we could write for each workload: float32, with the data ready in memory.

Every SGD peer keeps a snapshot of the weights per epoch, and measures them all in one product.
"""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import jax
import jax.numpy as jnp
import numba
import numpy as np
import pandas as pd
from sklearn.linear_model import Lasso, LogisticRegression, LogisticRegressionCV, Ridge, lasso_path
from sklearn.model_selection import KFold

from numpy_labs import Array, Data, Sgd, flat, min_max

F32 = np.float32
Peers = dict[str, Callable[[], float]]


class Ready:
    """Features and targets, prepared before the clock starts."""

    def __init__(self, data: Data, scale_by_range: bool = False) -> None:
        white = F32(255 if data.x_train.dtype == np.uint8 else 1)
        features = min_max(data) if scale_by_range else (flat(data.x_train) / white, flat(data.x_test) / white)
        self.x, self.x_test = (np.asarray(x, F32) for x in features)
        self.is_regression = data.y_train.dtype.kind == "f"
        kind = F32 if self.is_regression else np.int64
        self.y: Array = data.y_train.astype(kind)
        self.y_test: Array = data.y_test.astype(kind)
        if self.is_regression:
            return
        self.classes = int(self.y.max()) + 1
        self.signs, self.one_hot = (2 * self.y - 1).astype(F32), np.eye(self.classes, dtype=F32)[self.y]

    def curves(self, loss: str, w: Array, b: Array) -> Array:
        """Accuracy and loss on both sets, for snapshots w (count x outputs x pixels) and b."""
        totals = np.zeros((2, 2, len(w)))
        for total, (x, y) in zip(totals, [(self.x, self.y), (self.x_test, self.y_test)], strict=True):
            for first in range(0, len(x), 4096):
                classes = y[first : first + 4096]
                z = (w.reshape(-1, x.shape[1]) @ x[first : first + 4096].T).reshape(*b.shape, -1)
                z += b[:, :, None]
                total += [part.sum(1) / len(x) for part in hits_and_losses(loss, z, classes)]
        return totals

    def objective(self, loss: str, w: Array, b: Array) -> float:
        """Computes every curve, and returns the last training loss."""
        return float(self.curves(loss, np.asarray(w, F32), np.asarray(b, F32))[0, 1, -1])


def hits_and_losses(loss: str, z: Array, classes: Array) -> tuple[Array, Array]:
    if loss == "squared-error":
        return z[:, 0, :0], (z[:, 0] - classes) ** 2
    if z.shape[1] == 1:
        margin = z[:, 0] * (2 * classes - 1).astype(F32)
        if loss == "squared":
            return margin > 0, (margin - 1) ** 2
        return margin > 0, np.maximum(-margin, 0) + np.log(1 + np.exp(-np.abs(margin)))
    top, own = z.max(1), z[:, classes, np.arange(len(classes))]
    if loss == "one-hot-squared":
        return own == top, 0.5 * (np.einsum("skn,skn->sn", z, z) + 1) - own
    z -= top[:, None]
    return own == top, np.log(np.exp(z, out=z).sum(1)) + top - own


@numba.njit(fastmath=True, error_model="numpy")  # type: ignore[untyped-decorator, unused-ignore]
def numba_epoch(x: Array, y: Array, order: Array, w: Array, b: Array, lr: float, batch_size: int) -> None:
    outputs, pixels = w.shape
    dw, db, g = np.zeros_like(w), np.zeros_like(b), np.zeros_like(b)
    for first in range(0, len(order), batch_size):
        batch = order[first : first + batch_size]
        for i in batch:
            for k in range(outputs):
                z = b[k]
                for j in range(pixels):
                    z += w[k, j] * x[i, j]
                g[k] = z
            if outputs == 1:
                g[0] = F32(1) / (F32(1) + np.exp(-g[0])) - F32(y[i])
            else:
                top, total = g.max(), F32(0)
                for k in range(outputs):
                    g[k] = np.exp(g[k] - top)
                    total += g[k]
                for k in range(outputs):
                    g[k] = g[k] / total - F32(k == y[i])
            for k in range(outputs):
                slope = g[k]
                db[k] += slope
                for j in range(pixels):
                    dw[k, j] += slope * x[i, j]
        step = F32(lr / len(batch))
        for k in range(outputs):
            b[k] -= step * db[k]
            db[k] = 0
            for j in range(pixels):
                w[k, j] -= step * dw[k, j]
                dw[k, j] = 0


@numba.njit(fastmath=True, error_model="numpy")  # type: ignore[untyped-decorator, unused-ignore]
def numba_regression(x: Array, y: Array, lr: float, annealing: float, batch_size: int, epochs: int) -> Array:
    """All the epochs in one call, since each is short. A row per epoch: the weights, and the bias."""
    np.random.seed(0)
    columns = x.shape[1]
    w, dw, snapshots = np.zeros(columns + 1, F32), np.zeros(columns + 1, F32), np.zeros((epochs, columns + 1), F32)
    for epoch in range(epochs):
        order = np.random.permutation(len(x))
        for first in range(0, len(x), batch_size):
            batch = order[first : first + batch_size]
            for i in batch:
                error = w[columns] - y[i]
                for j in range(columns):
                    error += w[j] * x[i, j]
                dw[columns] += error
                for j in range(columns):
                    dw[j] += error * x[i, j]
            for j in range(columns + 1):
                w[j] -= F32(lr / len(batch)) * dw[j]
                dw[j] = 0
        lr *= annealing
        snapshots[epoch] = w
    return snapshots


def numpy_epoch(x: Array, targets: Array, order: Array, w: Array, b: Array, lr: float, batch_size: int) -> None:
    for first in range(0, len(order), batch_size):
        batch = order[first : first + batch_size]
        rows, wanted = (x, targets) if len(batch) == len(x) else (x.take(batch, 0), targets.take(batch, 0))
        g = w @ rows.T
        g += b[:, None]
        if len(b) == 1:
            g = 1 / (1 + np.exp(-g))
        else:
            g -= g.max(0)
            g /= np.exp(g, out=g).sum(0)
        g -= wanted.T
        g *= F32(lr / len(batch))
        w -= g @ rows
        b -= g.sum(1)


@partial(jax.jit, static_argnums=6)
def jax_epoch(x: Any, targets: Any, order: Any, w: Any, b: Any, lr: Any, batch_size: int) -> Any:
    def step(state: Any, batch: Any) -> Any:
        (w, b), (rows, wanted) = state, (x, targets) if len(batch) == len(x) else (x[batch], targets[batch])
        z = rows @ w.T + b
        g = ((jax.nn.sigmoid(z) if len(b) == 1 else jax.nn.softmax(z)) - wanted) * (lr / len(batch))
        return (w - g.T @ rows, b - g.sum(0)), None

    whole = len(order) // batch_size * batch_size
    state = jax.lax.scan(step, (w, b), order[:whole].reshape(-1, batch_size))[0]
    return step(state, order[whole:])[0] if whole < len(order) else state


def sgd_peers(data: Ready, sgd: Sgd) -> Peers:
    count, batch_size = len(data.x), min(sgd.batch_size, len(data.x))

    def regress() -> float:
        snapshots = numba_regression(data.x, data.y, sgd.lr, sgd.annealing, batch_size, sgd.epochs)
        return data.objective(sgd.loss, snapshots[:, None, :-1], snapshots[:, -1:])

    if data.is_regression:
        return {"Numba": regress}
    targets = np.ascontiguousarray(data.one_hot[:, 1:]) if sgd.loss == "logistic" else data.one_hot
    on_device = jnp.asarray(data.x), jnp.asarray(targets)

    def train(library: str) -> float:
        w, b = np.zeros((targets.shape[1], data.x.shape[1]), F32), np.zeros(targets.shape[1], F32)
        random, snapshots = np.random.RandomState(sgd.seed), []
        for epoch in range(sgd.epochs):
            order = random.permutation(count) if batch_size < count else np.arange(count)
            lr = sgd.lr * sgd.annealing**epoch
            if library == "JAX":
                w, b = jax_epoch(*on_device, order, w, b, lr, batch_size)
            else:
                w, b = w.copy(), b.copy()
                if library == "Numba":
                    numba_epoch(data.x, data.y, order, w, b, lr, batch_size)
                else:
                    numpy_epoch(data.x, targets, order, w, b, lr, batch_size)
            snapshots.append((w, b))
        return data.objective(sgd.loss, np.array([s[0] for s in snapshots]), np.array([s[1] for s in snapshots]))

    return {library: partial(train, library) for library in ("Numba", "NumPy", "JAX")}


def least_squares_peers(data: Ready, l2: float = 0.0, l1: float = 0.0) -> Peers:
    def objective(w: Array, b: float) -> float:
        return data.objective("squared", w[None, None], np.array([[b]])) + float(l2 * w @ w + 2 * l1 * abs(w).sum())

    def fit(model: Any) -> float:
        model.fit(data.x, data.signs)
        return objective(model.coef_, model.intercept_)

    if l1:
        return {"scikit-learn": lambda: fit(Lasso(l1, precompute=True, tol=1e-4))}
    if l2:
        return {"scikit-learn": lambda: fit(Ridge(len(data.x) * l2, solver="cholesky"))}
    # Float32 cannot tell the Gram matrix's smallest eigenvalues from zero.
    x = np.column_stack([np.rint(data.x * 255).astype(float) / 255, np.ones(len(data.x))])

    def closed_form() -> float:
        gram = x.T @ x
        used, w = np.flatnonzero(gram.diagonal()), np.zeros(len(gram))
        w[used] = np.linalg.pinv(gram[np.ix_(used, used)], 1e-14, hermitian=True) @ (data.signs @ x)[used]
        return objective(w[:-1], w[-1])

    return {"NumPy": closed_form}


def newton_peers(data: Ready) -> Peers:
    def fit(solver: str) -> float:
        model = LogisticRegression(solver=solver, tol=1e-5, max_iter=1000).fit(data.x, data.y)
        penalty = float(np.sum(model.coef_**2)) / 2 / len(data.x)
        return data.objective("softmax", model.coef_[None], model.intercept_[None]) + penalty

    solvers = ["newton-cg"] + ["newton-cholesky"] * (data.classes == 2)
    return {f"scikit-learn {solver}": partial(fit, solver) for solver in solvers}


def cross_validation_peers(data: Ready, values: Array) -> Peers:
    """Each gives the best mean accuracy. Only that C is then trained on all the data."""

    def fit(solver: str, jobs: int | None) -> float:
        folds = KFold(5, shuffle=True, random_state=0)
        fixed = {"l1_ratios": (0,), "scoring": "accuracy", "use_legacy_attributes": False, "max_iter": 1000}
        model = LogisticRegressionCV(Cs=values, cv=folds, solver=solver, n_jobs=jobs, **fixed).fit(data.x, data.y)
        return float(model.scores_.mean(0).max())

    ways = [(solver, jobs) for solver in ("lbfgs", "newton-cg", "newton-cholesky") for jobs in (None, -1)]
    return {f"scikit-learn {solver}" + ", parallel" * bool(jobs): partial(fit, solver, jobs) for solver, jobs in ways}


def lasso_path_peers(data: Ready, values: Array) -> Peers:
    x, y = np.asfortranarray(data.x - data.x.mean(0)), data.signs - data.signs.mean()

    def path() -> float:
        w = lasso_path(x, y, alphas=values, precompute=True)[1][:, -1]
        return float(np.mean((x @ w - y) ** 2) + 2 * values[-1] * abs(w).sum())

    return {"scikit-learn": path}


def closed_form_of_csv(path: Path) -> float:
    table = pd.read_csv(path, dtype=float).to_numpy()
    table = table - table.mean(0)
    gram = table.T @ table
    w = np.linalg.solve(gram[:-1, :-1], gram[:-1, -1])
    return float(np.mean((table @ np.append(w, -1)) ** 2))


def study(data: Ready) -> float:
    """The study's sixteen runs and their curves. Returns the objective of batch 100 at rate 0.01."""
    objectives = {}
    for batch_size in (1, 10, 100, 1000):
        for lr in (0.001, 0.01, 0.05, 0.1):
            w, random, snapshots = np.zeros((10, data.x.shape[1]), F32), np.random.RandomState(0), []
            for iteration, batch in enumerate(random.choice(len(data.x), (1000, batch_size)), 1):
                rows, wanted = data.x.take(batch, 0), data.one_hot.take(batch, 0)
                w = w - ((rows @ w.T - wanted) * F32(lr / batch_size)).T @ rows
                if not 0.5 * np.sum((rows @ w.T - wanted) ** 2) / batch_size <= 0.5e6:
                    break
                if iteration % 20 == 0:
                    snapshots.append(w)
            if snapshots:
                no_bias = np.zeros((len(snapshots), 10))
                objectives[batch_size, lr] = data.objective("one-hot-squared", np.array(snapshots), no_bias)
    return objectives[100, 0.01]
