#!/usr/bin/env python3
"""Searches for the sampler's index shuffles, and prints the rows of renderer/sampling/shuffles.h.

A shuffle is a unit upper triangular matrix over GF(2), so a shuffled pair of dimensions stays a
(0, 2)-sequence. The search minimizes the variance of Owen-scrambled points (Owen 1997) on a
model integrand, at each power of two of the sample count. It uses no scene. Requires NumPy.
"""

from math import comb

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
Columns = list[int]

BIT_COUNT = 12
BOUNCE_COUNT = 4
ITERATION_COUNT = 20000
# The model: each binary digit of a coordinate contributes DECAY times the variance of the previous
# digit (1/2 for a step, 1/4 for a ramp). A pair's variance is RELATIVE_VARIANCE times the squared
# mean, and halves with each bounce.
DECAY = 0.55
RELATIVE_VARIANCE = 0.08


def compute_span(columns: Columns) -> IntArray:
    """Returns the product of the matrix with every index."""
    products = np.zeros(1, np.int64)
    for column in columns:
        products = np.concatenate([products, products ^ column])
    return products


def apply_walsh_transform(values: FloatArray) -> FloatArray:
    result = values.copy()
    for bit in range(len(values).bit_length() - 1):
        halves = result.reshape(-1, 2, 1 << bit)
        halves[:, 0], halves[:, 1] = halves[:, 0] + halves[:, 1], halves[:, 0] - halves[:, 1]
    return result


def compute_covariance(digits: IntArray) -> FloatArray:
    """Returns the model's covariance between two coordinates whose bit-reversed XOR is `digits`."""
    common_digit_count = np.where(digits == 0, np.inf, np.log2(np.maximum(digits & -digits, 1)))
    return np.asarray(1 - (2 - DECAY) * DECAY**common_digit_count)


def make_pair_kernel(relative_variance: float, y_weight: float) -> FloatArray:
    """Returns the pair's factor in the mean product of two samples, by the XOR of their indices."""
    x = compute_span([1 << k for k in range(BIT_COUNT)])
    y = compute_span(
        [sum((comb(k, row) & 1) << row for row in range(BIT_COUNT)) for k in range(BIT_COUNT)]
    )
    return 1 + relative_variance * (
        (1 + compute_covariance(x)) * (1 + y_weight * compute_covariance(y)) - 1
    )


def build_model() -> tuple[list[FloatArray], list[tuple[int, str]]]:
    """Returns the kernels, and the kernel index and name of each dimension in integrator/path.h."""
    kernels = [make_pair_kernel(RELATIVE_VARIANCE, 1), make_pair_kernel(0.3 * RELATIVE_VARIANCE, 1)]
    pairs = [(0, "filter"), (1, "lens")]
    for bounce in range(BOUNCE_COUNT):
        first_kernel, relative_variance = len(kernels), RELATIVE_VARIANCE / 2**bounce
        kernels += [
            make_pair_kernel(relative_variance, 1),
            make_pair_kernel(
                1.5 * relative_variance, 0.5 if bounce > 1 else 0
            ),  # no early roulette
            make_pair_kernel(0.1 * relative_variance, 0),
        ]
        # No term of a path's sum depends on both a vertex's light sample and its direction.
        pairs += [(first_kernel, f"bounce {bounce}: light"), (first_kernel, "direction")]
        pairs += [(first_kernel + 1, "lobe and roulette"), (first_kernel + 2, "layers")]
    return kernels, pairs


def compute_variances(kernel: FloatArray) -> FloatArray:
    sample_counts = 1 << np.arange(2, BIT_COUNT + 1)
    return np.asarray(np.cumsum(kernel)[sample_counts - 1] / sample_counts - 1)


def fit_shuffle(
    kernel: FloatArray, other_factors: FloatArray, random: np.random.Generator
) -> Columns:
    """Selects each column greedily. Noise in the first columns escapes local minima."""
    columns = [1]
    noise = random.choice([0, 0.03, 0.1, 0.3, 1])
    for bit in range(1, BIT_COUNT):
        size = 1 << bit
        ordered = np.empty(size)
        ordered[compute_span(columns)] = other_factors[size : 2 * size]
        costs = apply_walsh_transform(
            apply_walsh_transform(ordered) * apply_walsh_transform(kernel[size : 2 * size])
        )
        costs += (noise * (bit < 7) + 1e-6) * costs.std() * random.standard_normal(size)
        columns.append(size + int(costs.argmin()))
    return columns


def search_shuffles(kernels: list[FloatArray]) -> list[Columns]:
    random = np.random.default_rng(0)
    marginal_variances = np.sum([compute_variances(kernel) for kernel in kernels], axis=0)
    best_cost = np.inf
    best: list[Columns] = [[] for _ in kernels]
    best_factors = np.ones((len(kernels), 1 << BIT_COUNT))
    refit_indices = np.arange(len(kernels))
    for _ in range(ITERATION_COUNT):
        shuffles, factors = list(best), best_factors.copy()
        factors[refit_indices] = 1
        for pair in refit_indices:
            shuffles[pair] = fit_shuffle(kernels[pair], factors.prod(axis=0), random)
            factors[pair] = kernels[pair][compute_span(shuffles[pair])]
        cost = np.log(compute_variances(factors.prod(axis=0)) - marginal_variances).sum()
        if cost < best_cost:
            best_cost, best, best_factors = cost, shuffles, factors
        refit_indices = random.choice(len(kernels), random.integers(1, 3), replace=False)
    return best


def main() -> None:
    kernels, pairs = build_model()
    shuffles = search_shuffles(kernels)
    for kernel, name in pairs:
        print(f"    {{{', '.join(map(str, shuffles[kernel]))}}},  // {name}")


if __name__ == "__main__":
    main()
