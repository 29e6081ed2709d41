"""Batch normalisation that leaves padding rows out of its statistics."""

from __future__ import annotations

import torch
from torch import Tensor

from .._dispatch import is_recorded
from .._error import Error, Status
from ._module import Module, check_input
from ._row_wise import uses_batch_statistics
from ._tensor import SparseTensor, placed, without_junk


class BatchNorm(Module, torch.nn.BatchNorm1d):  # type: ignore[misc]
    """`torch.nn.BatchNorm1d`, with the same arguments and state, over the rows that are no padding.

    It never waits. Fewer than two rows have no variance, and leave the running statistics alone.
    """

    def forward(self, x: SparseTensor) -> SparseTensor:
        check_input(x)
        features = without_junk(x)
        # PyTorch's own asks whether there are rows, which a compiler may not know.
        if is_recorded(torch) or (
            uses_batch_statistics(self) and (x.padded or features.shape[0] < 2)
        ):
            features = self._normalized(x, features)
        else:
            features = torch.nn.BatchNorm1d.forward(self, features)
        return placed(features, x.sites, x.keyed)

    def _normalized(self, x: SparseTensor, features: Tensor) -> Tensor:
        if features.shape[1] != self.num_features:
            rule = f"it must have {self.num_features} channels"
            raise Error(f"features has shape {list(features.shape)}; {rule}", Status.SHAPE)
        wide = features.to(torch.promote_types(features.dtype, torch.float32))
        if uses_batch_statistics(self):
            centred, variance = self._centred_with_variance(wide, x.mask)
        else:
            centred, variance = wide - self.running_mean, self.running_var.to(wide.dtype)
        result = centred * torch.rsqrt(variance + self.eps)
        if self.weight is not None:
            result = result * self.weight
        if self.bias is not None:
            result = result + self.bias
        return result.to(features.dtype)

    def _centred_with_variance(self, features: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
        count, is_padding = mask.sum().to(features.dtype), ~mask[:, None]
        mean = features.masked_fill(is_padding, 0).sum(0) / count.clamp(min=1)
        centred = (features - mean).masked_fill(is_padding, 0)
        squares = centred.square().sum(0)
        if self.training and self.track_running_stats:
            self._track(count, mean.detach(), squares.detach() / (count - 1).clamp(min=1))
        return centred, squares / count.clamp(min=1)

    def _track(self, count: Tensor, mean: Tensor, variance: Tensor) -> None:
        has_variance = count > 1
        self.num_batches_tracked.add_(has_variance)
        share = self.momentum
        if share is None:
            share = 1 / self.num_batches_tracked.clamp(min=1).to(mean.dtype)
        for running, new in ((self.running_mean, mean), (self.running_var, variance)):
            running.copy_(torch.where(has_variance, running + share * (new - running), running))
