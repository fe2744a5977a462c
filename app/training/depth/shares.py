"""The shares of an ensemble's members that give the least RMSE: by the paper's two searches, and exactly.

Shares add up to 1, so an ensemble's error is the same sum of its members' errors. Its mean square is then a quadratic
form of the members' error products, and a search need not look at a pixel again.
"""

from collections.abc import Iterable

import numpy as np
from numpy.random import Generator
from scipy.optimize import nnls

from app.geometry.arrays import Floats
from app.training.depth.recipe import Method

_POPULATION, _ROUNDS = 100, 100
_MUTATION_RATE, _MUTATION_SPREAD = 0.1, 0.1
_INERTIA, _PULL = 0.7, 1.5


def error_products(pictures: Iterable[tuple[Floats, Floats]]) -> Floats:
    """Members x members, from each picture's estimates (members x pixels) and truth."""
    errors = ((estimates_m - truth_m).astype(float) for estimates_m, truth_m in pictures)
    return np.mean([each @ each.T / each.shape[1] for each in errors], axis=0)


def rmse_m(products: Floats, shares: Floats) -> Floats:
    """Of one set of shares, or of a row of them each."""
    return np.sqrt(np.maximum(np.sum(shares @ products * shares, axis=-1), 0))


def fit_shares(method: Method, products: Floats, seed: int = 0) -> Floats:
    rng = np.random.default_rng(seed)
    match method:
        case Method.MEAN:
            return _normalised(np.ones(len(products)))
        case Method.GENETIC:
            return _genetic(products, rng)
        case Method.SWARM:
            return _swarm(products, rng)
        case Method.LEAST_SQUARES:
            return _least_squares(products)


def _genetic(products: Floats, rng: Generator) -> Floats:
    population = _normalised(rng.random((_POPULATION, len(products))))
    for _ in range(_ROUNDS):
        errors_m = rmse_m(products, population)
        rivals = rng.integers(_POPULATION, size=(2, 2, _POPULATION))  # Each parent is the better of two.
        mothers, fathers = population[np.where(errors_m[rivals[0]] < errors_m[rivals[1]], *rivals)]
        cuts = rng.integers(1, len(products), size=(_POPULATION, 1))
        children = np.where(np.arange(len(products)) < cuts, mothers, fathers)
        children += (rng.random(children.shape) < _MUTATION_RATE) * rng.normal(0, _MUTATION_SPREAD, children.shape)
        children[0] = population[errors_m.argmin()]
        population = _normalised(children)
    return population[rmse_m(products, population).argmin()]


def _swarm(products: Floats, rng: Generator) -> Floats:
    positions = own_bests = _normalised(rng.random((_POPULATION, len(products))))
    velocities = np.zeros_like(positions)
    for _ in range(_ROUNDS):
        own_errors_m = rmse_m(products, own_bests)
        to_own, to_best = _PULL * rng.random((2, *positions.shape))
        pull = to_own * (own_bests - positions) + to_best * (own_bests[own_errors_m.argmin()] - positions)
        velocities = _INERTIA * velocities + pull
        positions = _normalised(positions + velocities)
        own_bests = np.where((rmse_m(products, positions) < own_errors_m)[:, None], positions, own_bests)
    return own_bests[rmse_m(products, own_bests).argmin()]


def _least_squares(products: Floats) -> Floats:
    """Non-negative least squares, with a row that asks for a sum of 1, finds a multiple of the optimum."""
    strengths, axes = np.linalg.eigh(products / (products.max() or 1.0))
    rows = np.vstack([np.sqrt(np.maximum(strengths, 0))[:, None] * axes.T, np.ones(len(products))])
    return _normalised(nnls(rows, np.eye(len(rows))[-1])[0])


def _normalised(shares: Floats) -> Floats:
    shares = np.clip(shares, 1e-12, 1)
    return shares / shares.sum(axis=-1, keepdims=True)
