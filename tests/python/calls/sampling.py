import numpy as np

DIFFERENTIABLE = ("deform_attention",)


def calls(real, whole):
    levels = np.array([[3, 4], [2, 2]]), np.array([0, 12])
    inputs = real(2, 16, 2, 4), *levels, real(2, 5, 2, 2, 3, 2), real(2, 5, 2, 2, 3)
    return {
        "deform_attention": (inputs, {}),
        "deform_attention_backward": ((*inputs, real(2, 5, 2, 4)), {"open_border": True}),
    }
