import pytest

from cnnviz.building.adding import new_layer
from cnnviz.building.design import Design
from cnnviz.building.presets import FLATTEN, POOL, RELU, dense, same

UP, SQUEEZE = {"kind": "upsample"}, {"kind": "global_pool"}


@pytest.mark.parametrize(
    ("layers", "kind", "after", "at", "back"),
    [
        ([same(4), SQUEEZE, FLATTEN], "conv", None, 1, None),
        ([same(4), FLATTEN], "dense", None, 2, None),
        ([same(4), FLATTEN], "relu", 0, 1, None),
        ([same(4), RELU, same(4), RELU, FLATTEN], "add", None, 4, 3),
        ([same(4), RELU, POOL, same(8), UP, same(4)], "concat", 5, 6, 5),
        ([same(4), RELU, SQUEEZE, FLATTEN, dense(4), RELU], "multiply", 5, 6, 5),
        ([same(4), POOL], "add", 1, 2, 2),  # nothing fits, and its row will say why
    ],
)
def test_a_new_layer_goes_where_it_fits(layers, kind, after, at, back):
    position, fields = new_layer(Design(layers=layers), (1, 8, 8), kind, after)
    assert (position, fields["kind"], fields.get("back")) == (at, kind, back)
