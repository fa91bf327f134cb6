"""The steps of U-Nets, MobileNets, ConvNeXts and attention, as people write them."""

import pytest
import torch
import torch.nn.functional as F
from torch import nn
from torch.testing import assert_close

import cnnviz
from cnnviz import CnnvizError, from_torch
from cnnviz.network.layers.operations import OPERATIONS
from tests.importers.published import made, settled
from tests.importers.students import UNet, Written

PARTS = {
    "linear": lambda: nn.Linear(8, 8),
    "norm": lambda: nn.LayerNorm(8),
    "whole_norm": lambda: nn.LayerNorm([8, 6, 6]),
    "group": lambda: nn.GroupNorm(2, 8),
    "instance": lambda: nn.InstanceNorm2d(8, affine=True),
    "prelu": lambda: nn.PReLU(8),
    "up": lambda: nn.ConvTranspose2d(8, 4, 3, 2, 1, 1, groups=2),
    "mirror": lambda: nn.Conv2d(8, 8, 3, padding=1, padding_mode="reflect"),
    "heads": lambda: nn.MultiheadAttention(8, 2, batch_first=True),
    "encoder": lambda: nn.TransformerEncoderLayer(8, 2, 16, dropout=0.0, batch_first=True),
    "row": lambda: nn.Conv1d(1, 1, 3, padding=1),
}


def last(x):
    return x.permute(0, 2, 3, 1)


def shuffled(x):
    return x.view(len(x), 2, 4, 6, 6).transpose(1, 2).reshape(-1, 8, 6, 6)


def zeroed(x):
    x[:, 0] = 0
    return x


def partly_added(x):
    x[:, :4] += x[:, 4:].tanh()
    return x


def attention(m, x):
    tokens = x.flatten(2).transpose(1, 2)
    q, k = m.linear(tokens).view(len(x), 36, 2, 4).permute(2, 0, 1, 3).unbind(0)
    return F.scaled_dot_product_attention(q, k, tokens)


def spatial_transformer(m, x):
    theta = m.linear(x.mean((2, 3)))[:, :6].view(-1, 2, 3)
    return F.grid_sample(x, F.affine_grid(theta, x.size(), align_corners=False), align_corners=False)


STEPS = [
    (lambda m, x: m.up(x), "transposed_conv"),
    (lambda m, x: F.interpolate(x, scale_factor=2), "upsample"),
    (lambda m, x: F.interpolate(x, (9, 7), mode="bilinear", align_corners=True), "upsample"),
    (lambda m, x: F.interpolate(x, scale_factor=1.5, mode="bicubic"), "resize"),
    (lambda m, x: x * x.mean((2, 3), keepdim=True).sigmoid(), "global_pool sigmoid multiply"),
    (
        lambda m, x: x * m.linear(x.mean((2, 3))).view(-1, 8, 1, 1).expand_as(x),
        "global_pool flatten dense multiply",
    ),
    (lambda m, x: x * x.amax(1, keepdim=True), "largest multiply"),
    (
        lambda m, x: x * m.row(x.mean((2, 3))[:, None]).view(-1, 8, 1, 1),
        "global_pool rearrange conv rearrange multiply",
    ),
    (lambda m, x: x + x.mean((2, 3), keepdim=True), "global_pool add"),
    (lambda m, x: x[:, :, 1:-1, ::2], "slice slice"),
    (lambda m, x: F.pad(x, (-1, -1, 1, 0)), "slice pad"),
    (lambda m, x: torch.cat(x.split([3, 5], 1)[::-1], 1), "slice slice concat"),
    (lambda m, x: shuffled(x).chunk(2, 1)[1], "channel_shuffle slice"),
    (lambda m, x: F.channel_shuffle(x, 4), "channel_shuffle"),
    (lambda m, x: m.linear(m.norm(last(x))).permute(0, 3, 1, 2), "layer_norm pixel_dense"),
    (lambda m, x: (last(x) @ m.linear.weight + m.linear.bias).permute(0, 3, 1, 2), "pixel_dense"),
    (lambda m, x: x * m.norm.weight.view(-1, 1, 1), "layer_scale"),
    (lambda m, x: m.whole_norm(x), "layer_norm"),
    (lambda m, x: m.instance(m.group(x)), "group_norm instance_norm"),
    (lambda m, x: F.mish(F.hardsigmoid(F.hardswish(m.prelu(x)))), "prelu hard_swish hard_sigmoid mish"),
    (lambda m, x: x * (F.relu6(x + 3) / 6), "hard_swish"),
    (lambda m, x: (x + 3).clamp(0, 6) / 6, "hard_sigmoid"),
    (lambda m, x: x * F.softplus(x).tanh(), "mish"),
    (lambda m, x: m.mirror(F.pad(x, (1, 2, 0, 1), "replicate")), "pad pad conv"),
    (lambda m, x: F.max_pool2d(F.pad(x, (0, 1, 0, 1), value=-torch.inf), 2, 1), "max_pool"),
    (lambda m, x: F.pad(x, (0, 3), value=-torch.inf).softmax(3), "pad softmax"),
    (lambda m, x: F.pad(x, (1, 1, 1, 1), "circular"), "pick"),
    (lambda m, x: F.pad(x, (1, 1, 0, 0, 0, 2), value=0.5), "pad"),
    (lambda m, x: F.max_pool2d(F.pixel_shuffle(x, 2), 3), "rearrange max_pool"),
    (lambda m, x: F.max_pool2d(x.flip(3).roll(1, 2), 2), "pick max_pool"),
    (lambda m, x: torch.cat([x, x.tanh()], 2), "tanh join"),
    (lambda m, x: x.clamp(0, 0.1), "relu minimum"),
    (lambda m, x: torch.where(x > 0.1, x.sin(), x.cos()), "greater sine cosine choose"),
    (
        lambda m, x: (x.abs() + 1).sqrt().log().exp().erf(),
        "absolute rescale square_root logarithm exponential error_function",
    ),
    (
        lambda m, x: x.sign() * (4 * x).round() - (4 * x).floor(),
        "sign rescale round multiply rescale round_down subtract",
    ),
    (lambda m, x: F.normalize(x), "length maximum divide"),
    (
        lambda m, x: (x - x.mean(1, keepdim=True)) / x.std(1, keepdim=True),
        "mean subtract deviation divide",
    ),
    (
        lambda m, x: F.softplus(x**3).cumsum(2).sum(3) * x.amin(3),
        "power softplus running_sum sum smallest multiply",
    ),
    (
        attention,
        "pixel_dense slice slice rescale rearrange matrix_product softmax rearrange matrix_product",
    ),
    (
        lambda m, x: torch.cat([F.conv2d(each, each.view(8, 4, 3, 3), groups=2) for each in x.split(1)]),
        "convolve",
    ),
    (
        lambda m, x: F.max_pool2d(m.conv(x.reshape(-1, 1, 6, 6)), 2).view(len(x), -1),
        "convolve rescale max_pool",
    ),
    (
        lambda m, x: F.max_unpool2d(*F.max_pool2d(x, 2, return_indices=True), 2),
        "max_pool place_of_largest unpool",
    ),
    (spatial_transformer, "global_pool flatten dense slice rearrange matrix_product sample"),
    (lambda m, x: x.log_softmax(1) * x.var(1, keepdim=True), "variance log_softmax multiply"),
    (lambda m, x: F.pixel_shuffle(x, 2).tanh(), "rearrange tanh"),
    (lambda m, x: m.heads(*[x.flatten(2).mT] * 3)[0], None),
    (lambda m, x: m.encoder(x.flatten(2).mT), None),
    (lambda m, x: torch.einsum("bchw,bdhw->bcd", x, x), None),
    (lambda m, x: torch.stack([F.glu(x, 1), F.selu(x[:, :4]), F.celu(x[:, 4:], 2)], 1), None),
    (lambda m, x: F.softsign(x) + F.logsigmoid(x).addcmul(x, x) + F.rms_norm(x, [6]), None),
    (lambda m, x: F.lp_pool2d(x, 2, 2) + torch.add(*torch.var_mean(x, (2, 3), keepdim=True), alpha=2), None),
    (lambda m, x: F.adaptive_avg_pool1d(F.avg_pool1d(F.unfold(x, 2, 2, 1), 3), 4), None),
    (lambda m, x: x.masked_fill(x <= 0, 0.5) + torch.ones_like(x), None),
    (lambda m, x: zeroed(x), None),
    (lambda m, x: partly_added(x), None),
]


def model_with(step):
    torch.manual_seed(0)
    parts = {name: make() for name, make in PARTS.items()}
    model = Written(
        lambda m, x: m.fc(step(m, m.conv(x)).flatten(1)),
        conv=nn.Conv2d(1, 8, 3),
        fc=nn.LazyLinear(5),
        **parts,
    )
    for name in ("norm", "whole_norm", "group", "instance", "prelu"):
        for weights in parts[name].parameters():
            weights.data.uniform_(0.5, 1.5)
    model(torch.rand(1, 1, 8, 8))
    return model


def reloaded(network, folder):
    network.save(folder / "model.safetensors")
    return cnnviz.load(folder / "model.safetensors", "cpu")


@pytest.mark.parametrize(("step", "kinds"), STEPS)
def test_a_step_gives_the_same_scores_and_gradients_for_a_batch(step, kinds, tmp_path):
    model, x = model_with(step), torch.rand(3, 1, 8, 8, requires_grad=True)
    network = reloaded(from_torch(model, torch.rand(2, 1, 8, 8)), tmp_path)
    found = " ".join(getattr(layer, "operation", layer.kind) for layer in network.layers)
    assert kinds is None or found == f"conv {kinds} flatten dense softmax"
    ours, theirs = network.forward(x)["fc"], model(x)
    assert_close(ours, theirs, atol=1e-4, rtol=1e-4)
    assert_close(*(torch.autograd.grad(y[:, 0].sum(), x)[0] for y in (ours, theirs)), atol=1e-3, rtol=1e-3)


def test_those_steps_use_every_operation():
    assert {word for _, kinds in STEPS for word in (kinds or "").split()} >= OPERATIONS.keys()


def test_a_u_net_is_a_segmentation_with_a_softmax_at_each_pixel():
    model, x = UNet(4).eval(), torch.rand(2, 3, 16, 16)
    network = from_torch(model, x, classes="sky, road, car, tree")
    assert (network.architecture.task, network.classes) == ("segmentation", ("sky", "road", "car", "tree"))
    assert from_torch(model, x).classes == ("0", "1", "2", "3")
    trace, expected = network.trace(x[1]), model(x)[1].softmax(0)
    assert_close(trace.output, expected)
    assert trace.explain("softmax", (2, 5, 9)).value == pytest.approx(float(expected[2, 5, 9].detach()))
    assert network.trace(torch.rand(3, 24, 32)).output.shape == (4, 24, 32)
    heat_maps = from_torch(model, x, segmentation=False)
    assert (heat_maps.architecture.task, heat_maps.classes) == ("image", ())
    assert_close(heat_maps.trace(x[1]).output, model(x)[1])
    with pytest.raises(CnnvizError, match="4 classes"):
        from_torch(model, x, classes="a, b")


@pytest.mark.parametrize("end", [nn.Identity(), nn.Sigmoid()])
def test_one_map_or_three_are_a_picture_until_their_classes_are_named(end):
    x, mask = torch.rand(1, 3, 16, 16), nn.Sequential(UNet(1), end).eval()
    assert from_torch(mask, x).architecture.task == from_torch(UNet(3), x).architecture.task == "image"
    assert from_torch(UNet(3), x, classes="pet, edge, ground").architecture.task == "segmentation"
    named = from_torch(mask, x, classes="ground, cell")
    assert_close(named.trace(x[0]).output[1], mask[0](x)[0, 0].sigmoid())


def test_separate_outputs_are_all_kept_and_the_first_is_the_main_one(tmp_path):
    def forward(m, x):
        features = m.conv(x).relu()
        return {"kind": m.kind(features.mean((2, 3))), "box": m.box(features.flatten(1)).sigmoid()}

    model = Written(forward, conv=nn.Conv2d(1, 4, 3), kind=nn.Linear(4, 3), box=nn.Linear(16, 4))
    x = torch.rand(2, 1, 4, 4)
    trace = reloaded(from_torch(model, x), tmp_path).trace(x[0])
    assert list(trace.outputs) == ["softmax", "box_2"]
    assert_close(trace.output, model(x)["kind"][0].softmax(0))
    assert_close(trace.outputs["box_2"], model(x)["box"][0])


def test_maps_that_are_shuffled_at_the_end_come_out_as_the_original_has_them():
    model, x = nn.Sequential(nn.Conv2d(1, 4, 3), nn.PixelShuffle(2), nn.Tanh()), torch.rand(1, 1, 6, 6)
    assert_close(from_torch(model, x).trace(x[0]).output, model(x)[0])


@pytest.mark.parametrize(
    ("source", "name", "settings"),
    [
        ("torchvision", "mobilenet_v3_small", {}),
        ("torchvision", "shufflenet_v2_x0_5", {}),
        ("torchvision", "efficientnet_b0", {}),
        ("torchvision", "lraspp_mobilenet_v3_large", {}),
        ("timm", "convnext_atto", {}),
        ("timm", "mobilenetv2_035", {"norm_layer": "groupnorm1"}),
    ],
)
def test_a_published_model_opens_with_arithmetic_for_every_layer(source, name, settings, tmp_path):
    x = torch.randn(4, 3, 64, 64, generator=torch.Generator().manual_seed(0))
    model = settled(made(source, name, **settings), x)
    network = reloaded(from_torch(model, x), tmp_path)
    theirs = model(x[3:])
    theirs = theirs["out"] if isinstance(theirs, dict) else theirs
    assert theirs.std() > 1e-3
    assert_close(network.trace(x[3])[network.architecture.scores], theirs[0], atol=1e-3, rtol=1e-3)
    assert network.architecture.parameters == sum(weights.numel() for weights in model.parameters())
    assert "operation" not in {layer.kind for layer in network.layers}


@pytest.mark.parametrize(
    ("step", "takes_any_size"),
    [
        (lambda x: F.interpolate(F.max_pool2d(x, 2), scale_factor=2) + x, True),
        (lambda x: F.adaptive_avg_pool2d(x, 1).flatten(1), True),
        (lambda x: F.avg_pool2d(x, x.size(2)).flatten(1), False),
        (lambda x: F.interpolate(F.max_pool2d(x, 2), x.shape[2:]), False),
        (lambda x: F.interpolate(x, scale_factor=0.5), False),
        (lambda x: x[:, :, 2:-2, 2:-2], False),
    ],
)
def test_another_size_of_input_gives_the_originals_values_or_is_refused(step, takes_any_size, tmp_path):
    model = Written(lambda m, x: step(m.conv(x)), conv=nn.Conv2d(1, 3, 3, padding=1))
    network, x = reloaded(from_torch(model, torch.rand(2, 1, 16, 16)), tmp_path), torch.rand(1, 1, 28, 22)
    if takes_any_size:
        expected = model(x)[0]
        assert_close(network.trace(x[0]).output, expected.softmax(0) if expected.ndim == 1 else expected)
    else:
        with pytest.raises(CnnvizError, match="takes a 1×16×16 input"):
            network.trace(x[0])


def test_a_second_heads_log_softmax_stays_one():
    model = Written(
        lambda m, x: (m.a(x.flatten(1)), m.b(x.flatten(1)).log_softmax(1)),
        a=nn.Linear(4, 2),
        b=nn.Linear(4, 3),
    )
    x = torch.rand(2, 1, 2, 2)
    assert_close(from_torch(model, x).trace(x[0]).outputs["log_softmax1"], model(x)[1][0])


def test_a_deviation_of_zero_has_a_finite_gradient():
    model = Written(lambda m, x: m.conv(x).std(1, keepdim=True), conv=nn.Conv2d(1, 3, 1, bias=False))
    network, blank = from_torch(model, torch.rand(2, 1, 4, 4)), torch.zeros(1, 1, 4, 4, requires_grad=True)
    assert torch.autograd.grad(network.forward(blank)["deviation1"].sum(), blank)[0].isfinite().all()


def test_a_segnet_is_a_segmentation_and_three_maps_are_one_if_their_owner_says_so():
    def forward(m, x):
        return m.head(F.max_unpool2d(*F.max_pool2d(m.conv(x), 2, return_indices=True), 2))

    x, segnet = torch.rand(1, 3, 16, 16), Written(forward, conv=nn.Conv2d(3, 4, 1), head=nn.Conv2d(4, 5, 1))
    assert from_torch(segnet, x).architecture.task == "segmentation"
    assert from_torch(UNet(3), x, segmentation=True).classes == ("0", "1", "2")
