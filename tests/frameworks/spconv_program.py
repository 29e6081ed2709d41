"""A program for spconv 2.x, which saves its results by name in the file that it is given.

It keeps to what spconv's CPU wheel gets right: one thread, training mode and no gradients.
"""

import sys
from collections import OrderedDict

import cumm.tensorview as tv
import numpy as np
import spconv.pytorch as sp
import spconv.utils
import torch
from spconv.pytorch.utils import PointToVoxel, gather_features_by_pc_voxel_id
from torch import nn


def scene(axes=3, **options):
    grid = [7, 6, 5, 4][:axes]
    cells = (torch.rand(2, *grid) < 0.3).nonzero().int()
    cells = cells[torch.randperm(len(cells))].contiguous()
    return sp.SparseConvTensor(torch.randn(len(cells), 3), cells, grid, 2, **options)


def in_order(x):
    """The wheel's new cells come in another order."""
    order = np.lexsort(x.indices.numpy().T[::-1])
    return x.indices[order], x.features[order], torch.tensor(x.spatial_shape)


def models(axes):
    kinds = "SparseConv SubMConv SparseConvTranspose SparseInverseConv SparseMaxPool".split()
    strided, subm, transposed, inverse, pool = (getattr(sp, f"{kind}{axes}d") for kind in kinds)
    return {
        "strided": [strided(3, 4, 3, 2, 1, record_voxel_count=True)],
        "dilated": [strided(3, 4, 2, 1, 1, 2)],
        "submanifold": [subm(3, 4, 3, 2, 0, indice_key="a"), subm(4, 2, 3, indice_key="a")],
        "dilated submanifold": [subm(3, 4, 3, dilation=2)],
        "one tap": [subm(3, 4, 1, padding=1), strided(4, 5, 1), strided(5, 2, 1, 2)],
        "transposed": [transposed(3, 4, 3, 2, 1)],
        "dilated transposed": [transposed(3, 4, 2, dilation=2)],
        "inverse": [strided(3, 4, 2, 2, indice_key="a"), nn.ReLU(), inverse(4, 2, 2, "a")],
        "pool": [pool(2, indice_key="a"), inverse(3, 2, 2, "a")],
        "rows": [sp.SparseBatchNorm(3), sp.SparseReLU(), sp.Identity(), sp.RemoveGrid()],
        "tables": [sp.ConcatTable().add(subm(3, 2, 3)).add(subm(3, 2, 1)), sp.JoinTable()],
    }


def raised(call):
    try:
        call()
    except Exception as error:
        return type(error).__name__


def misuses():
    def through(*layers):
        return lambda: sp.SparseSequential(*layers)(scene())

    def down():
        return sp.SparseConv3d(3, 3, 2, 2, indice_key="a")

    def level(kernel=3, **options):
        return sp.SubMConv3d(3, 3, kernel, indice_key="a", **options)

    x = scene()
    return {
        "assigned features": lambda: setattr(x, "features", x.features),
        "int64": lambda: sp.SparseConvTensor(x.features, x.indices.long(), x.spatial_shape, 2),
        "groups": lambda: sp.SparseConv3d(4, 4, 3, groups=2),
        "padded tap": lambda: sp.SparseConv3d(4, 4, 1, padding=1),
        "channels": through(sp.SubMConv3d(4, 4, 3)),
        "even": through(level(2)),
        "small grid": through(sp.SparseConv3d(3, 3, 6)),
        "two kernels": through(level(), level(5)),
        "two dilations": through(level(), level(dilation=2)),
        "two shapes": through(level(), sp.SparseConv3d(3, 3, 2, 2), level()),
        "strided twice": through(down(), down()),
        "pool of strided": through(down(), sp.SparseMaxPool3d(2, indice_key="a")),
        "submanifold of strided": through(down(), level()),
        "inverse of nothing": through(sp.SparseInverseConv3d(3, 3, 3, "a")),
        "inverse of submanifold": through(level(), sp.SparseInverseConv3d(3, 3, 3, "a")),
        "inverse of another kernel": through(down(), sp.SparseInverseConv3d(3, 3, 3, "a")),
    }


def voxels():
    points = torch.rand(300, 4) * 5 - 0.5
    options = [0.5, 1, 2], [0, 0, 0, 4, 3, 4], 4, 30, 3
    generator = spconv.utils.Point2VoxelCPU3d(*options)
    views = generator.point_to_voxel(tv.from_numpy(points.numpy()))
    found = PointToVoxel(*options).generate_voxel_with_id(points)
    labels = gather_features_by_pc_voxel_id(found[1], found[3], -7)
    return [view.numpy() for view in views], generator.grid_size, found, labels


def results():
    torch.manual_seed(0)
    found = {"voxels": voxels()}
    for axes in 1, 2, 3, 4:
        for name, layers in models(axes).items():
            model = sp.SparseSequential(*layers)
            found[f"{name} {axes}d"] = in_order(model(scene(axes))), model.state_dict()
    x, other = scene(), scene()
    named = sp.SparseSequential(OrderedDict(a=sp.SubMConv3d(3, 3, 3)), b=sp.ToDense())
    found["dense"] = named(x), in_order(sp.SparseConvTensor.from_dense(x.dense(False)))
    found["sums"] = in_order(x + x.minus() + x.features), in_order(named[0](x, x))
    found["union"] = in_order(sp.functional.sparse_add(x, other))
    pairs = sp.SparseConv3d(3, 3, 3, 2, indice_key="a")(x).indice_dict["a"]
    found["pairs"] = pairs.indices, pairs.indice_pair_num, pairs.out_spatial_shape, pairs.ksize
    return found, {name: raised(call) for name, call in misuses().items()}


if __name__ == "__main__":
    torch.set_num_threads(1)
    with torch.no_grad():
        torch.save(results(), sys.argv[1])
