"""Real inputs, and what other implementations made of them."""

import numpy as np
import pytest
import workloads

from harness.backends import at_full_speed
from harness.invocation import assert_same
from harness.library import lib
from harness.operators import BY_NAME
from harness.operators.cluster import CLUSTER, NEIGHBORS
from harness.operators.nms import NMS
from harness.operators.scatter import SCATTER
from harness.operators.voxels import VOXEL_COORDS
from references.voxels import scatter

KITTI_RANGE = (0, -40, -3, 70.4, 40, 1)


def voxelize(run, points, voxel_size, point_range):
    grid = {"voxel_size": voxel_size, "point_range": point_range}
    coords = run(VOXEL_COORDS, {"points": points, **grid})["coords"]
    result = run(SCATTER, {"features": points, "coords": coords, "reduce": lib.INB_MAX})
    return coords, result


@pytest.mark.parametrize(
    ("name", "kept"), [("ultraface1280_img27", 43_369), ("ultraface640_img1", 10_500)]
)
def test_face_detections_as_torchvision_keeps_them(run, data, name, kept):
    rows = np.load(data / f"{name}.npy")
    result = run(NMS, {"boxes": rows[:, :4], "scores": rows[:, 4], "iou_threshold": 0.5})
    assert len(result["keep"]) == kept
    assert_same(result, {"keep": np.load(data / "ultraface_keep.npz")[name]})


def test_grouped_boxes_as_mmcv_keeps_them(run, data):
    case = np.load(data / "mmcv_batched_nms.npz")
    arguments = {"boxes": case["boxes"], "scores": case["scores"], "groups": case["idxs"]}
    assert_same(run(NMS, arguments | {"iou_threshold": 0.7}), {"keep": case["keep"]})


def test_voxels_as_mmcv_fills_them(run, data):
    case = np.load(data / "mmcv_test_voxel.npz")
    _, result = voxelize(run, case["points"], (0.5, 0.5, 0.5), KITTI_RANGE)
    order = np.lexsort(case["coors"].T[::-1])
    voxels, counts = case["voxels"][order], case["num_points_per_voxel"][order]
    assert_same(result, {"voxel_coords": case["coors"][order], "voxel_counts": counts})
    maxima = [voxel[:count].max(axis=0) for voxel, count in zip(voxels, counts, strict=True)]
    np.testing.assert_array_equal(result["reduced"], maxima)


@pytest.mark.parametrize(
    ("name", "dtype", "columns", "grid", "voxels"),
    [
        ("kitti_000008.bin", "<f4", 4, ((0.05, 0.05, 0.1), KITTI_RANGE), 13_092),
        ("nuscenes_10sweeps_f16.bin", "<f2", 5, workloads.FINE_VOXELS[:2], 105_086),
    ],
    ids=["kitti", "nuscenes"],
)
def test_voxel_counts_of_lidar_scans(run, data, name, dtype, columns, grid, voxels):
    points = np.fromfile(data / name, dtype).reshape(-1, columns).astype(np.float32)
    coords, result = voxelize(run, points, *grid)
    assert len(result["reduced"]) == voxels
    for output, values in scatter(points, coords, "max").items():
        np.testing.assert_array_equal(result[output], values, err_msg=output)


def hais_cloud(data, name):
    case = np.load(data / f"{name}.npz")
    return {key: case[key] for key in ("xyz", "labels", "scenes")} | {"radius": 0.03}


@pytest.mark.parametrize(("name", "clusters"), [("hais_one_scene", 51), ("hais_two_scenes", 101)])
def test_cluster_counts_without_the_neighbour_cut(run, data, name, clusters):
    assert len(run(CLUSTER, hais_cloud(data, name) | {"min_size": 1})["offsets"]) == clusters + 1


@pytest.mark.parametrize("name", ["hais_one_scene", "hais_two_scenes"])
@pytest.mark.parametrize("from_lists", [False, pytest.param(True, marks=at_full_speed)])
@pytest.mark.parametrize("operator", ["cluster", "aggregate"])
def test_what_hais_finds(run, data, name, operator, from_lists):
    case, arguments = (
        np.load(data / f"{name}.npz"),
        hais_cloud(data, name) | {"max_neighbors": 1000},
    )
    if from_lists:
        arguments |= run(NEIGHBORS, arguments | {"room": 1000 * len(case["xyz"])})
    tables = {"class_sizes": workloads.CLASS_SIZES, "class_radii": workloads.CLASS_RADII}
    arguments |= {name: np.float32(values) for name, values in tables.items()}
    result = run(BY_NAME[operator + "_lists" * from_lists], arguments)
    assert_same(result, {output: case[f"{operator}_{output}"] for output in ("members", "offsets")})
