import numpy as np

DIFFERENTIABLE = ("deform_attention", "deform_conv", "roi_pool", "roi_align_pyramid", "carafe")


def calls(real, whole):
    levels = np.array([[3, 4], [2, 2]]), np.array([0, 12])
    inputs = real(2, 16, 2, 4), *levels, real(2, 5, 2, 2, 3, 2), real(2, 5, 2, 2, 3)
    map, pooled = real(2, 4, 5, 6), real(3, 4, 2, 3)
    convolved, samples = (map, real(2, 8, 4, 3), real(3, 4, 2, 2)), {"mask": real(2, 4, 4, 3)}
    boxes = np.float32([[0, 0.3, 0.6, 4.2, 3.1], [1, 1.4, 0.2, 5.3, 4.4], [1, 0.1, 0.7, 2.2, 1.9]])
    moved, offsets = {"mode": "mean", "bins": "half_pixel"}, real(3, 2, 2, 3)
    masks, stride = real(2, 9, 10, 12), {"stride": (1, 2)}
    return {
        "deform_attention": (inputs, {}),
        "deform_attention_backward": ((*inputs, real(2, 5, 2, 4)), {"open_border": True}),
        "deform_conv": (convolved, {**samples, **stride, "bias": real(3)}),
        "deform_conv_backward": ((*convolved, real(2, 3, 4, 3)), {**samples, **stride}),
        "roi_pool": ((map, boxes, (2, 3)), {}),
        "roi_pool_backward": ((pooled, boxes, map.shape), {**moved, "offsets": offsets}),
        "roi_pool_backward_offsets": ((map, boxes, offsets, pooled), moved),
        "roi_align_pyramid": (
            ([map, real(2, 4, 3, 3)], boxes, 2, (1, 0.5)),
            {"least_areas": (0, 5)},
        ),
        "roi_align_level_backward": ((pooled, boxes, np.int32([0, 1, 1]), 1, map.shape), {}),
        "carafe": ((map, masks, 3), {}),
        "carafe_backward": ((map, masks, real(2, 4, 10, 12), 3), {}),
    }
