"""Reading order, on boxes alone."""

import numpy as np
import pytest

from cnnviz.recipes.rows import reading_order
from tests.inputs.numbers import rotation


def assert_read_in_order(middles, heights, random):
    sides = np.column_stack([0.3 * heights, heights / 2])
    shuffle = random.permutation(len(middles))
    boxes = np.hstack([middles - sides, middles + sides])[shuffle]
    assert shuffle[reading_order(boxes)].tolist() == list(range(len(middles)))


@pytest.mark.parametrize("tilt", [-15, -9, -4, 0, 4, 9, 15])
@pytest.mark.parametrize("lengths", [[2], [5], [30], [5, 5], [6, 3, 8], [12] * 12])
def test_rows_of_mixed_sizes_on_a_tilted_page(lengths, tilt):
    random = np.random.default_rng(0)
    for pitch, leading in [(0.8, 1.5), (1.5, 1.5), (2.5, 2.5)]:
        heights = random.uniform(0.7, 1.2, sum(lengths))
        feet = np.array(
            [(i * pitch, row * leading) for row, count in enumerate(lengths) for i in range(count)]
        )
        feet[:, 1] += random.normal(0, 0.05, len(feet)) - heights / 2
        assert_read_in_order(30 * feet @ rotation(tilt), 30 * heights, random)


def test_each_row_may_have_a_tilt_of_its_own():
    row = np.column_stack([np.arange(6) * 35.0, np.zeros(6)])
    middles = np.vstack([row @ rotation(tilt) + (0, top) for tilt, top in [(12, 0), (-10, 130), (3, 190)]])
    assert_read_in_order(middles, np.full(18, 30), np.random.default_rng(0))


@pytest.mark.parametrize("count", [0, 1, 4])
def test_a_column_is_read_downwards(count):
    middles = np.column_stack([-3.0 * np.arange(count), 36.0 * np.arange(count)])
    assert_read_in_order(middles, np.full(count, 30), np.random.default_rng(0))
