"""Sparse networks and layers on `spconv.pytorch`, whoever provides it."""

import spconv.pytorch as sp
import torch
from torch import nn


def unit(convolution):
    return sp.SparseSequential(convolution, nn.BatchNorm1d(convolution.out_channels), nn.ReLU())


def subm(a, b, key, size=3):
    return sp.SubMConv3d(a, b, size, padding=size // 2, bias=False, indice_key=key)


class Residual(sp.SparseModule):
    def __init__(self, a, b, key):
        super().__init__()
        self.body = sp.SparseSequential(unit(subm(a, b, key)), subm(b, b, key), nn.BatchNorm1d(b))
        self.skip = nn.Identity() if a == b else nn.Linear(a, b, bias=False)

    def forward(self, x):
        y = self.body(x)
        return y.replace_feature(torch.relu(y.features + self.skip(x.features)))


def encoder(inputs, widths, block):
    """The lidar encoders: SECOND's and MVXNet's have plain blocks, and CenterPoint's residual."""
    layers = [unit(subm(inputs, widths[0], "0"))]
    for k, width in enumerate(widths):
        if k:
            padding = (0, 1, 1) if k == 3 else 1
            layers.append(unit(sp.SparseConv3d(widths[k - 1], width, 3, 2, padding, bias=False)))
        layers += [block(width, width, str(k)) for _ in range(2 if k or block is Residual else 1)]
    return sp.SparseSequential(
        *layers, unit(sp.SparseConv3d(widths[-1], 128, (3, 1, 1), (2, 1, 1), bias=False))
    )


class UNet(sp.SparseModule):
    """The shape of HAIS's backbone."""

    def __init__(self, widths):
        super().__init__()
        c, key = widths[0], str(len(widths))
        self.head, self.inner = sp.SparseSequential(Residual(c, c, key), Residual(c, c, key)), None
        if widths[1:]:
            down = sp.SparseConv3d(c, widths[1], 2, 2, bias=False, indice_key="down" + key)
            up = sp.SparseInverseConv3d(widths[1], c, 2, bias=False, indice_key="down" + key)
            self.inner = sp.SparseSequential(unit(down), UNet(widths[1:]), unit(up))
            self.tail = sp.SparseSequential(Residual(2 * c, c, key), Residual(c, c, key))

    def forward(self, x):
        x = self.head(x)
        if self.inner is None:
            return x
        return self.tail(x.replace_feature(torch.cat([x.features, self.inner(x).features], 1)))


def second():
    return encoder(4, (16, 32, 64, 64), lambda *arguments: unit(subm(*arguments)))


def centerpoint():
    return encoder(5, (16, 32, 64, 128), Residual)


def unet():
    return sp.SparseSequential(subm(6, 32, "7"), UNet(range(32, 225, 32)))
