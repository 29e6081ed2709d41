"""A backend whose memory and stream are PyTorch's. It never calls the library itself."""

import torch

from harness.library import last_error, lib, pointer

from . import driver


class TorchDevice:
    memory = lib.INB_DEVICE

    def __init__(self):
        self.torch_stream = torch.cuda.Stream()
        torch.cuda.set_stream(self.torch_stream)
        self.stream = pointer(self.torch_stream.cuda_stream)
        self.blocks = {}

    def allocate(self, size):
        block = torch.empty(size, dtype=torch.uint8, device="cuda")
        self.blocks[block.data_ptr()] = block
        return block.data_ptr()

    def free(self, address):
        del self.blocks[address]

    def write(self, address, array):
        self.blocks[address].copy_(torch.from_numpy(array))

    def read(self, address, size):
        return self.blocks[address][:size].cpu().numpy()

    def capture(self, invocation):
        """A graph that makes the call on copies allocated inside it, and copies them back."""
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph, stream=self.torch_stream):
            refusal = self._submit_on_copies(invocation)
        assert refusal is None, refusal
        return graph

    def _submit_on_copies(self, invocation):
        mirrors = list(invocation.mirrors.values())
        originals = [self.blocks[mirror.address] for mirror in mirrors]
        copies = [original.clone() for original in originals]

        def point_at(blocks):
            for mirror, block in zip(mirrors, blocks):
                mirror.address = block.data_ptr()
            invocation.describe()

        point_at(copies)
        status = invocation.submit()
        point_at(originals)
        for original, copy in zip(originals, copies):
            original.copy_(copy)
        if status == lib.INB_OK:
            return None
        return f"{last_error()}; the driver says {driver.pointer_attributes(copies[0].data_ptr())}"
