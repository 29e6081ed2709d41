"""Every function on tensors, with its scratch from PyTorch's allocator if they are on a GPU."""

import sys

import pytest
import torch

import every_call
import inbounds

GPUS = [f"cuda:{index}" for index in range(min(torch.cuda.device_count(), 2))]
NEED_SCRATCH = (
    "nms nms_batch soft_nms roi_align_backward voxelize scatter group_points segment_reduce "
    "segment_select neighbors cluster cluster_lists aggregate aggregate_lists"
).split()


def uploader(device):
    return lambda array: torch.from_numpy(array).to(device)


@pytest.mark.parametrize("device", ["cpu", *GPUS])
@pytest.mark.parametrize("name", every_call.FUNCTIONS)
def test_results_are_on_the_tensors_device(name, device):
    results = every_call.results(name, uploader(device))
    assert {str(result.device) for result in results} == {device}
    every_call.assert_numpys_results(name, [result.cpu().numpy() for result in results])


if GPUS:

    @pytest.mark.parametrize("device", GPUS)
    @pytest.mark.parametrize("name", NEED_SCRATCH)
    def test_scratch_is_borrowed_and_given_back(name, device):
        args, kwargs = every_call.arguments(name, uploader(device))
        getattr(inbounds, name)(*args, **kwargs)
        torch.cuda.reset_peak_memory_stats(device)
        before = torch.cuda.memory_allocated(device)
        results = getattr(inbounds, name)(*args, **kwargs)
        assert torch.cuda.max_memory_allocated(device) > torch.cuda.memory_allocated(device)
        del results
        assert torch.cuda.memory_allocated(device) == before

    @pytest.mark.parametrize("name", every_call.FUNCTIONS)
    def test_pytorch_holds_the_results_of_another_producer(name, monkeypatch):
        monkeypatch.setitem(sys.modules, "cupy", None)
        upload = uploader(GPUS[-1])
        results = every_call.results(name, lambda array: every_call.Producer(upload(array)))
        assert {str(result.device) for result in results} == {GPUS[-1]}
        every_call.assert_numpys_results(name, [result.cpu().numpy() for result in results])

    def test_a_negative_stride_never_reaches_pytorch(monkeypatch):
        import cupy

        upside_down = every_call.Producer(cupy.empty((4, 4), "f4")[::-1])
        monkeypatch.setitem(sys.modules, "cupy", None)
        with pytest.raises(inbounds.Error, match="image .* negative stride"):
            inbounds.resize(upside_down, (2, 2))

    def test_a_refused_call_gives_its_scratch_back():
        (boxes, scores, _), _ = every_call.arguments("nms", uploader("cuda"))
        before = torch.cuda.memory_allocated()
        with pytest.raises(inbounds.Error, match="scores is on the host"):
            inbounds.nms(boxes, scores.cpu(), 0.5)
        assert torch.cuda.memory_allocated() == before

    def test_scratch_obeys_pytorchs_limit():
        (boxes, scores, _), _ = every_call.arguments("nms", uploader("cuda"))
        many = boxes[0].expand(1 << 24, 4), scores[0].expand(1 << 24)
        torch.cuda.empty_cache()
        torch.cuda.set_per_process_memory_fraction((64 << 20) / torch.cuda.mem_get_info()[1])
        try:
            with pytest.raises(inbounds.Error, match="scratch cannot be allocated") as caught:
                inbounds.nms(*many, 0.5, limit=1)
        finally:
            torch.cuda.set_per_process_memory_fraction(1.0)
        assert caught.value.status is inbounds.Status.OUT_OF_MEMORY
        assert len(inbounds.nms(boxes, scores, 0.5))

    def test_scratch_in_a_graph_is_the_graphs_own():
        (boxes, scores, _), _ = every_call.arguments("nms_batch", uploader("cuda"))
        inbounds.preload(0)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            captured = inbounds.nms_batch(boxes, scores, 0.3)
        scores.neg_()
        expected = inbounds.nms_batch(boxes, scores, 0.3)
        torch.cuda.empty_cache()
        graph.replay()
        torch.testing.assert_close(captured, expected)
