"""A wrong call gets its status and a message, writes nothing, and leaves the next call working."""

import itertools

import numpy as np
import pytest

from harness.backends import Host, on_devices
from harness.invocation import Invocation, assert_same, run_on_cpu
from harness.library import address_of, assert_refused, ffi, last_error, lib, pointer
from harness.operators import (
    BOUNDED_OPERATORS,
    COUNTING_OPERATORS,
    OPERATORS,
    QUERIED_OPERATORS,
    name_of,
)
from harness.operators.cluster import AGGREGATE, AGGREGATE_LISTS, CLUSTER, CLUSTER_LISTS, NEIGHBORS
from harness.operators.image import LETTERBOX, PYRAMID, RESIZE
from harness.operators.nms import NMS, NMS_BATCH
from harness.operators.scatter import SCATTER
from harness.operators.voxels import VOXEL_COORDS

each_operator = pytest.mark.parametrize("operator", OPERATORS, ids=name_of)


@pytest.fixture
def invocation(backend, operator):
    with Invocation(backend, operator, operator.example(), scratch=0x80) as opened:
        yield opened


def refuse(invocation, status, message):
    assert_refused(invocation.submit(), status, message)
    invocation.describe()


def assert_unharmed(invocation):
    invocation.assert_nothing_written()
    assert_same(invocation.run(), run_on_cpu(invocation.operator, invocation.arguments))


def assign(struct, fields):
    """A dictionary as a value sets some entries of an array."""
    for field, value in fields.items():
        if isinstance(value, dict):
            for index, entry in value.items():
                getattr(struct, field)[index] = entry
        else:
            setattr(struct, field, value)


def move(tensor, address):
    """Without storage bounds, which would refuse it first."""
    assign(tensor, {"data": pointer(address), "storage": ffi.NULL, "storage_bytes": 0})


def case_id(parameter):
    return name_of(parameter) or str(parameter).replace(" ", "")


@each_operator
@pytest.mark.parametrize(
    ("fields", "status", "message"),
    [
        ({"data": ffi.NULL}, "NULL_POINTER", "null data"),
        ({"storage": ffi.NULL}, "NULL_POINTER", "null storage"),
        ({"rank": 9}, "SHAPE", "rank 9"),
        ({"rank": -1}, "SHAPE", "rank -1"),
        ({"rank": 5, "shape": {1: 1, 2: 1, 3: 1, 4: 1}}, "SHAPE", "shape"),
        ({"shape": {0: -1}}, "SHAPE", "negative"),
        ({"dtype": 0}, "DTYPE", "dtype 0"),
        ({"dtype": lib.INB_I8}, "DTYPE", "i8"),
        ({"memory": 0}, "INVALID_ARGUMENT", "memory 0"),
        ({"flags": 1}, "INVALID_ARGUMENT", "flags 1"),
        ({"reserved": {2: 1}}, "INVALID_ARGUMENT", "reserved"),
        ({"shape": {0: 2**62}, "strides": {0: 4}}, "TOO_LARGE", "overflow"),
        ({"shape": {0: 2}, "strides": {0: -(2**63)}}, "TOO_LARGE", "overflow"),
        ({"shape": {0: 2}, "strides": {0: -1000}}, "OUT_OF_BOUNDS", "storage"),
        ({"storage_bytes": 257}, "OUT_OF_BOUNDS", "storage"),
    ],
    ids=case_id,
)
def test_a_wrong_descriptor_in_each_position(invocation, fields, status, message):
    accepted = invocation.operator.of_any_dtype if fields == {"dtype": lib.INB_I8} else ()
    for name in [name for name in invocation.tensors if name not in accepted]:
        assign(invocation.tensors[name], fields)
        refuse(invocation, status, rf"\b{name}\b.*{message}")
    assert_unharmed(invocation)


@each_operator
def test_null_for_each_required_argument(invocation, operator):
    for name in invocation.tensors.keys() - {"warnings", *operator.optional}:
        del invocation.tensors[name]
        refuse(invocation, "NULL_POINTER", f"{name} is null")
    invocation.options = ffi.NULL
    refuse(invocation, "NULL_POINTER", "options is null")
    assert_unharmed(invocation)


@each_operator
def test_wrong_struct_sizes_and_flags(invocation):
    for struct in ("options", "call"):
        for size in (0, getattr(invocation, struct).size - 1, 2**31):
            getattr(invocation, struct).size = size
            refuse(invocation, "INVALID_ARGUMENT", f"{struct}.size is {size}")
    invocation.call.flags = 4
    refuse(invocation, "INVALID_ARGUMENT", "call.flags is 4")

    newer = ffi.new("inb_call[2]", [{"size": 2 * ffi.sizeof("inb_call")}, {"flags": 1}])
    invocation.call = newer
    refuse(invocation, "INVALID_ARGUMENT", "sets fields past")
    assert_unharmed(invocation)


@pytest.mark.parametrize(
    ("operator", "argument", "fields", "status", "message"),
    [
        (NMS, "options", {"iou_threshold": np.nan}, "INVALID_ARGUMENT", "iou_threshold"),
        *(
            (NMS, "options", {field: value}, "INVALID_ARGUMENT", f"{field} is {value}")
            for field, value in {
                "format": 6,
                "order": 2,
                "limit": -1,
                "has_score_threshold": 2,
            }.items()
        ),
        (
            NMS,
            "options",
            {"has_score_threshold": 1, "score_threshold": np.nan},
            "INVALID_ARGUMENT",
            "score_threshold is NaN",
        ),
        (NMS, "options", {"format": lib.INB_NMS_ROTATED}, "SHAPE", r"boxes.*\[N, 5\]"),
        (NMS_BATCH, "scores", {"shape": {1: 39}}, "SHAPE", "scores"),
        (NMS_BATCH, "groups", {"shape": {0: 4}}, "SHAPE", "groups"),
        (NMS_BATCH, "lengths", {"shape": {0: 4}}, "SHAPE", "lengths"),
        (NMS_BATCH, "counts", {"shape": {0: 4}}, "SHAPE", "counts"),
        (NMS_BATCH, "keep", {"shape": {0: 4}}, "SHAPE", "keep"),
        (NMS_BATCH, "keep", {"shape": {1: 39}}, "TOO_SMALL", "keep.*at least 40"),
        (NMS_BATCH, "boxes", {"shape": {0: 2**25}, "strides": {0: 0}}, "TOO_LARGE", r"B \* N"),
        (NMS, "boxes", {"shape": {1: 3}}, "SHAPE", r"boxes has shape \[150, 3\]"),
        (NMS, "scores", {"shape": {0: 149}}, "SHAPE", "scores"),
        (NMS, "groups", {"shape": {0: 149}}, "SHAPE", "groups"),
        (NMS, "groups", {"dtype": lib.INB_F32}, "DTYPE", "groups.*i32 or i64"),
        (NMS, "count", {"dtype": lib.INB_I32}, "DTYPE", "count.*i64"),
        (NMS, "boxes", {"shape": {0: 2**30 + 1}, "strides": {0: 0}}, "TOO_LARGE", "limit"),
        (VOXEL_COORDS, "points", {"shape": {1: 2}}, "SHAPE", r"points has shape \[150, 2\]"),
        (VOXEL_COORDS, "coords", {"shape": {1: 2}}, "SHAPE", "coords"),
        (VOXEL_COORDS, "coords", {"shape": {0: 149}}, "SHAPE", "coords"),
        *(
            (VOXEL_COORDS, "options", {"voxel_size": {1: size}}, "INVALID_ARGUMENT", "voxel_size")
            for size in (0, -1, np.nan, np.inf)
        ),
        *(
            (VOXEL_COORDS, "options", {"point_range": {5: end}}, "INVALID_ARGUMENT", "point_range")
            for end in (-5, -20, np.nan)
        ),
        (VOXEL_COORDS, "options", {"voxel_size": {1: 1e-8}}, "TOO_LARGE", "cells.*limit"),
        (SCATTER, "options", {"reduce": 4}, "INVALID_ARGUMENT", "reduce is 4"),
        (SCATTER, "coords", {"shape": {1: 0}}, "SHAPE", "coords"),
        (SCATTER, "coords", {"shape": {1: 5}}, "SHAPE", "coords"),
        (SCATTER, "coords", {"shape": {0: 149}}, "SHAPE", "coords"),
        (SCATTER, "reduced", {"shape": {1: 3}}, "SHAPE", "reduced"),
        (SCATTER, "voxel_coords", {"shape": {1: 2}}, "SHAPE", "voxel_coords"),
        (SCATTER, "point_to_voxel", {"shape": {0: 149}}, "SHAPE", "point_to_voxel"),
        *(
            (operator, "options", {"radius": radius}, "INVALID_ARGUMENT", "radius")
            for operator in (CLUSTER, AGGREGATE, NEIGHBORS)
            for radius in (0, -1, 1e-16, 1e16, np.nan, np.inf)
        ),
        *(
            (operator, "options", {"max_neighbors": -1}, "INVALID_ARGUMENT", "max_neighbors is -1")
            for operator in (CLUSTER, AGGREGATE, NEIGHBORS)
        ),
        (AGGREGATE, "options", {"joining": 3}, "INVALID_ARGUMENT", "joining is 3"),
        (NEIGHBORS, "spans", {"shape": {0: 149}}, "SHAPE", "spans"),
        (CLUSTER_LISTS, "spans", {"shape": {1: 1}}, "SHAPE", "spans"),
        (CLUSTER_LISTS, "labels", {"shape": {0: 149}}, "SHAPE", "labels"),
        (AGGREGATE_LISTS, "spans", {"shape": {0: 149}}, "SHAPE", "spans"),
        (CLUSTER, "options", {"min_size": -1}, "INVALID_ARGUMENT", "min_size"),
        (CLUSTER, "xyz", {"shape": {1: 2}}, "SHAPE", "xyz"),
        (CLUSTER, "labels", {"shape": {0: 149}}, "SHAPE", "labels"),
        (CLUSTER, "scenes", {"shape": {0: 149}}, "SHAPE", "scenes"),
        (CLUSTER, "count", {"shape": {0: 1}}, "SHAPE", "count"),
        (AGGREGATE, "class_radii", {"shape": {0: 1}}, "SHAPE", "class_radii"),
        (RESIZE, "options", {"interpolation": 99}, "INVALID_ARGUMENT", "interpolation is 99"),
        (RESIZE, "options", {"convention": 5}, "INVALID_ARGUMENT", "convention is 5"),
        (RESIZE, "options", {"antialias": 2}, "INVALID_ARGUMENT", "antialias is 2"),
        (
            RESIZE,
            "options",
            {"convention": lib.INB_PYTORCH_ALIGN_CORNERS, "interpolation": lib.INB_AREA},
            "INVALID_ARGUMENT",
            "linear or cubic",
        ),
        (
            RESIZE,
            "options",
            {"convention": lib.INB_PILLOW, "scale_y": 0.7},
            "INVALID_ARGUMENT",
            "Pillow",
        ),
        *(
            (RESIZE, "options", {"scale_x": scale}, "INVALID_ARGUMENT", "scale of the width")
            for scale in (-1.3, 1e-300, 1.26, 1.36, np.inf, np.nan)
        ),
        (PYRAMID, "options", {"direction": 2}, "INVALID_ARGUMENT", "direction is 2"),
        (PYRAMID, "options", {"direction": 1}, "SHAPE", "height must be 26"),
        (PYRAMID, "out", {"shape": {1: 8}}, "SHAPE", "width must be 9"),
        *(
            (LETTERBOX, "options", {field: value}, "INVALID_ARGUMENT", f"{field} is {value}")
            for field, value in {
                "descriptors": 0,
                "fit": 3,
                "shrink_only": 2,
                "swap_red_blue": -1,
            }.items()
        ),
        *(
            (LETTERBOX, "options", {field: {2: value}}, "INVALID_ARGUMENT", f"options.{field}")
            for field, value in (("std", 0), ("std", np.nan), ("mean", np.inf))
        ),
        (LETTERBOX, "images", {"shape": {0: 1}}, "SHAPE", "there are 1 images"),
        (LETTERBOX, "out", {"shape": {1: 0}}, "SHAPE", "needs a pixel"),
        (LETTERBOX, "placements", {"shape": {0: 1}}, "SHAPE", "placements"),
        (RESIZE, "image", {"shape": {0: 0}}, "SHAPE", "image"),
        (RESIZE, "image", {"rank": 1}, "SHAPE", "image"),
        (RESIZE, "out", {"shape": {2: 2}}, "SHAPE", "out"),
        (RESIZE, "out", {"rank": 2}, "SHAPE", "out"),
        (RESIZE, "out", {"dtype": lib.INB_F32, "shape": {0: 1}}, "DTYPE", "out"),
    ],
    ids=case_id,
)
def test_an_operators_own_rules(invocation, argument, fields, status, message):
    assign(invocation.options if argument == "options" else invocation.tensors[argument], fields)
    refuse(invocation, status, message)
    assert_unharmed(invocation)


@pytest.mark.parametrize("operator", BOUNDED_OPERATORS, ids=name_of)
def test_an_output_below_its_capacity(invocation, operator):
    for name in (output.name for output in operator.outputs if output.rows):
        invocation.tensors[name].shape[0] -= 1
        refuse(invocation, "TOO_SMALL", f"{name}.*at least")
    assert_unharmed(invocation)


@each_operator
def test_overlaps(invocation, operator):
    first = operator.inputs[0]
    for name in (output.name for output in operator.outputs):
        if invocation.mirrors[name].view.size > 1:
            invocation.tensors[name].strides[0] = 0
            refuse(invocation, "OVERLAP", f"{name}.*cannot overlap")
        fields = {"data": invocation.tensors[first].data, "storage": ffi.NULL, "storage_bytes": 0}
        assign(invocation.tensors[name], fields)
        refuse(invocation, "OVERLAP", f"{name}.*overlaps {first}")
    assert_unharmed(invocation)


@each_operator
def test_each_written_tensor_on_top_of_each_other_one(invocation, operator):
    for written, other in itertools.permutations(list(invocation.tensors), 2):
        if written not in operator.inputs:
            move(invocation.tensors[written], address_of(invocation.tensors[other].data))
            refuse(invocation, "OVERLAP", rf"\b{written}\b")
    assert_unharmed(invocation)


@each_operator
def test_each_rank_that_is_one_off(invocation):
    for name in list(invocation.tensors):
        rank = invocation.tensors[name].rank
        assign(invocation.tensors[name], {"rank": rank + 1, "shape": {rank: 1}})
        refuse(invocation, "SHAPE", "has shape")
        # A single number may have rank 0.
        if invocation.mirrors[name].view.size > 1:
            invocation.tensors[name].rank = rank - 1
            refuse(invocation, "SHAPE", "has shape")
    assert_unharmed(invocation)


@each_operator
def test_misaligned_warnings(invocation):
    warnings = invocation.tensors["warnings"]
    warnings.data = pointer(address_of(warnings.data) + 2)
    refuse(invocation, "INVALID_ARGUMENT", "warnings.*aligned")
    assert_unharmed(invocation)


@each_operator
def test_host_and_device_tensors_in_one_call(invocation, backend):
    other = lib.INB_HOST if backend.memory == lib.INB_DEVICE else lib.INB_DEVICE
    for name in invocation.tensors.keys() - {"count"}:
        invocation.tensors[name].memory = other
        refuse(invocation, "DEVICE_MISMATCH", rf"\b{name} is on")
    assert_unharmed(invocation)


@on_devices
@each_operator
def test_memory_of_the_other_kind(invocation):
    for name in list(invocation.tensors):
        on_host = invocation.mirrors[name].initial.copy()
        fields = {"data": pointer(on_host.ctypes.data), "storage": ffi.NULL, "storage_bytes": 0}
        assign(invocation.tensors[name], fields)
        refuse(invocation, "MEMORY_KIND", f"{name} is described as device memory")
    for tensor in invocation.tensors.values():
        tensor.memory = lib.INB_HOST
    refuse(invocation, "MEMORY_KIND", "described as host memory")
    assert_unharmed(invocation)


@on_devices
@each_operator
def test_an_extent_past_the_allocation(invocation, operator):
    name = operator.inputs[0]
    assign(
        invocation.tensors[name], {"strides": {0: 2**34}, "storage": ffi.NULL, "storage_bytes": 0}
    )
    refuse(invocation, "OUT_OF_BOUNDS", f"{name}.*allocation")
    assert_unharmed(invocation)


@on_devices
@each_operator
def test_each_tensor_one_byte_past_its_allocation(invocation):
    # An aligned word cannot straddle the end.
    for name in invocation.tensors.keys() - {"warnings"}:
        tensor = invocation.tensors[name]
        move(tensor, address_of(tensor.data) + invocation.guard + 1)
        refuse(invocation, "OUT_OF_BOUNDS", rf"\b{name}\b.*allocation")
    assert_unharmed(invocation)


@pytest.mark.backends("sim")
@each_operator
def test_each_tensor_in_freed_memory(invocation, backend):
    freed = backend.allocate(1 << 16)
    backend.free(freed)
    for name in list(invocation.tensors):
        move(invocation.tensors[name], freed)
        refuse(invocation, "MEMORY_KIND", rf"\b{name}\b.*knows no memory")
    assert_unharmed(invocation)


@on_devices
@each_operator
def test_device_memory_in_each_position_of_a_host_call(invocation, operator):
    with Invocation(Host(), operator, operator.example()) as on_host:
        for name in list(on_host.tensors):
            move(on_host.tensors[name], address_of(invocation.tensors[name].data))
            refuse(on_host, "MEMORY_KIND", f"{name} is described as host memory")
        assert_unharmed(on_host)
    assert_unharmed(invocation)


@on_devices
@pytest.mark.parametrize("operator", COUNTING_OPERATORS, ids=name_of)
def test_a_device_count_described_as_a_host_one(invocation):
    invocation.tensors["count"].memory = lib.INB_HOST
    refuse(invocation, "MEMORY_KIND", "count is described as host memory")
    assert_unharmed(invocation)


@on_devices
@pytest.mark.parametrize("operator", QUERIED_OPERATORS, ids=name_of)
def test_a_wrong_workspace(invocation, operator):
    on_host = np.empty(invocation.call.workspace_bytes, np.uint8)
    invocation.call.workspace = pointer(on_host.ctypes.data)
    refuse(invocation, "MEMORY_KIND", "workspace")
    invocation.call.workspace_bytes += invocation.guard + 1
    refuse(invocation, "OUT_OF_BOUNDS", "workspace.*allocation")
    invocation.call.workspace_bytes = 2**64 - 1
    refuse(invocation, "TOO_LARGE", "workspace")
    invocation.call.workspace_bytes -= 1
    refuse(invocation, "TOO_SMALL", f"workspace.*needs {invocation.query()[1]}")
    invocation.call.workspace = ffi.NULL
    refuse(invocation, "NULL_POINTER", "workspace")
    invocation.call.workspace = invocation.tensors[operator.inputs[0]].data
    refuse(invocation, "OVERLAP", "workspace")
    assert_unharmed(invocation)


@pytest.mark.parametrize("operator", QUERIED_OPERATORS, ids=name_of)
def test_a_query_refuses_what_its_call_would(invocation, operator):
    name = operator.items
    invocation.tensors[name].shape[0] = lib.INB_MAX_LENGTH + 1
    results = [ffi.new("int64_t *", 7) for _ in range(operator.capacities)] + [
        ffi.new("size_t *", 7)
    ]
    assert invocation.bind_query()(*results) == lib.INB_ERROR_TOO_LARGE
    assert name in last_error()
    assert all(result[0] == 7 for result in results)
