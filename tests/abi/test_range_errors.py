"""Without a warnings word, an index, label, offset or length outside its range is an error."""

import threading

import numpy as np
import pytest

from harness.backends import on_devices
from harness.caller import cuda, current, primary_context
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import address_of, assert_refused, check, lib
from harness.operators import BY_NAME, OPERATORS, name_of
from harness.operators.focal_loss import classified
from harness.operators.nms import NMS
from harness.simulator import Simulator

ONES = np.ones((10, 1), np.float32)


def changed(name, argument, index, value, **options):
    arguments = BY_NAME[name].example() | options
    arguments[argument][index] = value
    return name, argument, arguments


def replaced(name, argument, values, **others):
    return name, argument, BY_NAME[name].example() | {argument: np.int64(values)} | others


def targets(name, value):
    arguments = classified(3, 20, labels=lib.INB_ZERO_BASED, targets=np.int64([1, value, 20]))
    return name, "targets", arguments


def segments(name, argument, offsets, members=None):
    reduce = lib.INB_MEAN if name == "segment_reduce" else lib.INB_MAX
    lists = {"offsets": np.int64(offsets), "members": members and np.int64(members)}
    return name, argument, {"values": ONES, "reduce": reduce} | lists


CASES = {
    "falling_offsets": lambda: segments("segment_reduce", "offsets", [0, 3, 6, 5, 10]),
    "offset_past_the_end": lambda: segments("segment_select", "offsets", [0, 11]),
    "negative_offset": lambda: segments("segment_reduce", "offsets", [-1, 10]),
    "negative_member": lambda: segments("segment_reduce", "members", [0, 2], [0, -1]),
    "member_past_the_end": lambda: segments("segment_select", "members", [0, 2], [10, 0]),
    "offsets_of_a_gradient": lambda: changed("segment_reduce_backward", "offsets", 2, 0),
    "winner_of_another_segment": lambda: changed(
        "segment_reduce_backward", "winners", (0, 1), 50, reduce=lib.INB_MAX
    ),
    "voxel": lambda: changed("scatter_backward", "point_to_voxel", 5, 40),
    "count": lambda: changed("scatter_backward", "voxel_counts", ..., 0, reduce=lib.INB_MEAN),
    "winner": lambda: changed("scatter_backward", "winners", ..., 150, reduce=lib.INB_MIN),
    "image": lambda: changed("roi_align", "boxes", (3, 0), 5),
    "image_below_padding": lambda: changed("roi_align", "boxes", (3, 0), -2),
    "image_of_a_gradient": lambda: changed("roi_align_backward", "boxes", (3, 0), 5),
    "pooled_image": lambda: changed("roi_pool", "boxes", (3, 0), 5),
    "image_of_offsets": lambda: changed("roi_pool_backward_offsets", "boxes", (3, 0), -2),
    "argmax": lambda: changed("roi_pool_backward", "argmax", (1, 2), 4, mode=0, offsets=None),
    "level": lambda: changed("roi_align_pyramid", "levels", 2, 1),
    "length_of_a_cloud": lambda: replaced("furthest_points", "lengths", [41, -1]),
    "picks_left_over": lambda: replaced("furthest_points", "counts", [2, 2]),
    "queries_left_over": lambda: replaced("query_points", "query_lengths", [2, 2]),
    "gathered_point": lambda: changed("weighted_gather", "indices", (1, 2, 0), 7),
    "point_of_a_gradient": lambda: changed("weighted_gather_backward", "indices", (1, 2, 0), -2),
    "point_of_a_weight": lambda: changed(
        "weighted_gather_backward_weights", "indices", (1, 2, 0), 7
    ),
    "winner_in_a_box": lambda: changed("pool_points_in_boxes_backward", "winners", 1, 40),
    "tally": lambda: changed("pool_points_in_boxes_backward", "tallies", 1, 0, reduce=lib.INB_MEAN),
    "item_of_a_voxel_query": lambda: changed("query_voxels", "cells", (1, 0), 2),
    "entry_of_a_table": lambda: changed("query_voxels", "table", ..., 30),
    "target_255": lambda: targets("sigmoid_focal_loss", 255),
    "target_minus_100": lambda: targets("sigmoid_focal_loss", -100),
    "target_of_a_gradient": lambda: targets("sigmoid_focal_loss_backward", 21),
    "length_of_an_image": lambda: changed("nms_batch", "lengths", 1, 41),
    "points_left_over": lambda: replaced("voxelize", "lengths", [30, 30]),
    "too_few_points": lambda: replaced("voxelize", "lengths", [100, 51], padded=1),
    "negative_length": lambda: replaced("voxelize", "lengths", [-1, 150], padded=1),
    "label": lambda: changed("aggregate", "labels", 7, 2),
    "label_of_lists": lambda: changed("aggregate_lists", "labels", 7, -1),
    "class_size": lambda: changed("aggregate", "class_sizes", 1, np.nan),
    "span": lambda: changed("cluster_lists", "spans", (4, 1), 10**6),
    "neighbor": lambda: changed("cluster_lists", "neighbors", 9, 150),
    "neighbor_of_lists": lambda: changed("aggregate_lists", "neighbors", 9, -1),
    "cell": lambda: changed("sparse_cells", "cells", (3, 1), 4096),
    "item_below_padding": lambda: changed("submanifold_links", "cells", (3, 0), -2),
    "new_cell": lambda: changed("sparse_links", "new_cells", (3, 2), -1),
    "cell_of_dense": lambda: changed("sparse_from_dense", "cells", 3, (0, 3, 0, 0)),
    "level_past_the_end": lambda: changed("deform_attention", "shapes", (1, 0), 3),
    "levels_that_overlap": lambda: changed("deform_attention_backward", "shapes", (0, 1), 5),
    "link": lambda: changed("sparse_conv", "links", (5, 1), 32),
    "order": lambda: changed("sparse_conv", "order", (5, 0), 40),
    "link_of_a_gradient": lambda: changed("sparse_conv_backward_weight", "links", (5, 1), -2),
    "link_read_twice": lambda: changed("reverse_links", "links", (slice(2), 0), 7),
    "pooled_link": lambda: changed("sparse_pool", "links", (5, 1), 30),
    "tap": lambda: changed("sparse_pool_backward", "winners", ..., 8, reduce=lib.INB_MAX),
    "no_links": lambda: changed("sparse_pool_backward", "counts", ..., 0, reduce=lib.INB_MEAN),
}
each_case = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


def by_default(backend, name, arguments, **how):
    return Invocation(backend, BY_NAME[name], arguments, omit=["warnings"], **how)


def good_call(backend):
    return Invocation(backend, NMS, NMS.example())


def run_unreported(invocation):
    """Returns once the kernel has run, without a call that would report it."""
    check(invocation.submit())
    with primary_context() as context, current(context):
        cuda("cuStreamSynchronize", address_of(invocation.backend.stream))


@each_case
@pytest.mark.backends("cpu")
def test_the_host_refuses_at_once(backend, case):
    name, argument, arguments = case()
    with by_default(backend, name, arguments) as invocation:
        assert_refused(invocation.submit(), "OUT_OF_RANGE", rf"^{name}: {argument}\b.*\[\d+\] is")
        invocation.assert_nothing_written()


@on_devices
@each_case
def test_a_queued_call_fails_a_later_one_once(backend, case):
    name, argument, arguments = case()
    with by_default(backend, name, arguments) as bad, good_call(backend) as later:
        run_unreported(bad)
        assert_refused(later.submit(), "OUT_OF_RANGE", f"^in an earlier call of {name}: {argument}")
        later.assert_nothing_written()
        assert_same(later.run(), run_on_cpu(NMS, NMS.example()))
        result = bad.result()
    assert_same(run_on_cpu(BY_NAME[name], arguments), result)
    reals = [values for values in result.values() if values.dtype.kind == "f"]
    assert all(np.isnan(values).any() for values in reals)


@on_devices
@pytest.mark.parametrize("allocates", [False, True])
@pytest.mark.parametrize("case", ["points_left_over", "label", "span", "neighbor_of_lists"])
def test_a_call_that_waits_fails_itself(backend, case, allocates):
    name, argument, arguments = CASES[case]()
    with by_default(backend, name, arguments, count_on_host=True, allocates=allocates) as bad:
        bad.call.flags = lib.INB_CALL_EARLY_COUNT
        assert_refused(bad.submit(), "OUT_OF_RANGE", f"^{name}: {argument}")
        check(lib.inb_stream_wait(backend.ordinal, backend.stream))


@on_devices
def test_waiting_for_the_stream_reports_it(backend):
    name, _, arguments = CASES["falling_offsets"]()
    with by_default(backend, name, arguments) as bad:
        check(bad.submit())
        waited = lib.inb_stream_wait(backend.ordinal, backend.stream)
        assert_refused(waited, "OUT_OF_RANGE", "segment_reduce: offsets")
        check(lib.inb_stream_wait(backend.ordinal, backend.stream))


@on_devices
def test_only_the_calling_thread_hears_of_it(backend):
    name, _, arguments = CASES["falling_offsets"]()
    with by_default(backend, name, arguments) as bad, good_call(backend) as later:
        run_unreported(bad)
        statuses = []
        other = threading.Thread(target=lambda: statuses.append(later.submit()))
        other.start()
        other.join()
        assert statuses == [lib.INB_OK]
        assert_refused(later.submit(), "OUT_OF_RANGE", "earlier call")


@each_case
@pytest.mark.backends("sim")
def test_the_check_adds_no_wait(backend, case):
    name, _, arguments = case()
    with by_default(backend, name, arguments) as bad:
        calls = Simulator().calls_made_by(lambda: check(bad.submit()))
        assert Simulator().queued_operations(backend.stream) > 0, calls
        assert lib.inb_stream_wait(backend.ordinal, backend.stream) == lib.INB_ERROR_OUT_OF_RANGE


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize(
    "operator",
    [op for op in OPERATORS if not op.name.startswith(("roi_align", "warp"))],
    ids=name_of,
)
def test_it_is_an_error_exactly_where_it_would_be_a_warning(backend, operator, seed):
    """RoIAlign also warns of a box with too many samples, which it still pools. A warp refuses a
    matrix on the host as an argument."""
    rng = np.random.default_rng([seed, *operator.name.encode()])
    arguments = operator.generate(40, rng)
    if seed % 2:
        operator.spoil(arguments, rng)
    warns = run_on_cpu(operator, arguments)["warnings"] & lib.INB_WARN_OUT_OF_RANGE
    with by_default(backend, operator.name, arguments) as invocation:
        status = invocation.submit()
        if backend.memory == lib.INB_DEVICE:
            status = status or lib.inb_stream_wait(backend.ordinal, backend.stream)
        assert status == (lib.INB_ERROR_OUT_OF_RANGE if warns else lib.INB_OK)


def test_padding_is_no_error(run):
    def result_of(name, arguments):
        return run(BY_NAME[name], arguments, omit=["warnings"])

    pooled = result_of("roi_align", changed("roi_align", "boxes", 3, (-1, np.nan, 0, 4, 4))[2])
    assert not pooled["out"][3].any() and pooled["out"][2].all()

    ignoring = {"has_ignore_index": 1, "ignore_index": 255}
    loss = result_of("sigmoid_focal_loss", targets("", 255)[2] | ignoring)["loss"]
    assert not loss[1].any() and loss[0].all()

    arguments = changed("aggregate", "labels", slice(100), 255, **ignoring)[2]
    assert result_of("aggregate", arguments)["members"].min() >= 100

    arguments = replaced("voxelize", "lengths", [30, 30], padded=1)[2]
    in_voxels = result_of("voxelize", arguments)["point_to_voxel"] >= 0
    assert in_voxels[:60].any() and not in_voxels[60:].any()


def test_values_that_are_not_finite_show_as_nan_with_no_error(run):
    arguments = changed("roi_align", "boxes", 3, (1, 0, np.nan, 4, 4))[2]
    out = run(BY_NAME["roi_align"], arguments, omit=["warnings"])["out"]
    assert np.isnan(out[3]).all() and not np.isnan(np.delete(out, 3, 0)).any()
    gradient = run(BY_NAME["roi_align_backward"], arguments, omit=["warnings"])["grad_input"]
    assert np.isnan(gradient[1]).all() and not np.isnan(np.delete(gradient, 1, 0)).any()

    for reduce in (lib.INB_MAX, lib.INB_MIN):
        features, coords = np.float32([[np.nan, 1], [1, np.nan], [2, 3]]), np.int32([[0], [0], [1]])
        arguments = {"features": features, "coords": coords, "reduce": reduce}
        reduced = run(BY_NAME["scatter"], arguments, omit=["warnings"])["reduced"]
        np.testing.assert_array_equal(reduced, [[np.nan, np.nan], [2, 3]])


def test_lists_may_overlap(run):
    spans = np.int64([[0, 2], [0, 2], [2, 2], [2, 2]])
    arguments = {"spans": spans, "neighbors": np.arange(4), "labels": None}
    result = run(BY_NAME["cluster_lists"], arguments, omit=["warnings"])
    assert result["offsets"].tolist() == [0, 2, 4]
