import numpy as np
import pytest
from array_files import save_arrays  # noqa: F401

from kronbench.formats import Options, read_source


@pytest.fixture
def rng(seed):
    """Seeded by the test's `seed`, if it has one."""
    return np.random.default_rng(seed)


@pytest.fixture
def seed():
    return 0


@pytest.fixture
def rewrite(rng):
    """Change the gaps and a random tenth of the other entries. Gives those, as stored, and what was lost."""

    def rewrite(path, out, value=99.0, markers=(), **options):
        source = read_source(path, Options.checked(**{"colour": "keep"} | options))
        changed = np.isnan(source.array.values) | (rng.random(source.array.shape) < 0.1)
        source.check_writable(out)
        losses, _ = source.write(out, changed, np.full(changed.shape, value), markers)
        return source.as_stored(changed), losses

    return rewrite
