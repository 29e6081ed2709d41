"""One small call of every function, for any array library."""

import numpy as np

import inbounds

SHIFT = [[1, 0, 0.5], [0, 1, -1], [0, 0.01, 1]]
GRID = [0.25, 0.25, 0.5], [0, 0, 0, 1, 1, 1]
FUNCTIONS = sorted(set(filter(str.islower, inbounds.__all__)) - {"preload", "report", "trim"})
# The first result of these has a gradient for the first argument.
DIFFERENTIABLE = "roi_align", "sigmoid_focal_loss", "scatter", "segment_reduce"


class Producer:
    """An array of a library that has nothing but DLPack."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


def _numpy_calls():
    rng = np.random.default_rng(0)

    def real(*shape):
        return rng.random(shape, np.float32)

    def whole(end, *shape):
        return rng.integers(end, size=shape)

    boxes = (real(40, 2, 2).cumsum(1) * 8).reshape(40, 4)
    turned, scores, image = real(40, 5) * 4, real(40), real(2, 9, 11, 3)
    xyz, coords, labels = real(40, 3), whole(3, 40, 2) - 1 + whole(2, 40, 2), whole(2, 40)
    rois, offsets = np.hstack([whole(2, 40, 1), boxes], dtype="f4"), whole(9, 5).cumsum(0)
    lists, groups = inbounds.neighbors(xyz, 0.3), inbounds.group_points(coords)
    tables, voxels = ([3, 30], [0.5, 0.5]), len(groups.counts)
    return {
        "nms": ((boxes, scores, 0.3), {"groups": labels, "limit": 9}),
        "nms_rotated": ((turned, scores, 0.3), {}),
        "nms_batch": ((boxes.reshape(2, 20, 4), scores.reshape(2, 20), 0.3), {"limit": 7}),
        "soft_nms": ((boxes, scores), {"method": "gaussian"}),
        "box_iou": ((boxes, np.float64(boxes[:7])), {}),
        "box_iou_rotated": ((turned, turned[::-1]), {"aligned": True}),
        "roi_align": ((real(2, 3, 9, 9), [boxes[:5], boxes[5:]], 2, 0.5), {}),
        "roi_align_backward": ((real(40, 3, 2, 2), rois, (2, 3, 9, 9)), {"channels_last": True}),
        "sigmoid_focal_loss": ((real(40, 2), labels), {"weight": real(2)}),
        "sigmoid_focal_loss_backward": ((real(40, 2), labels, real(40, 2), 1.5), {}),
        "voxel_coords": ((xyz, *GRID), {}),
        "voxelize": ((xyz, *GRID, 3, 20), {"features": "both", "return_map": True}),
        "scatter": ((real(40, 3), coords, "max"), {}),
        "scatter_backward": ((real(voxels, 3), groups.point_to_voxel, "sum"), {}),
        "group_points": ((coords,), {}),
        "segment_reduce": ((real(40, 3), offsets, "min"), {}),
        "segment_select": ((xyz, groups.offsets, "max"), {"members": groups.members}),
        "segment_reduce_backward": ((real(4, 3), offsets, "mean", 40), {}),
        "neighbors": ((xyz, 0.3), {"max_neighbors": 4}),
        "cluster": ((xyz, 0.2), {"labels": labels}),
        "cluster_lists": (lists, {"min_size": 2}),
        "cluster_centres": ((xyz, groups.members, groups.offsets), {}),
        "aggregate": ((xyz, labels, 0.3, *tables), {}),
        "aggregate_lists": ((xyz, labels, *lists, *map(np.array, tables)), {"disjoint": True}),
        "resize": ((image, (5, 17)), {"interpolation": "cubic"}),
        "pyr_down": ((image,), {}),
        "pyr_up": ((image[0, ..., 0],), {}),
        "letterbox": (([image, image[0, :4]], (8, 8)), {"mean": (1, 2, 3), "std": 2}),
        "warp_affine": ((image, SHIFT[:2], (6, 7)), {"fill": 3}),
        "warp_perspective": ((image, np.float32(SHIFT), (6, 7)), {"fill": [1, 2, 3]}),
        "rotate": ((image, 20, (6, 7)), {"shift": (1, 2)}),
        "remap": ((image, real(4, 5) * 9, real(4, 5) * 9), {"border": "wrap"}),
        "warp_affine_maps": ((np.float32([SHIFT[:2]] * 2), (3, 4)), {"like": image}),
        "warp_perspective_maps": ((np.float32(SHIFT), (3, 4)), {}),
    }


def arguments(name, convert=np.asarray):
    """The arguments and keywords for a function, with each array passed through `convert`."""

    def converted(value):
        if isinstance(value, list):
            return list(map(converted, value))
        return convert(value.copy()) if isinstance(value, np.ndarray) else value

    args, kwargs = _numpy_calls()[name]
    return tuple(map(converted, args)), {key: converted(value) for key, value in kwargs.items()}


def arrays_in(results):
    if isinstance(results, inbounds.Grouping):
        return list(vars(results).values())
    return list(results) if isinstance(results, tuple) else [results]


def results(name, convert=np.asarray):
    args, kwargs = arguments(name, convert)
    return arrays_in(getattr(inbounds, name)(*args, **kwargs))


def assert_numpys_results(name, actual):
    """`actual` is on the host. Indices are equal, and reals as close as on a GPU."""
    expected = results(name)
    assert [(a.dtype, a.shape) for a in actual] == [(e.dtype, e.shape) for e in expected]
    for ours, numpys in zip(actual, expected):
        np.testing.assert_allclose(ours, numpys, rtol=1e-5, atol=1e-6)
