"""What the convolutions and the pools of spconv 2.x have in common."""

from __future__ import annotations

from typing import Any

import torch

from inbounds.compat._spconv2 import MOST_ROWS

from .._shared import Window
from ..core import ConvAlgo
from .modules import SparseModule

AXES = 1, 2, 3, 4


class Layer(Window, SparseModule):
    def _set_options(self, subm: bool, indice_key: Any, algo: Any, records_rows: bool) -> None:
        self.subm, self.indice_key = subm, indice_key
        self.algo = ConvAlgo.MaskImplicitGemm if algo is None else algo
        self.record_voxel_count = records_rows
        if records_rows and not subm:
            self.register_buffer(MOST_ROWS, torch.zeros(1, dtype=torch.int32))
            # A hook, since mmdetection3d replaces `_load_from_state_dict`.
            self._register_load_state_dict_pre_hook(_count_is_optional)

    def get_max_num_voxels(self) -> Any:
        return self._buffers.get(MOST_ROWS)


def _count_is_optional(state: dict[str, Any], prefix: str, *_: Any) -> None:
    state.setdefault(prefix + MOST_ROWS, torch.zeros(1, dtype=torch.int32))
