"""Random numbers seeded by sample: sample n gets the same ones however the samples are chunked."""

from math import prod

import numpy as np
from scipy.special import ndtri

from kroncov.typing import Array, Shape


def _words(seed: int, stream: int, samples: range, words: int) -> Array:
    generator = np.random.PCG64([seed, stream]).advance(samples.start * words)
    return generator.random_raw((len(samples), words))


def normals(seed: int, stream: int, samples: range, shape: Shape) -> Array:
    """Standard normal arrays, by inversion, which takes the same number of words for every sample."""
    uniform = ((_words(seed, stream, samples, prod(shape)) >> 12) + 0.5) / 2.0**52
    return ndtri(uniform).reshape(len(samples), *shape)


def signs(seed: int, stream: int, samples: range, shape: Shape) -> Array:
    """Arrays of +1 and -1. They estimate second moments with less noise than normals, at one bit each."""
    size = prod(shape)
    words = _words(seed, stream, samples, -(-size // 64)).astype("<u8")
    bits = np.unpackbits(words.view(np.uint8), axis=1, count=size).view(np.int8)
    return (2 * bits - 1).reshape(len(samples), *shape)
