import numpy as np
import pytest
from scipy import ndimage

from cnnviz.inputs.raster import edges


@pytest.mark.parametrize("shape", [(1, 1), (1, 5), (2, 3), (40, 31)])
def test_edges_are_the_morphological_gradient(shape):
    grey = np.random.default_rng(0).random(shape, np.float32)
    assert np.array_equal(edges(grey), ndimage.morphological_gradient(grey, size=3))
