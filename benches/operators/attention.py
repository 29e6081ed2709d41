"""Rows for deformable attention, with DINO's sizes for two 1333x800 images."""

import importlib.util
from functools import partial

import torch

import inbounds

from ..row import Row, Sweep, Trial, verify

PYRAMID = (100, 167), (50, 84), (25, 42), (13, 21)
IMAGES, HEADS, CHANNELS, POINTS = 2, 8, 32, 4
# How far a sample lies from its query, in pixels of its level.
SPREAD = 2.5
DTYPES = {"f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}


def inputs(queries, dtype, device):
    """Without `queries` it is an encoder, which has one at each pixel."""
    random = {"generator": torch.Generator(device).manual_seed(0), "device": device}
    shapes = torch.tensor(PYRAMID, device=device)
    sizes = shapes.prod(1)
    if queries is None:
        grids = [torch.cartesian_prod(*[(torch.arange(n) + 0.5) / n for n in it]) for it in PYRAMID]
        centres = torch.cat(grids).flip(1).to(device)
    else:
        centres = torch.rand(queries, 2, **random)
    samples = IMAGES, len(centres), HEADS, len(PYRAMID), POINTS
    offsets = torch.randn(*samples, 2, **random) * SPREAD / shapes.flip(1)[:, None]
    weights = torch.randn(samples, **random).flatten(3).softmax(3).view(samples)
    values = torch.randn(IMAGES, int(sizes.sum()), HEADS, CHANNELS, **random).to(dtype)
    return values, shapes, sizes.cumsum(0) - sizes, centres[:, None, None, None] + offsets, weights


def _by_grid_sample(values, locations, weights):
    out = 0
    for level, rows in enumerate(values.split([h * w for h, w in PYRAMID], 1)):
        maps = rows.permute(0, 2, 3, 1).reshape(-1, CHANNELS, *PYRAMID[level]).to(locations.dtype)
        grid = locations[:, :, :, level].transpose(1, 2).flatten(0, 1) * 2 - 1
        sampled = torch.nn.functional.grid_sample(maps, grid, align_corners=False)
        out = out + (sampled * weights[:, :, :, level].transpose(1, 2).flatten(0, 1)[:, None]).sum(
            3
        )
    return out.unflatten(0, (IMAGES, HEADS)).permute(0, 3, 1, 2)


def _peers(values, shapes, starts, locations, weights):
    """Each is a function, and its values, locations and weights."""
    reals = values, locations, weights
    peers = {"grid_sample": (_by_grid_sample, reals)}
    if values.is_cuda and importlib.util.find_spec("deformops"):
        from deformops.registry import msda

        def by_deformops(values, locations, weights):
            return msda(values, shapes, starts, locations, weights.flatten(3))

        # It takes one dtype, so its positions are rounded where the values are narrow.
        peers["deformops"] = by_deformops, [it.to(values.dtype) for it in reals]
    return peers


def _verify(ours, exact):
    slack = max(torch.finfo(ours.dtype).eps, 1e-4) * float(exact.abs().max())
    verify(ours.double(), exact, atol=slack)


def _forward(queries, dtype, device):
    given = inputs(queries, dtype, device)
    ours, reals = partial(inbounds.deform_attention, *given), (given[0], *given[3:])
    _verify(ours(), _by_grid_sample(*[it.double() for it in reals]))
    peers = {name: partial(peer, *own) for name, (peer, own) in _peers(*given).items()}
    return Trial(ours, "PyTorch in f64", peers)


def _backward(queries, dtype, device):
    given = inputs(queries, dtype, device)
    upstream = inbounds.deform_attention(*given).sin()

    def gradients_by(peer, reals):
        tracked = [it.detach().requires_grad_() for it in reals]
        out = peer(*tracked)
        seed = upstream.to(out.dtype).view(out.shape)
        return partial(torch.autograd.grad, out, tracked, seed, retain_graph=True)

    ours, reals = (
        partial(inbounds.deform_attention_backward, *given, upstream),
        (given[0], *given[3:]),
    )
    found, exact = ours(), gradients_by(_by_grid_sample, [it.double() for it in reals])()
    # A slope jumps where a position that f32 rounds crosses a pixel's centre.
    for which in 0, 2:
        _verify(found[which], exact[which])
    assert (found[1] - exact[1]).abs().mean() < 1e-4 * exact[1].abs().mean()
    peers = {name: gradients_by(*peer) for name, peer in _peers(*given).items()}
    return Trial(ours, "PyTorch in f64", peers)


ROWS = [
    Row(
        f"deform_attention{suffix} {name} {dtype}",
        partial(prepare, queries, DTYPES[dtype]),
        small=is_small,
    )
    for suffix, prepare in (("", _forward), (" gradients", _backward))
    for name, queries, dtype, is_small in (
        ("encoder", None, "f32", False),
        ("encoder", None, "bf16", False),
        ("decoder", 900, "f32", True),
    )
]

SWEEPS = [
    Sweep(
        "deform_attention N queries",
        lambda n, device: _forward(n, torch.float32, device),
        16,
        2**15,
    )
]
