import numpy as np

DIFFERENTIABLE = ()
SHIFT = [[1, 0, 0.5], [0, 1, -1], [0, 0.01, 1]]


def calls(real, whole):
    image = real(2, 9, 11, 3)
    return {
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
