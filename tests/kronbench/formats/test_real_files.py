"""The public data sets, when KRONBENCH_MIRROR names a folder that holds them."""

import os
from pathlib import Path

import numpy as np
import pytest
from scipy.io import loadmat

from kronbench import read_matrices
from kronbench.errors import UserError

MIRROR = Path(os.environ.get("KRONBENCH_MIRROR", "absent"))
pytestmark = pytest.mark.skipif(not (MIRROR / "orl").is_dir(), reason="KRONBENCH_MIRROR holds no data sets")


@pytest.mark.parametrize(
    ("name", "options", "shape", "classes"),
    [
        ("usps/usps.h5", {"key": "train/data", "shape": (16, 16), "order": "C"}, (7291, 16, 16), 10),
        ("yale/yalefaces", {"labels": r"subject\d+"}, (165, 243, 320), 15),
        ("yale/Yale_64x64.mat", {"shape": (64, 64), "order": "F"}, (165, 64, 64), 15),
        ("yale/Yale.mat", {"shape": (32, 32), "order": "F"}, (165, 32, 32), 15),
        ("orl/ORL.mat", {"shape": (32, 32), "order": "F"}, (400, 32, 32), 40),
        ("orl/olivettifaces.mat", {"shape": (64, 64), "order": "F"}, (400, 64, 64), 0),
        ("pix/pixraw10P.mat", {"shape": (100, 100), "order": "F"}, (100, 100, 100), 10),
        ("other/irish_wind.npy", {}, (234, 12, 28), 0),
        ("other/sonnblick_weather.npy", {}, (136, 5, 12), 0),
    ],
)
def test_each_set_has_its_published_shape_and_classes(name, options, shape, classes):
    data = read_matrices(MIRROR / name, **options)
    assert (data["matrices"].shape, len(np.unique(data.get("label", [])))) == (shape, classes)


def test_the_three_copies_of_orl_give_identical_pixels():
    expected = loadmat(MIRROR / "orl/ORL_112x92.mat")["x"].transpose(2, 0, 1)
    for name in ["att_faces.zip", "att_faces_macosx.zip", "ORL_112x92.mat"]:
        data = read_matrices(MIRROR / "orl" / name)
        assert np.array_equal(data["matrices"], expected)
        assert [int(str(label).lstrip("s")) for label in data["label"].values[::10]] == list(range(1, 41))


def test_the_two_copies_of_the_usps_test_set_agree():
    text = read_matrices(MIRROR / "usps/zip.test.gz", shape=(16, 16), order="C")
    binary = read_matrices(MIRROR / "usps/usps.h5", key="test/data", shape=(16, 16), order="C")
    np.testing.assert_allclose((text["matrices"] + 1) / 2, binary["matrices"], atol=1e-3)
    np.testing.assert_array_equal(text["label"], binary["label"])


@pytest.mark.parametrize("name", ["s2/1.pgm", "s8/10.pgm", "s9/8.pgm"])
def test_the_damaged_pgms_are_refused(name):
    with pytest.raises(UserError, match=f"{name}: .*line-end conversion"):
        read_matrices(MIRROR / "orl/corrupt_crlf" / name)
