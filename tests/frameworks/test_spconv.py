"""The layers of spconv 2.x, of 1.x and of mmcv, against dense convolutions."""

import copy
import pickle
from types import SimpleNamespace

import mmcv.ops
import numpy as np
import pytest
import spconv as v1
import spconv.pytorch as v2
import torch
from torch import nn
from torch.nn import functional
from torch.nn.utils import prune
from torch.testing import assert_close

from inbounds import SparseMap

BATCH, GRID = 2, [7, 6, 5]
PACKAGES = {"2.x": v2, "1.x": v1, "mmcv": mmcv.ops}
every_package = pytest.mark.parametrize("sp", PACKAGES.values(), ids=PACKAGES)
old_packages = pytest.mark.parametrize("sp", [v1, mmcv.ops], ids=["1.x", "mmcv"])


def layer_of(sp, name):
    """mmcv exports fewer classes than it has."""
    return getattr(sp if hasattr(sp, name) else mmcv.ops.sparse_conv, name)


def scene(sp, device, grid=GRID, channels=3, dtype=torch.float64):
    cells = (torch.rand(BATCH, *grid) < 0.3).nonzero().int()
    cells = cells[torch.randperm(len(cells))].to(device)
    features = torch.randn(len(cells), channels, dtype=dtype, device=device, requires_grad=True)
    return sp.SparseConvTensor(features, cells, grid, BATCH)


def spread(x, features=None):
    features = x.features if features is None else features
    whole = features.new_zeros(BATCH, *x.spatial_shape, features.shape[1])
    return whole.index_put(tuple(x.indices.long().T), features).movedim(-1, 1)


def occupancy(x):
    return spread(x, torch.ones_like(x.features[:, :1]))


def rows_of(dense, cells):
    return dense.movedim(1, -1)[tuple(cells.long().T)]


def dense_weight(sp, layer):
    """[O, I, *kernel]."""
    return layer.weight.movedim(-1, 1) if sp is v2 else layer.weight.movedim((-1, -2), (0, 1))


def assert_same_with_gradients(y, expected, *leaves):
    expected = rows_of(expected, y.indices)
    assert_close(y.features, expected)
    grad = torch.randn_like(expected)
    assert_close(*(torch.autograd.grad(out, leaves, grad) for out in (y.features, expected)))


@every_package
@pytest.mark.parametrize(
    "window", [(3, 2, 1, 1), (2, 2, 0, 1), ((3, 1, 1), (2, 1, 1), 0, 1), (3, 1, (0, 1, 2), 2)]
)
def test_strided(sp, window, device):
    x, layer = scene(sp, device), sp.SparseConv3d(3, 4, *window).to(device).double()
    y, weight = layer(x), dense_weight(sp, layer)
    reached = functional.conv3d(occupancy(x), torch.ones_like(weight[:1, :1]), None, *window[1:])
    assert list(y.spatial_shape) == list(reached.shape[2:])
    assert_close(y.indices, (reached[:, 0] > 0.5).nonzero().int())
    expected = functional.conv3d(spread(x), weight, layer.bias, *window[1:])
    assert_same_with_gradients(y, expected, x.features, *layer.parameters())


@pytest.mark.parametrize(
    ("sp", "axes", "dilation"), [(v2, 1, 2), (v2, 2, 1), (v2, 3, 2), (v1, 2, 1), (mmcv.ops, 3, 1)]
)
def test_submanifold_layers_ignore_their_padding(sp, axes, dilation, device):
    x = scene(sp, device, [9, 6, 5][:axes])
    layer = getattr(sp, f"SubMConv{axes}d")(3, 4, 3, padding=5, dilation=dilation)
    y, conv = layer.to(device).double()(x), getattr(functional, f"conv{axes}d")
    assert y.indices is x.indices
    expected = conv(spread(x), dense_weight(sp, layer), layer.bias, 1, dilation, dilation)
    assert_same_with_gradients(y, expected, x.features, *layer.parameters())


@old_packages
@pytest.mark.parametrize(("kernel", "dilation"), [(2, 1), (3, 2)])
def test_off_centre_windows_take_their_fullest_tap_for_the_centre(sp, kernel, dilation, device):
    x = scene(sp, device, [9, 8], dtype=torch.float32)
    layer = sp.SubMConv2d(3, 4, kernel, dilation=dilation, bias=False).to(device)
    padding = [kernel // 2, (kernel - 1) * dilation - kernel // 2] * 2

    def windows(dense):
        columns = functional.unfold(functional.pad(dense, padding), kernel, dilation)
        return rows_of(columns.view(BATCH, -1, 9, 8), x.indices).view(len(x.indices), -1, kernel**2)

    taps = windows(spread(x)).clone()
    taps[:, :, windows(occupancy(x)).sum(0).argmax()] = x.features
    expected = (taps.mT[..., None] * layer.weight.flatten(0, 1)).sum((1, 2))
    found, leaves = layer(x).features, (x.features, layer.weight)
    assert_close(found, expected)
    gradients = (torch.autograd.grad(out.square().sum(), leaves) for out in (found, expected))
    assert_close(*gradients, rtol=1e-4, atol=1e-4)


@every_package
@pytest.mark.parametrize(("stride", "dilation"), [(2, 1), (1, 2)])
def test_transposed_sizes_ignore_the_dilation(sp, stride, dilation, device):
    x = scene(sp, device)
    layer = layer_of(sp, "SparseConvTranspose3d")(3, 4, 3, stride, 1, dilation).to(device).double()
    y, weight = layer(x), dense_weight(sp, layer).transpose(0, 1)
    assert list(y.spatial_shape) == [(length - 1) * stride + 1 for length in GRID]
    expected = functional.conv_transpose3d(spread(x), weight, layer.bias, stride, 1, 0, 1, dilation)
    assert_same_with_gradients(y, expected, x.features, *layer.parameters())


@every_package
def test_an_inverse_returns_to_the_rows_of_its_key(sp, device):
    x = scene(sp, device)
    down = sp.SparseConv3d(3, 4, 2, 2, indice_key="down").to(device).double()
    up = sp.SparseInverseConv3d(4, 2, 2, "down").to(device).double()
    coarse = down(x)
    y, weight = up(coarse), dense_weight(sp, up).transpose(0, 1)
    assert y.indices is x.indices and y.spatial_shape == GRID
    expected = functional.conv_transpose3d(spread(coarse), weight, up.bias, 2, 0, (1, 0, 1))
    assert_same_with_gradients(y, expected, coarse.features, *up.parameters())
    with pytest.raises(AssertionError):
        sp.SparseInverseConv3d(4, 2, 2, "another").to(device)(coarse)


@old_packages
def test_one_tap_ignores_the_stride_before_2(sp, device):
    x, layer = scene(sp, device), sp.SparseConv3d(3, 4, 1, 2, 1).to(device).double()
    features = x.features
    y = layer(x)
    assert y.indices is x.indices and y.spatial_shape == GRID and x.features is features
    assert_close(y.features, features @ layer.weight[0, 0, 0] + layer.bias)


@every_package
def test_every_tie_of_a_maximum_gets_the_gradient(sp, device):
    cells = torch.tensor([[0, 0, x] for x in range(6)], dtype=torch.int32, device=device)
    values = [[5.0, 0], [5, -1], [2, -1], [torch.nan, -2], [-1, 3], [-4, 1]]
    features = torch.tensor(values, device=device, requires_grad=True)
    y = sp.SparseMaxPool2d((1, 3), (1, 1))(sp.SparseConvTensor(features, cells, [1, 6], 1))
    assert y.features.tolist() == [[5, 0], [5, 0], [2, 3], [0, 3]]
    y.features.backward(torch.tensor([[1.0, 1], [2, 2], [4, 4], [8, 8]], device=device))
    assert features.grad.tolist() == [[1, 1], [3, 0], [4, 0], [0, 0], [0, 12], [0, 0]]


def test_an_average_is_over_the_rows_present(device):
    x = scene(v2, device)
    sums, counts = (functional.avg_pool3d(dense, 2) for dense in (spread(x), occupancy(x)))
    assert_same_with_gradients(v2.SparseAvgPool3d(2)(x), sums / counts.clamp(min=0.1), x.features)


def test_global_pools(device):
    cells = torch.tensor([[1, 0], [0, 0], [1, 1]], dtype=torch.int32, device=device)
    features = torch.tensor([[1.0, -2], [3, 4], [2, -6]], device=device)
    x = v2.SparseConvTensor(features, cells, [2], 2)
    assert v2.SparseGlobalMaxPool()(x).tolist() == [[3, 4], [2, -2]]
    assert v2.SparseGlobalAvgPool()(x).tolist() == [3, 1.5]


@every_package
@pytest.mark.parametrize("shape_as", [list, np.array, torch.tensor])
def test_dense(sp, shape_as, device):
    x = scene(sp, device)
    given = sp.SparseConvTensor(x.features, x.indices, shape_as(GRID), torch.tensor(BATCH))
    assert_close(given.dense(), spread(x))
    assert_close(given.dense(channels_first=False), spread(x).movedim(1, -1))
    assert given.dense().is_contiguous() and given.dense(False).is_contiguous()
    assert_close(torch.autograd.grad(given.dense().square().sum(), x.features)[0], 2 * x.features)
    assert_close(
        sp.SparseMaxPool3d(2, 2)(given).dense(), functional.max_pool3d(spread(x).relu(), 2)
    )


@pytest.fixture
def built(monkeypatch):
    """Counts the submanifold maps that are built."""
    counter, build = SimpleNamespace(maps=0), SparseMap.submanifold

    def counted(*arguments):
        counter.maps += 1
        return build(*arguments)

    monkeypatch.setattr(SparseMap, "submanifold", counted)
    return counter


@every_package
def test_layers_without_a_key_share_a_map(sp, built, device):
    layers = sp.SparseConv3d(3, 3, 3, 2), sp.SubMConv3d(3, 3, 3), nn.ReLU(), sp.SubMConv3d(3, 3, 3)
    sp.SparseSequential(*layers).to(device).double()(scene(sp, device))
    assert built.maps == 1


@every_package
@pytest.mark.parametrize("route", ["its own", "an earlier tensor's", "the key's", "assignment"])
def test_the_next_layer_sees_an_edit_of_the_indices(sp, route, device):
    down = sp.SparseConv3d(3, 3, 2, 2, indice_key="down").to(device).double()
    layer = sp.SubMConv3d(3, 3, 3).to(device).double()
    with torch.inference_mode():
        given = scene(sp, device)
        earlier = down(given)
        x = layer(earlier)
        if route == "assignment":
            x.indices = sp.SparseMaxPool3d(2, 2)(given).indices.roll(1, 0)
        elif route == "the key's":
            x.indice_dict["down"][0].data[:, 1:] *= 2
        else:
            (x if route == "its own" else earlier).indices.data[:, 1:] *= 2
        x.spatial_shape = GRID
        found = layer(x).features
        expected = functional.conv3d(spread(x), dense_weight(sp, layer), layer.bias, 1, 1)
    assert_close(found, rows_of(expected, x.indices))


@every_package
def test_only_2_gives_each_output_its_own_keys(sp, built, device):
    x = scene(sp, device)
    layer = sp.SubMConv3d(3, 3, 3, indice_key="level").to(device).double()
    y = layer(layer(x))
    assert built.maps == 1 and y.find_indice_pair("level") is not None
    assert (x.find_indice_pair("level") is None) == (sp is v2)


@old_packages
def test_a_key_is_reused_whatever_the_kernel_before_2(sp, device):
    """Cylinder3D's checkpoints were trained so."""
    x = scene(sp, device)
    first, turned, larger, smaller = (
        sp.SubMConv3d(3, 3, kernel, bias=False, indice_key="level").to(device).double()
        for kernel in ((1, 3, 3), (3, 1, 3), 3, (1, 1, 3))
    )
    first(x)
    for layer in (turned, larger):
        with pytest.warns(UserWarning, match="9 taps"):
            y = layer(x)
        weight = layer.weight.view(-1, 1, 3, 3, 3, 3)[0].permute(4, 3, 0, 1, 2)
        expected = functional.conv3d(spread(x), weight, None, 1, (0, 1, 1))
        assert_same_with_gradients(y, expected, x.features, layer.weight)
    with pytest.raises(IndexError, match="level"):
        smaller(x)


@old_packages
def test_autocast_leaves_float32_alone_before_2(sp, device):
    x, layer = scene(sp, device, dtype=torch.float32), sp.SubMConv3d(3, 3, 3).to(device)
    with torch.autocast(device, torch.bfloat16):
        found = layer(x).features
    assert_close(found, layer(x).features, rtol=0, atol=0)


@pytest.mark.parametrize("sp", [v2, v1], ids=["2.x", "1.x"])
def test_a_model_can_be_pickled_copied_and_compiled(sp, device):
    layers = sp.SubMConv3d(3, 4, 3), nn.ReLU(), sp.SparseConv3d(4, 2, 3, 2), sp.ToDense()
    model, x = sp.SparseSequential(*layers).to(device).double(), scene(sp, device)
    saved = pickle.dumps(model)
    assert b"inbounds" not in saved
    for other in (pickle.loads(saved), copy.deepcopy(model), torch.compile(model, backend="eager")):
        assert_close(other(x), model(x))


def test_a_pruned_weight_is_used(device):
    x, layer = scene(v2, device), v2.SubMConv3d(3, 4, 3).to(device).double()
    prune.random_unstructured(layer, "weight", amount=1.0)
    assert_close(layer(x).features, layer.bias.expand(len(x.features), 4))


def test_the_1x_generators_differ_once_they_are_full():
    points = np.float32([[0.5, 0.5, 0.5], [1.5, 0.5, 2.5], [2.5, 0.5, 0.5], [0.25, 0.5, 0.5]])
    options = {"voxel_size": [1] * 3, "point_cloud_range": [0, 0, 0, 4, 2, 3], "max_num_points": 2}
    older = v1.utils.VoxelGenerator(**options, max_voxels=2)
    voxels, cells, counts = older.generate(points)
    assert older.grid_size.tolist() == [4, 2, 3]
    assert cells.tolist() == [[0, 0, 0], [2, 0, 1]] and counts.tolist() == [1, 1]
    assert (voxels[:, 0] == points[:2]).all() and not voxels[:, 1].any()
    found = v1.utils.VoxelGeneratorV2(**options).generate(points, 2)
    assert found["voxel_num"] == 2 and found["num_points_per_voxel"].tolist() == [2, 1]
    assert (found["voxels"][0] == points[[0, 3]]).all() and (found["coordinates"] == cells).all()
    assert found["voxel_point_mask"].tolist() == [[[1], [1]], [[1], [0]]]


def test_empty_places_take_the_mean_of_their_own_voxel(device):
    from spconv.pytorch.utils import PointToVoxel

    points = torch.tensor([[0.5, 0, 0], [1.5, 0, 0], [0.25, 0, 0]], device=device)
    generator = PointToVoxel([1] * 3, [0, 0, 0, 2, 1, 1], 3, 5, 3, points.device)
    voxels, _, _ = generator(points, empty_mean=True)
    assert voxels[..., 0].tolist() == [[0.5, 0.25, 0.375], [1.5, 1.5, 1.5]]


@old_packages
@pytest.mark.parametrize(("kernel", "dilation"), [(2, 1), (3, 2)])
def test_a_repeated_cell_trains_in_an_off_centre_window(sp, kernel, dilation, device):
    cells = torch.tensor([[0, 2, 2], [0, 2, 2], [0, 3, 3], [0, 1, 1]], device=device).int()
    layer = sp.SubMConv2d(1, 1, kernel, dilation=dilation, bias=False).to(device)

    def forward(features):
        return layer(sp.SparseConvTensor(features[:, None], cells, [8, 8], 1)).features[:, 0]

    units = torch.eye(4, device=device)
    jacobian = torch.autograd.functional.jacobian(forward, units[0])
    assert_close(jacobian, torch.stack([forward(unit) for unit in units], 1))
    assert jacobian[1].count_nonzero() == jacobian[:, 1].count_nonzero() == 1


def test_a_shape_may_be_assigned_as_a_tuple(device):
    x, layer = scene(v2, device), v2.SubMConv3d(3, 3, 3, indice_key="a").to(device).double()
    expected = layer(layer(x)).features
    x.spatial_shape = tuple(GRID)
    assert_close(layer(layer(x)).features, expected)


def test_a_subclasss_own_steps_are_not_skipped(device):
    class Quantized(v2.SubMConv3d):
        def _conv_forward(self, *arguments): ...

    with pytest.raises(NotImplementedError, match="_conv_forward"):
        Quantized(3, 3, 3).to(device).double()(scene(v2, device))


@every_package
def test_a_batch_size_in_a_tensor_is_read_once_for_each_value(sp, device):
    """Each reading waits for the GPU."""
    reads = []

    class Counted(torch.Tensor):
        def __int__(self):
            reads.append(self.tolist())
            return reads[-1]

    x, size = scene(sp, device), torch.tensor(BATCH, device=device).as_subclass(Counted)
    x = sp.SparseConvTensor(x.features, x.indices, GRID, size)
    layers = [sp.SubMConv3d(3, 3, 3), sp.SparseConv3d(3, 3, 3, 2, 1), sp.SubMConv3d(3, 3, 3)]
    y = sp.SparseSequential(*layers).to(device, torch.float64)(x)
    assert len(y.dense()) == BATCH and y.batch_size is size and reads == [BATCH]
    y.batch_size += 1
    assert len(y.dense()) == BATCH + 1
