"""An ordinary script that knows nothing of inbounds: spawned ranks, each with forked loaders."""

import sys

import torch
from mmcv import ops
from torch import distributed


class Clouds(torch.utils.data.Dataset):
    def __len__(self):
        return 2

    def __getitem__(self, index):
        points = torch.rand(200, 3, generator=torch.Generator().manual_seed(index)) * 5
        return points, ops.Voxelization([1, 1, 1], [0, 0, 0, 4, 4, 4], -1)(points)


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        torch.manual_seed(0)
        self.linear = torch.nn.Linear(3, 4)

    def forward(self, points, coords):
        voxels, _ = ops.dynamic_scatter(self.linear(points), coords, "max")
        return ops.roi_align(voxels[None, None], torch.tensor([[0.0, 0, 0, 3, 9]]), 2).sum()


def train(rank, store):
    distributed.init_process_group("gloo", f"file://{store}", rank=rank, world_size=2)
    loader = torch.utils.data.DataLoader(
        Clouds(), batch_size=None, num_workers=2, multiprocessing_context="fork"
    )
    clouds, alone = list(loader), Model()
    together = torch.nn.parallel.DistributedDataParallel(Model())
    together(*clouds[rank]).backward()
    (sum(alone(*Clouds()[index]) for index in range(2)) / 2).backward()
    assert alone.linear.weight.grad.any()
    torch.testing.assert_close(together.module.linear.weight.grad, alone.linear.weight.grad)
    sys.stdout.write(f"rank {rank} agrees\n")
    # PyTorch can deadlock if the model is the last to hold the group.
    del together
    distributed.destroy_process_group()


if __name__ == "__main__":
    torch.multiprocessing.spawn(train, (sys.argv[1],), nprocs=2)
