import numpy as np
import pytest
from numpy.testing import assert_allclose
from skimage.restoration import inpaint_biharmonic

from kronbench.methods import adapters
from kronbench.methods.biharmonic import Biharmonic
from kronbench.methods.controls import MeanFill


def test_the_mean_fill_falls_back_on_the_overall_mean():
    X = np.array([[1, np.nan, np.nan], [3, 8, np.nan]])
    assert MeanFill().fit(X).impute(X).tolist() == [[1, 8, 4], [3, 8, 4]]


def test_shared_solves_equal_inpainting_one_by_one():
    rng = np.random.default_rng(0)
    images, gaps = rng.normal(size=(6, 9, 7)), rng.random((6, 9, 7)) < 0.2
    gaps[2], gaps[4], gaps[5] = gaps[0], False, True
    X = np.where(gaps, np.nan, images).reshape(6, -1)
    filled = Biharmonic((9, 7)).fit(X).impute(X).reshape(images.shape)
    for sample in range(4):
        assert_allclose(filled[sample], inpaint_biharmonic(images[sample], gaps[sample]))
    assert_allclose(filled[4], images[4])
    assert_allclose(filled[5], np.nanmean(X))


def test_tucker_completes_matrices_of_low_rank():
    pytest.importorskip("tensorly")
    from kronbench.methods.tucker import MaskedTucker

    rng = np.random.default_rng(0)
    truth = rng.normal(size=(12, 2)) @ rng.normal(size=(30, 2, 2)) @ rng.normal(size=(2, 10))
    damaged = np.where(rng.random(truth.shape) < 0.1, np.nan, truth)
    errors = (
        adapters.fill(MaskedTucker((12, 10), share=0.2), damaged, np.isnan(damaged))
        - truth[np.isnan(damaged)]
    )
    assert np.mean(errors**2) < 0.01 * truth.var()


def test_a_fill_of_another_shape_is_refused():
    class Dropping:
        def transform(self, X):
            return X[:, 1:]

    with pytest.raises(ValueError, match=r"shape \(2, 5\), but its input had \(2, 6\)"):
        adapters.fill(Dropping(), np.zeros((2, 3, 2)), np.zeros((2, 3, 2), bool))
