"""mmcv's ONNX form of RoIAlign, for the opsets in which its own is not a valid model."""

from __future__ import annotations

from types import ModuleType
from typing import Any

import torch
from torch.nn.modules.utils import _pair

# From this one on, the operator knows where a pixel's centre is.
_CENTRED_OPSET = 16


def mend_roi_align(module: ModuleType) -> None:
    theirs = getattr(module.RoIAlignFunction, "symbolic", None)

    def symbolic(graph: Any, input: Any, rois: Any, *options: Any) -> Any:
        size, scale, ratio, mode, aligned = options
        if theirs is not None and (graph.opset < _CENTRED_OPSET or mode != "avg"):
            return theirs(graph, input, rois, *options)

        def columns(numbers: Any) -> Any:
            constant = graph.op("Constant", value_t=torch.tensor(numbers))
            return graph.op("Gather", rois, constant, axis_i=1)

        return graph.op(
            "RoiAlign",
            input,
            columns([1, 2, 3, 4]),
            graph.op("Cast", columns(0), to_i=int(torch.onnx.TensorProtoDataType.INT64)),
            coordinate_transformation_mode_s="half_pixel" if aligned else "output_half_pixel",
            output_height_i=_pair(size)[0],
            output_width_i=_pair(size)[1],
            sampling_ratio_i=max(ratio, 0),
            spatial_scale_f=scale,
        )

    if theirs is not None:
        module.RoIAlignFunction.symbolic = staticmethod(symbolic)
