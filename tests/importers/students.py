"""Models as students write them."""

import torch
import torch.nn.functional as F
from torch import nn


class Written(nn.Module):
    """A module from its forward function and its parts."""

    def __init__(self, forward, **parts):
        super().__init__()
        self.steps = forward
        for name, part in parts.items():
            self.add_module(name, part)

    def forward(self, x):
        return self.steps(self, x)


class Tutorial(nn.Module):
    def __init__(self):
        super().__init__()
        self.conv1, self.conv2 = nn.Conv2d(1, 4, 5), nn.Conv2d(4, 6, 5)
        self.drop, self.fc1, self.fc2 = nn.Dropout2d(), nn.Linear(96, 20), nn.Linear(20, 10)

    def forward(self, x):
        x = F.relu(F.max_pool2d(self.conv1(x), 2))
        x = F.relu(F.max_pool2d(self.drop(self.conv2(x)), 2), inplace=True)
        self.features = x.view(len(x), -1)
        x = F.dropout(self.fc1(self.features).relu_(), training=self.training)
        return F.log_softmax(self.fc2(x), dim=1)


class Everything(nn.Module):
    def __init__(self, for_onnx=False):
        super().__init__()
        self.last = nn.AvgPool2d((2, 3), 2) if for_onnx else nn.AdaptiveAvgPool2d(2)  # which ONNX lacks
        self.stem = nn.Sequential(
            nn.Conv2d(3, 6, 4, padding="same"), nn.BatchNorm2d(6), nn.ReLU6(inplace=True)
        )
        self.depthwise = nn.Conv2d(6, 6, 3, padding="same", groups=6, bias=False)
        self.branch, self.pool = nn.Conv2d(6, 2, 1), nn.MaxPool2d(2, ceil_mode=True)
        self.pad, self.norm, self.fc = nn.ZeroPad2d((1, 0, 0, 1)), nn.BatchNorm1d(32), nn.Linear(32, 4)
        self.register_buffer("mean", torch.tensor([0.4, 0.5, 0.6]).view(1, 3, 1, 1))

    def forward(self, x):
        x = self.pool(self.stem((x - self.mean) / 0.25))
        out = F.gelu(self.depthwise(F.leaky_relu(self.depthwise(x), 0.2)))
        out += x
        x = self.pool(torch.cat([F.silu(out), F.elu(self.branch(x))], dim=1))
        x = F.avg_pool2d(self.pad(x), 3, 2, 1, ceil_mode=True, count_include_pad=False)
        x = self.last(F.gelu(x, approximate="tanh"))
        return self.fc(self.norm(x.reshape(x.size(0), -1))).softmax(-1)


class UNet(nn.Module):
    def __init__(self, classes):
        super().__init__()
        self.down1, self.down2, self.bottom = self.block(3, 4), self.block(4, 8), self.block(8, 8)
        self.stamp, self.up2, self.up1 = nn.ConvTranspose2d(8, 8, 2, 2), self.block(16, 4), self.block(8, 4)
        self.head = nn.Conv2d(4, classes, 1)

    @staticmethod
    def block(inputs, outputs):
        return nn.Sequential(nn.Conv2d(inputs, outputs, 3, padding=1), nn.BatchNorm2d(outputs), nn.ReLU(True))

    def forward(self, x):
        full = self.down1(x)
        half = self.down2(F.max_pool2d(full, 2))
        x = self.up2(torch.cat([half, self.stamp(self.bottom(F.max_pool2d(half, 2)))], 1))
        x = F.interpolate(x, scale_factor=2, mode="bilinear")
        return self.head(self.up1(torch.cat([full, x], 1)))


def unsettled(model):
    """With batch norm statistics that make a difference."""
    for module in model.modules():
        if isinstance(module, nn.BatchNorm1d | nn.BatchNorm2d):
            for tensor in (module.weight, module.bias, module.running_mean, module.running_var):
                tensor.data.uniform_(0.5, 1.5)
    return model


def with_middle(middle, inputs=3):
    """A convolution to 3×6×6, then `middle`, which gives `inputs` values."""
    return Written(lambda m, x: m.fc(middle(m.conv(x))), conv=nn.Conv2d(1, 3, 3), fc=nn.Linear(inputs, 5))


class Block(nn.Module):
    def __init__(self, into, out):
        super().__init__()
        stride = out // into
        self.conv1, self.bn1 = nn.Conv2d(into, out, 3, stride, 1, bias=False), nn.BatchNorm2d(out)
        self.relu = nn.ReLU(inplace=True)
        self.conv2, self.bn2 = nn.Conv2d(out, out, 3, 1, 1, bias=False), nn.BatchNorm2d(out)
        skip = [nn.Conv2d(into, out, 1, stride, bias=False), nn.BatchNorm2d(out)] if stride > 1 else []
        self.downsample = nn.Sequential(*skip)

    def forward(self, x):
        out = self.bn2(self.conv2(self.relu(self.bn1(self.conv1(x)))))
        out += self.downsample(x)
        return self.relu(out)


def resnet18(classes):
    """With torchvision's names."""
    widths = (64, 64, 128, 256, 512)
    model = nn.Sequential()
    for name, part in {
        "conv1": nn.Conv2d(3, 64, 7, 2, 3, bias=False),
        "bn1": nn.BatchNorm2d(64),
        "relu": nn.ReLU(inplace=True),
        "maxpool": nn.MaxPool2d(3, 2, 1),
        **{
            f"layer{n}": nn.Sequential(Block(*widths[n - 1 : n + 1]), Block(widths[n], widths[n]))
            for n in (1, 2, 3, 4)
        },
        "avgpool": nn.AdaptiveAvgPool2d((1, 1)),
        "flatten": nn.Flatten(),
        "fc": nn.Linear(512, classes),
    }.items():
        model.add_module(name, part)
    return unsettled(model)


def assert_same_answers(network, model, shape):
    """On a picture that the importer has not seen. The model may give scores, shares or their logarithms."""
    x = torch.randn(1, *shape, generator=torch.Generator().manual_seed(99))
    with torch.no_grad():
        theirs = model.eval()(x.clone()).flatten()
    is_shares = theirs.min() >= 0 and abs(theirs.sum() - 1) < 1e-5
    ours = network.trace(x.view(network.input_shape)).output
    torch.testing.assert_close(ours, theirs if is_shares else theirs.softmax(0), atol=1e-5, rtol=1e-4)
    assert [layer.kind for layer in network.layers].count("softmax") == 1
