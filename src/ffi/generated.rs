//! Every operator's exports.
//! Generated from the operators' declarations by `make generate`. Do not edit.

use super::barrier::guard;
use super::call::{inb_call, read_call, read_sized};
use super::descriptor::{CALL, QUERY, inb_tensor};
use super::options::{Narrow, bad_option, check_reserved, read_flag, read_limit, volume};
use super::store;
use crate::error::{Result, inb_status};
use crate::ops::{self, Operands, check_count};
use crate::tensor::Axis::{Any, Between, Holds, Is, Past};
use crate::tensor::{Dtype, INTEGERS, REALS};
use std::mem::{offset_of, zeroed};

/// Options of `inb_list_points_in_boxes`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_list_points_in_boxes_options {
    /// `sizeof(inb_list_points_in_boxes_options)`.
    pub size: u32,
    /// 1 or 0. Whether z is a box's bottom, as in mmcv, or its centre.
    pub stands_on_z: i32,
    /// Moves each of the four sides out by this much. Finite.
    pub margin: f32,
    /// 1 or 0. As upstream, a height of NaN is inside.
    pub quirks: i32,
    /// The cells along a box's length, width and height. At least 1.
    pub grid: [i32; 3],
    /// The most points for a cell.
    pub count: i32,
    /// 1 or 0. Pads a short list with itself, over and over, and not with -1.
    pub repeats: i32,
}

/// Options of `inb_pool_points_in_boxes`. With `quirks`, a maximum also passes over NaN and minus
/// infinity, and a minimum likewise.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_pool_points_in_boxes_options {
    /// `sizeof(inb_pool_points_in_boxes_options)`.
    pub size: u32,
    /// 1 or 0. Whether z is a box's bottom, as in mmcv, or its centre.
    pub stands_on_z: i32,
    /// Moves each of the four sides out by this much. Finite.
    pub margin: f32,
    /// 1 or 0. As upstream, a height of NaN is inside.
    pub quirks: i32,
    /// The cells along a box's length, width and height. At least 1.
    pub grid: [i32; 3],
    /// How the rows of a voxel or a segment are combined.
    pub reduce: inb_reduce,
    /// A cell takes only its first so many, or with 0 all.
    pub max_points: i32,
}

/// Options of `inb_pool_points_in_boxes_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_pool_points_in_boxes_backward_options {
    /// `sizeof(inb_pool_points_in_boxes_backward_options)`.
    pub size: u32,
    /// 1 or 0. Whether z is a box's bottom, as in mmcv, or its centre.
    pub stands_on_z: i32,
    /// Moves each of the four sides out by this much. Finite.
    pub margin: f32,
    /// 1 or 0. As upstream, a height of NaN is inside.
    pub quirks: i32,
    /// The cells along a box's length, width and height. At least 1.
    pub grid: [i32; 3],
    /// How the rows of a voxel or a segment are combined.
    pub reduce: inb_reduce,
}

/// The first points that each box holds, as `points_in_boxes` decides it, or the first in each cell
/// of a grid over the box. With `weighted_gather`, this is RoI point pooling. Needs no workspace.
///
///   points   f32 [B, N, 3]
///   boxes    f32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards the y
///              axis
///   indices  i32 or i64 [B, T, volume(grid), count]; out: ascending
///   counts   i32 [B, T, volume(grid)]; out: each list's length, without its padding
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_list_points_in_boxes(
    points: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_list_points_in_boxes_options,
    indices: *const inb_tensor,
    counts: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_list_points_in_boxes_options>())?;
        let options = ops::boxes::ListPointsInBoxesOptions {
            stands_on_z: read_flag("stands_on_z", given.stands_on_z)?,
            margin: given.margin,
            quirks: read_flag("quirks", given.quirks)?,
            grid: given.grid,
            count: given.count,
            repeats: read_flag("repeats", given.repeats)?,
        };
        let points = CALL.required("points", points)?;
        let boxes = CALL.required("boxes", boxes)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        let length_b = points.shape()[0];
        boxes.check(&[Dtype::F32], [Is(length_b), Any("T"), Is(7)])?;
        let length_t = boxes.shape()[1];
        let indices = CALL.required("indices", indices)?;
        let counts = CALL.required("counts", counts)?;
        let call = read_call(call)?;
        indices.check(
            INTEGERS,
            [Is(length_b), Is(length_t), Is(volume(given.grid)), Is(i64::from(given.count))],
        )?;
        counts.check(&[Dtype::I32], [Is(length_b), Is(length_t), Is(volume(given.grid))])?;
        let path = call.path(Operands {
            inputs: &[Some(&points), Some(&boxes)],
            outputs: &[Some(&indices), Some(&counts)],
            count: None,
        })?;
        ops::boxes::box_cells::list_points_in_boxes(
            points, boxes, options, indices, counts, &call, path,
        )
    })
}

/// RoI-aware pooling: combines the features of the points in each cell of a grid over each box, in
/// the order of the points.
///
///   points    f32 [B, N, 3]
///   boxes     f32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards the y
///               axis
///   features  real [B, N, C]
///   out       as features [B, T, volume(grid), C]; out: the grid's last axis is the fastest
///   tallies   i32 [B, T, volume(grid), 2]; out: how many points each cell has taken, and one more
///               than the last one's index
///   winners   i32 [B, T, volume(grid), C], or null; out: the first point that has the maximum or
///               minimum, or else -1
///
/// A cell without points is 0, for a maximum and a minimum too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_pool_points_in_boxes(
    points: *const inb_tensor,
    boxes: *const inb_tensor,
    features: *const inb_tensor,
    options: *const inb_pool_points_in_boxes_options,
    out: *const inb_tensor,
    tallies: *const inb_tensor,
    winners: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_pool_points_in_boxes_options>())?;
        let options = ops::boxes::PoolPointsInBoxesOptions {
            stands_on_z: read_flag("stands_on_z", given.stands_on_z)?,
            margin: given.margin,
            quirks: read_flag("quirks", given.quirks)?,
            grid: given.grid,
            reduce: read_reduce("reduce", given.reduce)?,
            max_points: read_limit("max_points", given.max_points)?,
        };
        let points = CALL.required("points", points)?;
        let boxes = CALL.required("boxes", boxes)?;
        let features = CALL.required("features", features)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        let length_b = points.shape()[0];
        let length_n = points.shape()[1];
        boxes.check(&[Dtype::F32], [Is(length_b), Any("T"), Is(7)])?;
        let length_t = boxes.shape()[1];
        features.check(REALS, [Is(length_b), Is(length_n), Any("C")])?;
        let length_c = features.shape()[2];
        let out = CALL.required("out", out)?;
        let tallies = CALL.required("tallies", tallies)?;
        let winners = CALL.optional("winners", winners)?;
        let call = read_call(call)?;
        let job = ops::boxes::box_cells::pool_points_in_boxes(
            points.clone(),
            boxes.clone(),
            features.clone(),
            options,
        )?;
        out.check(
            &[features.dtype()],
            [Is(length_b), Is(length_t), Is(volume(given.grid)), Is(length_c)],
        )?;
        tallies
            .check(&[Dtype::I32], [Is(length_b), Is(length_t), Is(volume(given.grid)), Is(2)])?;
        if let Some(winners) = &winners {
            winners.check(
                &[Dtype::I32],
                [Is(length_b), Is(length_t), Is(volume(given.grid)), Is(length_c)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&points), Some(&boxes), Some(&features)],
            outputs: &[Some(&out), Some(&tallies), winners.as_ref()],
            count: None,
        })?;
        job.run(out, tallies, winners, &call, path)
    })
}

/// The workspace size for `inb_pool_points_in_boxes`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_pool_points_in_boxes_query(
    points: *const inb_tensor,
    boxes: *const inb_tensor,
    features: *const inb_tensor,
    options: *const inb_pool_points_in_boxes_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_pool_points_in_boxes_options>())?;
        let options = ops::boxes::PoolPointsInBoxesOptions {
            stands_on_z: read_flag("stands_on_z", given.stands_on_z)?,
            margin: given.margin,
            quirks: read_flag("quirks", given.quirks)?,
            grid: given.grid,
            reduce: read_reduce("reduce", given.reduce)?,
            max_points: read_limit("max_points", given.max_points)?,
        };
        let points = QUERY.required("points", points)?;
        let boxes = QUERY.required("boxes", boxes)?;
        let features = QUERY.required("features", features)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        let length_b = points.shape()[0];
        let length_n = points.shape()[1];
        boxes.check(&[Dtype::F32], [Is(length_b), Any("T"), Is(7)])?;
        features.check(REALS, [Is(length_b), Is(length_n), Any("C")])?;
        let job = ops::boxes::box_cells::pool_points_in_boxes(points, boxes, features, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradient of the features of `pool_points_in_boxes`, with the same bits on every run and
/// device. Needs no workspace.
///
///   points         f32 [B, N, 3]
///   boxes          f32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards
///                    the y axis
///   grad_out       real [B, T, volume(grid), C]
///   tallies        i32 [B, T, volume(grid), 2]
///   winners        i32 [B, T, volume(grid), C], or null; a maximum or minimum needs them
///   grad_features  as grad_out [B, N, C]; out: every row
///
/// For a cell that holds a point, a tally or a winner that the forward call cannot have given is
/// out of range, and makes that point's gradient NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_pool_points_in_boxes_backward(
    points: *const inb_tensor,
    boxes: *const inb_tensor,
    grad_out: *const inb_tensor,
    tallies: *const inb_tensor,
    winners: *const inb_tensor,
    options: *const inb_pool_points_in_boxes_backward_options,
    grad_features: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_pool_points_in_boxes_backward_options>())?;
        let options = ops::boxes::PoolPointsInBoxesBackwardOptions {
            stands_on_z: read_flag("stands_on_z", given.stands_on_z)?,
            margin: given.margin,
            quirks: read_flag("quirks", given.quirks)?,
            grid: given.grid,
            reduce: read_reduce("reduce", given.reduce)?,
        };
        let points = CALL.required("points", points)?;
        let boxes = CALL.required("boxes", boxes)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        let tallies = CALL.required("tallies", tallies)?;
        let winners = CALL.optional("winners", winners)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        let length_b = points.shape()[0];
        let length_n = points.shape()[1];
        boxes.check(&[Dtype::F32], [Is(length_b), Any("T"), Is(7)])?;
        let length_t = boxes.shape()[1];
        grad_out.check(REALS, [Is(length_b), Is(length_t), Is(volume(given.grid)), Any("C")])?;
        let length_c = grad_out.shape()[3];
        tallies
            .check(&[Dtype::I32], [Is(length_b), Is(length_t), Is(volume(given.grid)), Is(2)])?;
        if let Some(winners) = &winners {
            winners.check(
                &[Dtype::I32],
                [Is(length_b), Is(length_t), Is(volume(given.grid)), Is(length_c)],
            )?;
        }
        let grad_features = CALL.required("grad_features", grad_features)?;
        let call = read_call(call)?;
        grad_features.check(&[grad_out.dtype()], [Is(length_b), Is(length_n), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[
                Some(&points),
                Some(&boxes),
                Some(&grad_out),
                Some(&tallies),
                winners.as_ref(),
            ],
            outputs: &[Some(&grad_features)],
            count: None,
        })?;
        ops::boxes::box_cells::pool_points_in_boxes_backward(
            points,
            boxes,
            grad_out,
            tallies,
            winners,
            options,
            grad_features,
            &call,
            path,
        )
    })
}

/// What the area that two boxes share is divided by.
pub type inb_overlap = i32;
/// The area of their union.
pub const INB_IOU: inb_overlap = 0;
/// The area of the first box.
pub const INB_IOF: inb_overlap = 1;

fn read_overlap(name: &str, value: i32) -> Result<ops::boxes::Overlap> {
    match value {
        INB_IOU => Ok(ops::boxes::Overlap::Iou),
        INB_IOF => Ok(ops::boxes::Overlap::Iof),
        _ => Err(bad_option(name, value, "INB_IOU or INB_IOF")),
    }
}

/// Options of `inb_box_iou`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_box_iou_options {
    /// `sizeof(inb_box_iou_options)`.
    pub size: u32,
    /// What the area that two boxes share is divided by.
    pub mode: inb_overlap,
    /// 1 or 0. Pairs each box only with the one in the same row of the other set.
    pub aligned: i32,
    /// 0 or 1, which is added to every width and height.
    pub offset: i32,
}

/// Options of `inb_box_iou_rotated` or `inb_box_iou_rotated_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_box_iou_rotated_options {
    /// `sizeof(inb_box_iou_rotated_options)`.
    pub size: u32,
    /// What the area that two boxes share is divided by.
    pub mode: inb_overlap,
    /// 1 or 0. Pairs each box only with the one in the same row of the other set.
    pub aligned: i32,
    /// 1 or 0. Negates every angle.
    pub counter_clockwise: i32,
    /// 1 or 0. As in mmcv's differentiable IoU, a negative length or width counts by its size in
    /// the shared part, and with its sign in the box's own area. The result is then not bounded.
    pub quirks: i32,
}

/// Options of `inb_box_iou_3d` or `inb_box_iou_3d_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_box_iou_3d_options {
    /// `sizeof(inb_box_iou_3d_options)`.
    pub size: u32,
    /// What the area that two boxes share is divided by.
    pub mode: inb_overlap,
    /// 1 or 0. Pairs each box only with the one in the same row of the other set.
    pub aligned: i32,
    /// 1 or 0. Compares the areas in a bird's-eye view, and reads no z or height.
    pub bev: i32,
    /// 1 or 0. Whether z is a box's bottom, or its centre.
    pub stands_on_z: i32,
    /// 1 or 0. Gives the shared volume or area itself, whatever the mode.
    pub undivided: i32,
    /// 1 or 0. As in mmcv's differentiable IoU, a negative length or width counts by its size in
    /// the shared part, and with its sign in the box's own area. The result is then not bounded.
    pub quirks: i32,
}

/// The overlap of each box of `a` with each box of `b`, with torchvision's arithmetic. Needs no
/// workspace.
///
///   a    real [N, 4]; x1, y1, x2, y2
///   b    real [M or N, 4]; N rows if aligned
///   out  f32 or f64 [N, M] or [N]; out: [N] if aligned, and f64 if either input is
///
/// It computes in the type of `out`, and has no gradient. A NaN coordinate gives NaN, and so does 0
/// / 0. A non-finite coordinate sets `INB_WARN_NOT_FINITE`, unless `out` is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_box_iou(
    a: *const inb_tensor,
    b: *const inb_tensor,
    options: *const inb_box_iou_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_box_iou_options>())?;
        let options = ops::boxes::BoxIouOptions {
            mode: read_overlap("mode", given.mode)?,
            aligned: read_flag("aligned", given.aligned)?,
            offset: read_flag("offset", given.offset)?,
        };
        let a = CALL.required("a", a)?;
        let b = CALL.required("b", b)?;
        a.check(REALS, [Any("N"), Is(4)])?;
        let length_n = a.shape()[0];
        b.check(
            REALS,
            [if i64::from(given.aligned) == 1 { Is(length_n) } else { Any("M") }, Is(4)],
        )?;
        let length_m = b.shape()[0];
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        if i64::from(given.aligned) == 1 {
            out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n)],
            )?;
        } else {
            out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n), Is(length_m)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&a), Some(&b)],
            outputs: &[Some(&out)],
            count: None,
        })?;
        ops::boxes::box_iou::box_iou(a, b, options, out, &call, path)
    })
}

/// The overlap of each rotated box of `a` with each one of `b`, from 0 to 1. Needs no workspace.
///
///   a    real [N, 5]; cx, cy, w, h, and radians from the x axis towards the y axis
///   b    real [M or N, 5]; N rows if aligned
///   out  f32 or f64 [N, M] or [N]; out: [N] if aligned, and f64 if either input is
///
/// It computes in the type of `out`. A box overlaps nothing unless its sides are positive and its
/// area is from 1e-14 to 1e37, or in f64 from 1e-250 to 1e300. A non-finite field gives NaN. That
/// also sets `INB_WARN_NOT_FINITE`, unless `out` is empty.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_box_iou_rotated(
    a: *const inb_tensor,
    b: *const inb_tensor,
    options: *const inb_box_iou_rotated_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_box_iou_rotated_options, quirks))?;
        let options = ops::boxes::BoxIouRotatedOptions {
            mode: read_overlap("mode", given.mode)?,
            aligned: read_flag("aligned", given.aligned)?,
            counter_clockwise: read_flag("counter_clockwise", given.counter_clockwise)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let a = CALL.required("a", a)?;
        let b = CALL.required("b", b)?;
        a.check(REALS, [Any("N"), Is(5)])?;
        let length_n = a.shape()[0];
        b.check(
            REALS,
            [if i64::from(given.aligned) == 1 { Is(length_n) } else { Any("M") }, Is(5)],
        )?;
        let length_m = b.shape()[0];
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        if i64::from(given.aligned) == 1 {
            out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n)],
            )?;
        } else {
            out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n), Is(length_m)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&a), Some(&b)],
            outputs: &[Some(&out)],
            count: None,
        })?;
        ops::boxes::box_iou::box_iou_rotated(a, b, options, out, &call, path)
    })
}

/// The overlap of each 3-D box of `a` with each one of `b`, from 0 to 1. Needs no workspace.
///
///   a    real [N, 7]; x, y, z, the three lengths, and radians from the x axis towards the y axis
///   b    real [M or N, 7]; N rows if aligned
///   out  f32 or f64 [N, M] or [N]; out: [N] if aligned, and f64 if either input is
///
/// It is `box_iou_rotated` with heights. A box overlaps nothing unless its height is positive.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_box_iou_3d(
    a: *const inb_tensor,
    b: *const inb_tensor,
    options: *const inb_box_iou_3d_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_box_iou_3d_options>())?;
        let options = ops::boxes::BoxIou3DOptions {
            mode: read_overlap("mode", given.mode)?,
            aligned: read_flag("aligned", given.aligned)?,
            bev: read_flag("bev", given.bev)?,
            stands_on_z: read_flag("stands_on_z", given.stands_on_z)?,
            undivided: read_flag("undivided", given.undivided)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let a = CALL.required("a", a)?;
        let b = CALL.required("b", b)?;
        a.check(REALS, [Any("N"), Is(7)])?;
        let length_n = a.shape()[0];
        b.check(
            REALS,
            [if i64::from(given.aligned) == 1 { Is(length_n) } else { Any("M") }, Is(7)],
        )?;
        let length_m = b.shape()[0];
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        if i64::from(given.aligned) == 1 {
            out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n)],
            )?;
        } else {
            out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n), Is(length_m)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&a), Some(&b)],
            outputs: &[Some(&out)],
            count: None,
        })?;
        ops::boxes::box_iou::box_iou_3d(a, b, options, out, &call, path)
    })
}

/// The gradients of `box_iou_rotated`, with the same bits on every run and device. Needs no
/// workspace.
///
///   a         real [N, 5]; cx, cy, w, h, and radians from the x axis towards the y axis
///   b         real [M or N, 5]; N rows if aligned
///   grad_out  f32 or f64 [N, M] or [N]
///   grad_a    as a [N, 5], or null; out
///   grad_b    as b [M or N, 5], or null; out
///
/// Boxes that only touch give 0. Where two sides coincide, it is the mean of the slopes on either
/// side of that kink, so equal boxes give 0 too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_box_iou_rotated_backward(
    a: *const inb_tensor,
    b: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_box_iou_rotated_options,
    grad_a: *const inb_tensor,
    grad_b: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_box_iou_rotated_options, quirks))?;
        let options = ops::boxes::BoxIouRotatedOptions {
            mode: read_overlap("mode", given.mode)?,
            aligned: read_flag("aligned", given.aligned)?,
            counter_clockwise: read_flag("counter_clockwise", given.counter_clockwise)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let a = CALL.required("a", a)?;
        let b = CALL.required("b", b)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        a.check(REALS, [Any("N"), Is(5)])?;
        let length_n = a.shape()[0];
        b.check(
            REALS,
            [if i64::from(given.aligned) == 1 { Is(length_n) } else { Any("M") }, Is(5)],
        )?;
        let length_m = b.shape()[0];
        if i64::from(given.aligned) == 1 {
            grad_out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n)],
            )?;
        } else {
            grad_out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n), Is(length_m)],
            )?;
        }
        let grad_a = CALL.optional("grad_a", grad_a)?;
        let grad_b = CALL.optional("grad_b", grad_b)?;
        let call = read_call(call)?;
        if let Some(grad_a) = &grad_a {
            grad_a.check(&[a.dtype()], [Is(length_n), Is(5)])?;
        }
        if let Some(grad_b) = &grad_b {
            grad_b.check(
                &[b.dtype()],
                [if i64::from(given.aligned) == 1 { Is(length_n) } else { Is(length_m) }, Is(5)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&a), Some(&b), Some(&grad_out)],
            outputs: &[grad_a.as_ref(), grad_b.as_ref()],
            count: None,
        })?;
        ops::boxes::box_iou::box_iou_rotated_backward(
            a, b, grad_out, options, grad_a, grad_b, &call, path,
        )
    })
}

/// The gradients of `box_iou_3d`, with the same bits on every run and device. Needs no workspace.
///
///   a         real [N, 7]; x, y, z, the three lengths, and radians from the x axis towards the y
///               axis
///   b         real [M or N, 7]; N rows if aligned
///   grad_out  f32 or f64 [N, M] or [N]
///   grad_a    as a [N, 7], or null; out
///   grad_b    as b [M or N, 7], or null; out
///
/// Boxes that only touch give 0. Where two sides coincide, it is the mean of the slopes on either
/// side of that kink, so equal boxes give 0 too.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_box_iou_3d_backward(
    a: *const inb_tensor,
    b: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_box_iou_3d_options,
    grad_a: *const inb_tensor,
    grad_b: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_box_iou_3d_options>())?;
        let options = ops::boxes::BoxIou3DOptions {
            mode: read_overlap("mode", given.mode)?,
            aligned: read_flag("aligned", given.aligned)?,
            bev: read_flag("bev", given.bev)?,
            stands_on_z: read_flag("stands_on_z", given.stands_on_z)?,
            undivided: read_flag("undivided", given.undivided)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let a = CALL.required("a", a)?;
        let b = CALL.required("b", b)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        a.check(REALS, [Any("N"), Is(7)])?;
        let length_n = a.shape()[0];
        b.check(
            REALS,
            [if i64::from(given.aligned) == 1 { Is(length_n) } else { Any("M") }, Is(7)],
        )?;
        let length_m = b.shape()[0];
        if i64::from(given.aligned) == 1 {
            grad_out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n)],
            )?;
        } else {
            grad_out.check(
                &[if a.dtype() == Dtype::F64 || b.dtype() == Dtype::F64 {
                    Dtype::F64
                } else {
                    Dtype::F32
                }],
                [Is(length_n), Is(length_m)],
            )?;
        }
        let grad_a = CALL.optional("grad_a", grad_a)?;
        let grad_b = CALL.optional("grad_b", grad_b)?;
        let call = read_call(call)?;
        if let Some(grad_a) = &grad_a {
            grad_a.check(&[a.dtype()], [Is(length_n), Is(7)])?;
        }
        if let Some(grad_b) = &grad_b {
            grad_b.check(
                &[b.dtype()],
                [if i64::from(given.aligned) == 1 { Is(length_n) } else { Is(length_m) }, Is(7)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&a), Some(&b), Some(&grad_out)],
            outputs: &[grad_a.as_ref(), grad_b.as_ref()],
            count: None,
        })?;
        ops::boxes::box_iou::box_iou_3d_backward(
            a, b, grad_out, options, grad_a, grad_b, &call, path,
        )
    })
}

/// How a target names one of C classes.
pub type inb_labels = i32;
/// As in mmcv: target c is column c, and C is the background.
pub const INB_ZERO_BASED: inb_labels = 0;
/// As in maskrcnn-benchmark: target c + 1 is column c, 0 is the background, and a negative one
/// gives its row no loss and no gradient.
pub const INB_ONE_BASED: inb_labels = 1;

fn read_labels(name: &str, value: i32) -> Result<ops::boxes::Labels> {
    match value {
        INB_ZERO_BASED => Ok(ops::boxes::Labels::ZeroBased),
        INB_ONE_BASED => Ok(ops::boxes::Labels::OneBased),
        _ => Err(bad_option(name, value, "INB_ZERO_BASED or INB_ONE_BASED")),
    }
}

/// Options of `inb_sigmoid_focal_loss` or `inb_sigmoid_focal_loss_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sigmoid_focal_loss_options {
    /// `sizeof(inb_sigmoid_focal_loss_options)`.
    pub size: u32,
    /// How a target names one of C classes.
    pub labels: inb_labels,
    /// The focusing exponent, from 0 to 1e6. Usually 2.
    pub gamma: f64,
    /// The weight of a target's column, from 0 to 1. Usually 0.25.
    pub alpha: f64,
    /// A row with this target has no loss and no gradient.
    pub ignore_index: i64,
    /// 1 or 0. 1 to apply `ignore_index`, or 0.
    pub has_ignore_index: i32,
    /// Must be zero.
    pub reserved: u32,
}

/// The focal loss of each logit, with a gradient for `logits`. Needs no workspace.
///
///   logits   real [N, C]
///   targets  i32 or i64 [N]
///   weight   real [C], or null; multiplies a row by its target's entry, unless it is background
///   loss     as logits [N, C]; out
///
/// With p = sigmoid(logit), a target's column has -alpha (1 - p)^gamma ln(p), and any other column
/// -(1 - alpha) p^gamma ln(1 - p). A target that is not 0 to C, and not ignored, is out of range,
/// and its row is NaN. An empty call checks none. A NaN logit gives NaN and sets no warning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sigmoid_focal_loss(
    logits: *const inb_tensor,
    targets: *const inb_tensor,
    weight: *const inb_tensor,
    options: *const inb_sigmoid_focal_loss_options,
    loss: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized(
            "options",
            options,
            offset_of!(inb_sigmoid_focal_loss_options, ignore_index),
        )?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::SigmoidFocalLossOptions {
            labels: read_labels("labels", given.labels)?,
            gamma: given.gamma,
            alpha: given.alpha,
            ignore_index: read_flag("has_ignore_index", given.has_ignore_index)?
                .then_some(given.ignore_index),
        };
        let logits = CALL.required("logits", logits)?;
        let targets = CALL.required("targets", targets)?;
        let weight = CALL.optional("weight", weight)?;
        logits.check(REALS, [Any("N"), Any("C")])?;
        let length_n = logits.shape()[0];
        let length_c = logits.shape()[1];
        targets.check(INTEGERS, [Is(length_n)])?;
        if let Some(weight) = &weight {
            weight.check(REALS, [Is(length_c)])?;
        }
        let loss = CALL.required("loss", loss)?;
        let call = read_call(call)?;
        loss.check(&[logits.dtype()], [Is(length_n), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[Some(&logits), Some(&targets), weight.as_ref()],
            outputs: &[Some(&loss)],
            count: None,
        })?;
        ops::boxes::focal_loss::sigmoid_focal_loss(
            logits, targets, weight, options, loss, &call, path,
        )
    })
}

/// Options of `inb_sigmoid_focal_loss_backward`.
pub type inb_sigmoid_focal_loss_backward_options = inb_sigmoid_focal_loss_options;

/// The gradient of the logits of `sigmoid_focal_loss`. It has no derivative itself. Needs no
/// workspace.
///
///   logits       real [N, C]
///   targets      i32 or i64 [N]
///   weight       real [C], or null; multiplies a row by its target's entry, unless it is
///                  background
///   grad_loss    as logits [N, C]; for a summed loss, one value with strides of zero
///   grad_logits  as logits [N, C]; out
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sigmoid_focal_loss_backward(
    logits: *const inb_tensor,
    targets: *const inb_tensor,
    weight: *const inb_tensor,
    grad_loss: *const inb_tensor,
    options: *const inb_sigmoid_focal_loss_backward_options,
    grad_logits: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized(
            "options",
            options,
            offset_of!(inb_sigmoid_focal_loss_options, ignore_index),
        )?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::SigmoidFocalLossOptions {
            labels: read_labels("labels", given.labels)?,
            gamma: given.gamma,
            alpha: given.alpha,
            ignore_index: read_flag("has_ignore_index", given.has_ignore_index)?
                .then_some(given.ignore_index),
        };
        let logits = CALL.required("logits", logits)?;
        let targets = CALL.required("targets", targets)?;
        let weight = CALL.optional("weight", weight)?;
        let grad_loss = CALL.required("grad_loss", grad_loss)?;
        logits.check(REALS, [Any("N"), Any("C")])?;
        let length_n = logits.shape()[0];
        let length_c = logits.shape()[1];
        targets.check(INTEGERS, [Is(length_n)])?;
        if let Some(weight) = &weight {
            weight.check(REALS, [Is(length_c)])?;
        }
        grad_loss.check(&[logits.dtype()], [Is(length_n), Is(length_c)])?;
        let grad_logits = CALL.required("grad_logits", grad_logits)?;
        let call = read_call(call)?;
        grad_logits.check(&[logits.dtype()], [Is(length_n), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[Some(&logits), Some(&targets), weight.as_ref(), Some(&grad_loss)],
            outputs: &[Some(&grad_logits)],
            count: None,
        })?;
        ops::boxes::focal_loss::sigmoid_focal_loss_backward(
            logits,
            targets,
            weight,
            grad_loss,
            options,
            grad_logits,
            &call,
            path,
        )
    })
}

/// What the fields of a box in NMS are.
pub type inb_nms_format = i32;
/// x1, y1, x2, y2.
pub const INB_NMS_CORNERS: inb_nms_format = 0;
/// The same, as the first and last pixel, so that a side is x2 - x1 + 1.
pub const INB_NMS_PIXELS: inb_nms_format = 1;
/// Centre x, centre y, width, height, and an angle in radians from the x axis towards the y axis,
/// which is clockwise in an image.
pub const INB_NMS_ROTATED: inb_nms_format = 2;
/// The same, with the angle's sign reversed.
pub const INB_NMS_ROTATED_COUNTER_CLOCKWISE: inb_nms_format = 3;
/// The seven of `box_iou_3d`, in a bird's-eye view: z and the height are not read.
pub const INB_NMS_BEV: inb_nms_format = 4;
/// The same, as if every heading were 0. It is not read either.
pub const INB_NMS_UPRIGHT_BEV: inb_nms_format = 5;

fn read_nms_format(name: &str, value: i32) -> Result<ops::boxes::Format> {
    match value {
        INB_NMS_CORNERS => Ok(ops::boxes::Format::Corners),
        INB_NMS_PIXELS => Ok(ops::boxes::Format::Pixels),
        INB_NMS_ROTATED => Ok(ops::boxes::Format::Clockwise),
        INB_NMS_ROTATED_COUNTER_CLOCKWISE => Ok(ops::boxes::Format::CounterClockwise),
        INB_NMS_BEV => Ok(ops::boxes::Format::Bev),
        INB_NMS_UPRIGHT_BEV => Ok(ops::boxes::Format::UprightBev),
        _ => Err(bad_option(
            name,
            value,
            "INB_NMS_CORNERS, INB_NMS_PIXELS, INB_NMS_ROTATED, INB_NMS_ROTATED_COUNTER_CLOCKWISE, INB_NMS_BEV or INB_NMS_UPRIGHT_BEV",
        )),
    }
}

/// The order in which NMS lists the kept boxes.
pub type inb_nms_order = i32;
/// Falling score, ties by index.
pub const INB_NMS_BY_SCORE: inb_nms_order = 0;
/// Ascending index. A limit still keeps the best.
pub const INB_NMS_BY_INDEX: inb_nms_order = 1;

fn read_nms_order(name: &str, value: i32) -> Result<ops::boxes::Order> {
    match value {
        INB_NMS_BY_SCORE => Ok(ops::boxes::Order::Score),
        INB_NMS_BY_INDEX => Ok(ops::boxes::Order::Index),
        _ => Err(bad_option(name, value, "INB_NMS_BY_SCORE or INB_NMS_BY_INDEX")),
    }
}

/// How the IoU of upright boxes is rounded and compared, which decides only borderline pairs. I is
/// the shared area, U the union's, and t the threshold.
pub type inb_nms_arithmetic = i32;
/// I / U > t, with the worse box's area fused into U: torchvision's GPU kernel.
pub const INB_NMS_FUSED: inb_nms_arithmetic = 0;
/// I / U > t, with each operation rounded: the CPU kernels of torchvision and mmcv.
pub const INB_NMS_UNFUSED: inb_nms_arithmetic = 1;
/// I > t * U, with U fused: mmcv's GPU kernel.
pub const INB_NMS_PRODUCT: inb_nms_arithmetic = 2;

fn read_nms_arithmetic(name: &str, value: i32) -> Result<ops::boxes::nms::Arithmetic> {
    match value {
        INB_NMS_FUSED => Ok(ops::boxes::nms::Arithmetic::Fused),
        INB_NMS_UNFUSED => Ok(ops::boxes::nms::Arithmetic::Unfused),
        INB_NMS_PRODUCT => Ok(ops::boxes::nms::Arithmetic::Product),
        _ => Err(bad_option(name, value, "INB_NMS_FUSED, INB_NMS_UNFUSED or INB_NMS_PRODUCT")),
    }
}

/// Options of `inb_nms` or `inb_nms_batch`. Zero is the default of each field after the second.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_nms_options {
    /// `sizeof(inb_nms_options)`.
    pub size: u32,
    /// A kept box drops a worse one when their IoU is above this. Anything but NaN.
    pub iou_threshold: f32,
    /// What the fields of a box in NMS are.
    pub format: inb_nms_format,
    /// The order in which NMS lists the kept boxes.
    pub order: inb_nms_order,
    /// The most boxes to keep in an image, or 0 for all.
    pub limit: i32,
    /// 1 or 0. 1 to apply `score_threshold`, or 0.
    pub has_score_threshold: i32,
    /// Only boxes with a score above this take part. Rounded to f32 unless the scores are f64.
    pub score_threshold: f64,
    /// Unless zero, this replaces `iou_threshold`. It is rounded to f32 unless the boxes are f64.
    pub iou_threshold_f64: f64,
    /// `INB_NMS_FUSED`, or for upright boxes another.
    pub arithmetic: inb_nms_arithmetic,
    /// Must be zero.
    pub reserved: u32,
}

/// Options of `inb_nms_match`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_nms_match_options {
    /// `sizeof(inb_nms_match_options)`.
    pub size: u32,
    /// What the fields of a box in NMS are.
    pub format: inb_nms_format,
    /// A kept box drops a worse one when their IoU is above this. Anything but NaN.
    pub iou_threshold: f64,
    /// `INB_NMS_FUSED`, or for upright boxes another.
    pub arithmetic: inb_nms_arithmetic,
    /// Must be zero.
    pub reserved: u32,
}

/// Exact greedy non-maximum suppression of upright or rotated boxes.
///
///   boxes   real [N, 4 or 5 or 7]; 5 fields if rotated, and 7 in a bird's-eye view
///   scores  real [N]
///   groups  i32 or i64 [N], or null; boxes of different groups never suppress each other
///   keep    i32 or i64 [K]; out, with room for N or min(N, limit) rows: the kept boxes
///   count   i64 [1]; out: K
///
/// Half types are widened to f32, and f64 boxes are computed in f64. NaN scores rank first. An
/// upright box with a NaN coordinate is kept and suppresses nothing. A NaN score, or a non-finite
/// field in a box that takes part, sets `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_nms_options,
    keep: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, offset_of!(inb_nms_options, iou_threshold_f64))?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::NmsOptions {
            iou_threshold: given.iou_threshold.or_wider(given.iou_threshold_f64),
            format: read_nms_format("format", given.format)?,
            order: read_nms_order("order", given.order)?,
            limit: read_limit("limit", given.limit)?,
            score_threshold: read_flag("has_score_threshold", given.has_score_threshold)?
                .then_some(given.score_threshold),
            arithmetic: read_nms_arithmetic("arithmetic", given.arithmetic)?,
        };
        let boxes = CALL.required("boxes", boxes)?;
        let scores = CALL.required("scores", scores)?;
        let groups = CALL.optional("groups", groups)?;
        boxes.check(
            REALS,
            [
                Any("N"),
                Is(if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } }),
            ],
        )?;
        let length_n = boxes.shape()[0];
        scores.check(REALS, [Is(length_n)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Is(length_n)])?;
        }
        let keep = CALL.required("keep", keep)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::boxes::nms::nms(boxes.clone(), scores.clone(), groups.clone(), options)?;
        let [capacity] = job.capacities();
        keep.check(INTEGERS, [call.room(capacity)])?;
        check_count(&count, 1)?;
        let path = call.path(Operands {
            inputs: &[Some(&boxes), Some(&scores), groups.as_ref()],
            outputs: &[Some(&keep)],
            count: Some(&count),
        })?;
        job.run(keep, count, &call, path)
    })
}

/// The workspace size for `inb_nms`. `out_capacity` is the number of rows that `keep` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms_query(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_nms_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, offset_of!(inb_nms_options, iou_threshold_f64))?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::NmsOptions {
            iou_threshold: given.iou_threshold.or_wider(given.iou_threshold_f64),
            format: read_nms_format("format", given.format)?,
            order: read_nms_order("order", given.order)?,
            limit: read_limit("limit", given.limit)?,
            score_threshold: read_flag("has_score_threshold", given.has_score_threshold)?
                .then_some(given.score_threshold),
            arithmetic: read_nms_arithmetic("arithmetic", given.arithmetic)?,
        };
        let boxes = QUERY.required("boxes", boxes)?;
        let scores = QUERY.required("scores", scores)?;
        let groups = QUERY.optional("groups", groups)?;
        boxes.check(
            REALS,
            [
                Any("N"),
                Is(if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } }),
            ],
        )?;
        let length_n = boxes.shape()[0];
        scores.check(REALS, [Is(length_n)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Is(length_n)])?;
        }
        let job = ops::boxes::nms::nms(boxes, scores, groups, options)?;
        store(out_capacity, job.capacities()[0]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// `inb_nms` on each of B images, with every output beside the data, so that it never waits.
///
///   boxes    real [B, N, 4 or 5 or 7]; B * N is at most `INB_MAX_LENGTH`
///   scores   real [B, N]
///   groups   i32 or i64 [B, N], or null
///   lengths  i32 or i64 [B], or null; only this many boxes of each image are read
///   keep     i32 or i64 [B, N or min(N, limit)]; out: the kept boxes, then -1. Its rows may be
///              longer
///   counts   i32 or i64 [B]; out: how many were kept
///
/// A length outside 0 to N is out of range, and counts as the nearer of those.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms_batch(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_nms_options,
    keep: *const inb_tensor,
    counts: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, offset_of!(inb_nms_options, iou_threshold_f64))?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::NmsOptions {
            iou_threshold: given.iou_threshold.or_wider(given.iou_threshold_f64),
            format: read_nms_format("format", given.format)?,
            order: read_nms_order("order", given.order)?,
            limit: read_limit("limit", given.limit)?,
            score_threshold: read_flag("has_score_threshold", given.has_score_threshold)?
                .then_some(given.score_threshold),
            arithmetic: read_nms_arithmetic("arithmetic", given.arithmetic)?,
        };
        let boxes = CALL.required("boxes", boxes)?;
        let scores = CALL.required("scores", scores)?;
        let groups = CALL.optional("groups", groups)?;
        let lengths = CALL.optional("lengths", lengths)?;
        ops::boxes::nms::refuse_huge_batch(&boxes)?;
        boxes.check(
            REALS,
            [
                Any("B"),
                Any("N"),
                Is(if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } }),
            ],
        )?;
        let length_b = boxes.shape()[0];
        let length_n = boxes.shape()[1];
        scores.check(REALS, [Is(length_b), Is(length_n)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Is(length_b), Is(length_n)])?;
        }
        if let Some(lengths) = &lengths {
            lengths.check(INTEGERS, [Is(length_b)])?;
        }
        let keep = CALL.required("keep", keep)?;
        let counts = CALL.required("counts", counts)?;
        let call = read_call(call)?;
        let job = ops::boxes::nms::nms_batch(
            boxes.clone(),
            scores.clone(),
            groups.clone(),
            lengths.clone(),
            options,
        )?;
        keep.check(
            INTEGERS,
            [
                Is(length_b),
                Holds(if i64::from(given.limit) > 0 {
                    i64::min(length_n, i64::from(given.limit))
                } else {
                    length_n
                }),
            ],
        )?;
        counts.check(INTEGERS, [Is(length_b)])?;
        let path = call.path(Operands {
            inputs: &[Some(&boxes), Some(&scores), groups.as_ref(), lengths.as_ref()],
            outputs: &[Some(&keep), Some(&counts)],
            count: None,
        })?;
        job.run(keep, counts, &call, path)
    })
}

/// The workspace size for `inb_nms_batch`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms_batch_query(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_nms_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, offset_of!(inb_nms_options, iou_threshold_f64))?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::NmsOptions {
            iou_threshold: given.iou_threshold.or_wider(given.iou_threshold_f64),
            format: read_nms_format("format", given.format)?,
            order: read_nms_order("order", given.order)?,
            limit: read_limit("limit", given.limit)?,
            score_threshold: read_flag("has_score_threshold", given.has_score_threshold)?
                .then_some(given.score_threshold),
            arithmetic: read_nms_arithmetic("arithmetic", given.arithmetic)?,
        };
        let boxes = QUERY.required("boxes", boxes)?;
        let scores = QUERY.required("scores", scores)?;
        let groups = QUERY.optional("groups", groups)?;
        let lengths = QUERY.optional("lengths", lengths)?;
        ops::boxes::nms::refuse_huge_batch(&boxes)?;
        boxes.check(
            REALS,
            [
                Any("B"),
                Any("N"),
                Is(if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } }),
            ],
        )?;
        let length_b = boxes.shape()[0];
        let length_n = boxes.shape()[1];
        scores.check(REALS, [Is(length_b), Is(length_n)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Is(length_b), Is(length_n)])?;
        }
        if let Some(lengths) = &lengths {
            lengths.check(INTEGERS, [Is(length_b)])?;
        }
        let job = ops::boxes::nms::nms_batch(boxes, scores, groups, lengths, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Groups boxes as `nms` decides them. A kept box is its own leader, and that of any other is the
/// best kept box that suppresses it.
///
///   boxes    real [N, 4 or 5 or 7]; 5 fields if rotated, and 7 in a bird's-eye view
///   scores   real [N]
///   groups   i32 or i64 [N], or null; boxes of different groups never suppress each other
///   leaders  i32 or i64 [N]; out
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms_match(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_nms_match_options,
    leaders: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_nms_match_options>())?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::NmsMatchOptions {
            format: read_nms_format("format", given.format)?,
            iou_threshold: given.iou_threshold,
            arithmetic: read_nms_arithmetic("arithmetic", given.arithmetic)?,
        };
        let boxes = CALL.required("boxes", boxes)?;
        let scores = CALL.required("scores", scores)?;
        let groups = CALL.optional("groups", groups)?;
        boxes.check(
            REALS,
            [
                Any("N"),
                Is(if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } }),
            ],
        )?;
        let length_n = boxes.shape()[0];
        scores.check(REALS, [Is(length_n)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Is(length_n)])?;
        }
        let leaders = CALL.required("leaders", leaders)?;
        let call = read_call(call)?;
        let job =
            ops::boxes::nms::nms_match(boxes.clone(), scores.clone(), groups.clone(), options)?;
        leaders.check(INTEGERS, [Is(length_n)])?;
        let path = call.path(Operands {
            inputs: &[Some(&boxes), Some(&scores), groups.as_ref()],
            outputs: &[Some(&leaders)],
            count: None,
        })?;
        job.run(leaders, &call, path)
    })
}

/// The workspace size for `inb_nms_match`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_nms_match_query(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_nms_match_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_nms_match_options>())?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::NmsMatchOptions {
            format: read_nms_format("format", given.format)?,
            iou_threshold: given.iou_threshold,
            arithmetic: read_nms_arithmetic("arithmetic", given.arithmetic)?,
        };
        let boxes = QUERY.required("boxes", boxes)?;
        let scores = QUERY.required("scores", scores)?;
        let groups = QUERY.optional("groups", groups)?;
        boxes.check(
            REALS,
            [
                Any("N"),
                Is(if given.format >= 4 { 7 } else { if given.format >= 2 { 5 } else { 4 } }),
            ],
        )?;
        let length_n = boxes.shape()[0];
        scores.check(REALS, [Is(length_n)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Is(length_n)])?;
        }
        let job = ops::boxes::nms::nms_match(boxes, scores, groups, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_points_in_boxes`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_points_in_boxes_options {
    /// `sizeof(inb_points_in_boxes_options)`.
    pub size: u32,
    /// 1 or 0. Whether z is a box's bottom, as in mmcv, or its centre.
    pub stands_on_z: i32,
    /// Moves each of the four sides out by this much. Finite.
    pub margin: f32,
    /// 1 or 0. As upstream, a height of NaN is inside.
    pub quirks: i32,
}

/// Which boxes of its batch item hold each point. A box holds the points on its top and bottom, but
/// not those on its sides. A point or a box with a NaN has no part. Needs no workspace.
///
///   points  f32 [B, N, 3]
///   boxes   f32 [B, T, 7]; x, y, z, the three lengths, and radians from the x axis towards the y
///             axis
///   first   i32 or i64 [B, N], or null; out: the lowest such box, or -1
///   flags   i32 [B, N, T], or null; out: 1 for each, or 0
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_points_in_boxes(
    points: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_points_in_boxes_options,
    first: *const inb_tensor,
    flags: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_points_in_boxes_options>())?;
        let options = ops::boxes::PointsInBoxesOptions {
            stands_on_z: read_flag("stands_on_z", given.stands_on_z)?,
            margin: given.margin,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let points = CALL.required("points", points)?;
        let boxes = CALL.required("boxes", boxes)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        let length_b = points.shape()[0];
        let length_n = points.shape()[1];
        boxes.check(&[Dtype::F32], [Is(length_b), Any("T"), Is(7)])?;
        let length_t = boxes.shape()[1];
        let first = CALL.optional("first", first)?;
        let flags = CALL.optional("flags", flags)?;
        let call = read_call(call)?;
        if let Some(first) = &first {
            first.check(INTEGERS, [Is(length_b), Is(length_n)])?;
        }
        if let Some(flags) = &flags {
            flags.check(&[Dtype::I32], [Is(length_b), Is(length_n), Is(length_t)])?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&points), Some(&boxes)],
            outputs: &[first.as_ref(), flags.as_ref()],
            count: None,
        })?;
        ops::boxes::points_in_boxes::points_in_boxes(
            points, boxes, options, first, flags, &call, path,
        )
    })
}

/// How a box's x1 and x2 become a start and a length on the map, with s the scale. Likewise for y.
pub type inb_roi_variant = i32;
/// From x1 * s to x2 * s, and at least 1 long: torchvision's default, and maskrcnn-benchmark.
pub const INB_ROI_UNALIGNED: inb_roi_variant = 0;
/// From x1 * s - 0.5 to x2 * s - 0.5: `aligned=True` in torchvision, mmcv and Detectron2.
pub const INB_ROI_ALIGNED: inb_roi_variant = 1;
/// From x1 * s to (x2 + 1) * s, and at least 0 long: mmdetection 1.x.
pub const INB_ROI_MMDET1: inb_roi_variant = 2;

fn read_roi_variant(name: &str, value: i32) -> Result<ops::boxes::roi_align::Variant> {
    match value {
        INB_ROI_UNALIGNED => Ok(ops::boxes::roi_align::Variant::Unaligned),
        INB_ROI_ALIGNED => Ok(ops::boxes::roi_align::Variant::HalfPixel),
        INB_ROI_MMDET1 => Ok(ops::boxes::roi_align::Variant::Mmdet1),
        _ => Err(bad_option(name, value, "INB_ROI_UNALIGNED, INB_ROI_ALIGNED or INB_ROI_MMDET1")),
    }
}

/// Options of `inb_roi_align` or `inb_roi_align_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_roi_align_options {
    /// `sizeof(inb_roi_align_options)`.
    pub size: u32,
    /// Pixels of the map for each unit of the boxes. Positive and finite.
    pub spatial_scale: f32,
    /// Samples along each side of a bin. Zero or less means the side's length, rounded up.
    pub sampling_ratio: i32,
    /// How a box becomes a start and a length on the map.
    pub variant: inb_roi_variant,
    /// Unless zero, this replaces `spatial_scale`. It is rounded to f32 unless a tensor is f64.
    pub spatial_scale_f64: f64,
}

/// Options of `inb_roi_align_pyramid`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_roi_align_pyramid_options {
    /// `sizeof(inb_roi_align_pyramid_options)`.
    pub size: u32,
    /// How many `maps` there are: 1 to 8.
    pub descriptors: i32,
    /// Samples along each side of a bin. Zero or less means the side's length, rounded up.
    pub sampling_ratio: i32,
    /// How a box becomes a start and a length on the map.
    pub variant: inb_roi_variant,
    /// Each map's `spatial_scale`.
    pub scales: [f64; 8],
    /// Without `levels`, a box takes the last map whose entry its area reaches, or none. They must
    /// not fall. An area of NaN takes the first map if its entry is minus infinity.
    pub least_areas: [f64; 8],
    /// 1 or 0. For that area, a side is x2 - x1 + 1.
    pub counts_last_pixel: i32,
    /// Must be zero.
    pub reserved: u32,
}

/// Options of `inb_roi_align_level_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_roi_align_level_backward_options {
    /// `sizeof(inb_roi_align_level_backward_options)`.
    pub size: u32,
    /// The boxes of other levels add nothing.
    pub level: i32,
    /// Pixels of the map for each unit of the boxes. Positive and finite.
    pub spatial_scale: f64,
    /// Samples along each side of a bin. Zero or less means the side's length, rounded up.
    pub sampling_ratio: i32,
    /// How a box becomes a start and a length on the map.
    pub variant: inb_roi_variant,
}

/// Cuts each box into PH x PW bins, and takes the mean of bilinear samples of `input` in each.
/// Needs no workspace.
///
///   input  real [N, C, H, W]; strides give the layout, such as channels-last
///   boxes  real [K, 5]; image, x1, y1, x2, y2
///   out    as input [K, C, PH, PW]; out
///
/// The arithmetic is f64 if `input` or `boxes` is, and else f32. A box's image, truncated, is one
/// of the N, or -1 for padding, which gives zeros. Any other is out of range. A box that is not
/// finite once scaled gives NaN, and sets `INB_WARN_NOT_FINITE`. A bin has at most 2^23 samples a
/// side. A sampling ratio above that, or a box longer than that on the map, is still pooled, and
/// sets `INB_WARN_OUT_OF_RANGE` with no error. An empty `out` does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align(
    input: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_roi_align_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_roi_align_options, spatial_scale_f64))?;
        let options = ops::boxes::RoiAlignOptions {
            spatial_scale: given.spatial_scale.or_wider(given.spatial_scale_f64),
            sampling_ratio: given.sampling_ratio,
            variant: read_roi_variant("variant", given.variant)?,
        };
        let input = CALL.required("input", input)?;
        let boxes = CALL.required("boxes", boxes)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_c = input.shape()[1];
        boxes.check(REALS, [Any("K"), Is(5)])?;
        let length_k = boxes.shape()[0];
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        out.check(&[input.dtype()], [Is(length_k), Is(length_c), Any("PH"), Any("PW")])?;
        let path = call.path(Operands {
            inputs: &[Some(&input), Some(&boxes)],
            outputs: &[Some(&out)],
            count: None,
        })?;
        ops::boxes::roi_align::roi_align(input, boxes, options, out, &call, path)
    })
}

/// Options of `inb_roi_align_backward`.
pub type inb_roi_align_backward_options = inb_roi_align_options;

/// The gradient of `inb_roi_align` with respect to its input, with the same bits on every run.
///
///   grad_out    real [K, C, PH, PW]
///   boxes       real [K, 5]; image, x1, y1, x2, y2
///   grad_input  as grad_out [N, C, H, W]; out: every element is written, not added to
///
/// Padding adds nothing. A box that gives NaN in `inb_roi_align` makes its image's gradient NaN, or
/// every image's if it names none. Errors and warnings are as there, unless a tensor is empty. K *
/// ceil(PH / 8) * ceil(PW / 8) is at most `INB_MAX_LENGTH`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align_backward(
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_roi_align_backward_options,
    grad_input: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_roi_align_options, spatial_scale_f64))?;
        let options = ops::boxes::RoiAlignOptions {
            spatial_scale: given.spatial_scale.or_wider(given.spatial_scale_f64),
            sampling_ratio: given.sampling_ratio,
            variant: read_roi_variant("variant", given.variant)?,
        };
        let grad_out = CALL.required("grad_out", grad_out)?;
        let boxes = CALL.required("boxes", boxes)?;
        grad_out.check(REALS, [Any("K"), Any("C"), Any("PH"), Any("PW")])?;
        let length_k = grad_out.shape()[0];
        let length_c = grad_out.shape()[1];
        boxes.check(REALS, [Is(length_k), Is(5)])?;
        let grad_input = CALL.required("grad_input", grad_input)?;
        let call = read_call(call)?;
        let job =
            ops::boxes::roi_align::roi_align_backward(grad_out.clone(), boxes.clone(), options)?;
        grad_input.check(&[grad_out.dtype()], [Any("N"), Is(length_c), Any("H"), Any("W")])?;
        let path = call.path(Operands {
            inputs: &[Some(&grad_out), Some(&boxes)],
            outputs: &[Some(&grad_input)],
            count: None,
        })?;
        job.run(grad_input, &call, path)
    })
}

/// The workspace size for `inb_roi_align_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align_backward_query(
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    options: *const inb_roi_align_backward_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_roi_align_options, spatial_scale_f64))?;
        let options = ops::boxes::RoiAlignOptions {
            spatial_scale: given.spatial_scale.or_wider(given.spatial_scale_f64),
            sampling_ratio: given.sampling_ratio,
            variant: read_roi_variant("variant", given.variant)?,
        };
        let grad_out = QUERY.required("grad_out", grad_out)?;
        let boxes = QUERY.required("boxes", boxes)?;
        grad_out.check(REALS, [Any("K"), Any("C"), Any("PH"), Any("PW")])?;
        let length_k = grad_out.shape()[0];
        boxes.check(REALS, [Is(length_k), Is(5)])?;
        let job = ops::boxes::roi_align::roi_align_backward(grad_out, boxes, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// `inb_roi_align` over a feature pyramid: each box is pooled from the map of its level. Needs no
/// workspace.
///
///   maps    an array of `options.descriptors` real tensors [N, C, H, W]; they have one dtype, N
///             and C
///   boxes   real [K, 5]; image, x1, y1, x2, y2
///   levels  i32 or i64 [K], or null; each box's map
///   out     as maps [K, C, PH, PW]; out
///   chosen  i32 [K]; out: each box's level, or -1, for `inb_roi_align_level_backward`
///
/// The level -1 gives zeros. Any other that has no map is out of range, and gives NaN. Areas are in
/// f32 unless the boxes are f64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align_pyramid(
    maps: *const inb_tensor,
    boxes: *const inb_tensor,
    levels: *const inb_tensor,
    options: *const inb_roi_align_pyramid_options,
    out: *const inb_tensor,
    chosen: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_roi_align_pyramid_options>())?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::RoiAlignPyramidOptions {
            descriptors: given.descriptors,
            sampling_ratio: given.sampling_ratio,
            variant: read_roi_variant("variant", given.variant)?,
            scales: given.scales,
            least_areas: given.least_areas,
            counts_last_pixel: read_flag("counts_last_pixel", given.counts_last_pixel)?,
        };
        let maps = CALL.list("maps", maps, "descriptors", options.descriptors)?;
        let boxes = CALL.required("boxes", boxes)?;
        let levels = CALL.optional("levels", levels)?;
        let out = CALL.required("out", out)?;
        let chosen = CALL.required("chosen", chosen)?;
        let call = read_call(call)?;
        ops::boxes::roi_align::roi_align_pyramid(maps, boxes, levels, options, out, chosen, &call)
    })
}

/// The gradient of one map of `roi_align_pyramid`: `roi_align_backward` for the boxes of one level.
///
///   grad_out    real [K, C, PH, PW]
///   boxes       real [K, 5]; image, x1, y1, x2, y2
///   chosen      i32 [K]; each box's level
///   grad_input  as grad_out [N, C, H, W]; out: every element is written, not added to
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align_level_backward(
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    chosen: *const inb_tensor,
    options: *const inb_roi_align_level_backward_options,
    grad_input: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_roi_align_level_backward_options>())?;
        let options = ops::boxes::RoiAlignLevelBackwardOptions {
            level: given.level,
            spatial_scale: given.spatial_scale,
            sampling_ratio: given.sampling_ratio,
            variant: read_roi_variant("variant", given.variant)?,
        };
        let grad_out = CALL.required("grad_out", grad_out)?;
        let boxes = CALL.required("boxes", boxes)?;
        let chosen = CALL.required("chosen", chosen)?;
        grad_out.check(REALS, [Any("K"), Any("C"), Any("PH"), Any("PW")])?;
        let length_k = grad_out.shape()[0];
        let length_c = grad_out.shape()[1];
        boxes.check(REALS, [Is(length_k), Is(5)])?;
        chosen.check(&[Dtype::I32], [Is(length_k)])?;
        let grad_input = CALL.required("grad_input", grad_input)?;
        let call = read_call(call)?;
        let job = ops::boxes::roi_align::roi_align_level_backward(
            grad_out.clone(),
            boxes.clone(),
            chosen.clone(),
            options,
        )?;
        grad_input.check(&[grad_out.dtype()], [Any("N"), Is(length_c), Any("H"), Any("W")])?;
        let path = call.path(Operands {
            inputs: &[Some(&grad_out), Some(&boxes), Some(&chosen)],
            outputs: &[Some(&grad_input)],
            count: None,
        })?;
        job.run(grad_input, &call, path)
    })
}

/// The workspace size for `inb_roi_align_level_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_align_level_backward_query(
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    chosen: *const inb_tensor,
    options: *const inb_roi_align_level_backward_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_roi_align_level_backward_options>())?;
        let options = ops::boxes::RoiAlignLevelBackwardOptions {
            level: given.level,
            spatial_scale: given.spatial_scale,
            sampling_ratio: given.sampling_ratio,
            variant: read_roi_variant("variant", given.variant)?,
        };
        let grad_out = QUERY.required("grad_out", grad_out)?;
        let boxes = QUERY.required("boxes", boxes)?;
        let chosen = QUERY.required("chosen", chosen)?;
        grad_out.check(REALS, [Any("K"), Any("C"), Any("PH"), Any("PW")])?;
        let length_k = grad_out.shape()[0];
        boxes.check(REALS, [Is(length_k), Is(5)])?;
        chosen.check(&[Dtype::I32], [Is(length_k)])?;
        let job =
            ops::boxes::roi_align::roi_align_level_backward(grad_out, boxes, chosen, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The weight by which a picked box multiplies the score of a box that it overlaps.
pub type inb_decay = i32;
/// 1 - IoU, if the IoU reaches the threshold.
pub const INB_DECAY_LINEAR: inb_decay = 0;
/// exp(-IoU * IoU / sigma), whatever the threshold.
pub const INB_DECAY_GAUSSIAN: inb_decay = 1;
/// 0, if the IoU reaches the threshold.
pub const INB_DECAY_NAIVE: inb_decay = 2;

fn read_decay(name: &str, value: i32) -> Result<ops::boxes::soft_nms::Method> {
    match value {
        INB_DECAY_LINEAR => Ok(ops::boxes::soft_nms::Method::Linear),
        INB_DECAY_GAUSSIAN => Ok(ops::boxes::soft_nms::Method::Gaussian),
        INB_DECAY_NAIVE => Ok(ops::boxes::soft_nms::Method::Naive),
        _ => {
            Err(bad_option(name, value, "INB_DECAY_LINEAR, INB_DECAY_GAUSSIAN or INB_DECAY_NAIVE"))
        }
    }
}

/// Options of `inb_soft_nms`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_soft_nms_options {
    /// `sizeof(inb_soft_nms_options)`.
    pub size: u32,
    /// The weight by which a picked box multiplies the score of a box that it overlaps.
    pub method: inb_decay,
    /// Anything but NaN.
    pub iou_threshold: f32,
    /// Above 0 for `INB_DECAY_GAUSSIAN`. The other methods ignore it.
    pub sigma: f32,
    /// A box whose score is or falls below this is dropped. At least 0.
    pub min_score: f32,
    /// 0 or 1, added to every width and height. mmdetection 1.x adds 1.
    pub offset: i32,
    /// 1 or 0. An IoU equal to the threshold does not decay, as in mmdetection 1.x.
    pub strict: i32,
    /// Must be zero.
    pub reserved: u32,
    /// The most boxes to return, over all groups, or 0 for no limit.
    pub limit: i64,
    /// Unless zero, this replaces `iou_threshold`. It is rounded to f32 unless an input is f64.
    pub iou_threshold_f64: f64,
    /// Unless zero, this replaces `sigma`. It is rounded to f32 unless an input is f64.
    pub sigma_f64: f64,
    /// Unless zero, this replaces `min_score`. It is rounded to f32 unless an input is f64.
    pub min_score_f64: f64,
}

/// Exact Soft-NMS: picks the best box, lowers the scores of those that it overlaps, and repeats.
///
///   boxes    real [N, 4]; x1, y1, x2, y2
///   scores   real [N]
///   groups   i32 or i64 [N], or null; boxes of different groups never lower each other
///   keep     i32 or i64 [K]; out, with room for N or min(N, limit) rows: the picks by falling
///              decayed score, ties by index
///   decayed  real [K]; out, with room for N or min(N, limit) rows: their decayed scores
///   count    i64 [1]; out: K
///
/// The arithmetic is f64 if `boxes` or `scores` is, and else f32. Scores of NaN and then +infinity
/// come first and never decay. A box with a non-finite coordinate has an IoU of 0 with every box. A
/// non-finite score or coordinate sets `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_soft_nms(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_soft_nms_options,
    keep: *const inb_tensor,
    decayed: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_soft_nms_options, iou_threshold_f64))?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::SoftNmsOptions {
            method: read_decay("method", given.method)?,
            iou_threshold: given.iou_threshold.or_wider(given.iou_threshold_f64),
            sigma: given.sigma.or_wider(given.sigma_f64),
            min_score: given.min_score.or_wider(given.min_score_f64),
            offset: read_flag("offset", given.offset)?,
            strict: read_flag("strict", given.strict)?,
            limit: read_limit("limit", given.limit)?,
        };
        let boxes = CALL.required("boxes", boxes)?;
        let scores = CALL.required("scores", scores)?;
        let groups = CALL.optional("groups", groups)?;
        boxes.check(REALS, [Any("N"), Is(4)])?;
        let length_n = boxes.shape()[0];
        scores.check(REALS, [Is(length_n)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Is(length_n)])?;
        }
        let keep = CALL.required("keep", keep)?;
        let decayed = CALL.required("decayed", decayed)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job =
            ops::boxes::soft_nms::soft_nms(boxes.clone(), scores.clone(), groups.clone(), options)?;
        let [capacity] = job.capacities();
        keep.check(INTEGERS, [call.room(capacity)])?;
        decayed.check(REALS, [call.room(capacity)])?;
        check_count(&count, 1)?;
        let path = call.path(Operands {
            inputs: &[Some(&boxes), Some(&scores), groups.as_ref()],
            outputs: &[Some(&keep), Some(&decayed)],
            count: Some(&count),
        })?;
        job.run(keep, decayed, count, &call, path)
    })
}

/// The workspace size for `inb_soft_nms`. `out_capacity` is the number of rows that `keep` or
/// `decayed` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_soft_nms_query(
    boxes: *const inb_tensor,
    scores: *const inb_tensor,
    groups: *const inb_tensor,
    options: *const inb_soft_nms_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_soft_nms_options, iou_threshold_f64))?;
        check_reserved(given.reserved)?;
        let options = ops::boxes::SoftNmsOptions {
            method: read_decay("method", given.method)?,
            iou_threshold: given.iou_threshold.or_wider(given.iou_threshold_f64),
            sigma: given.sigma.or_wider(given.sigma_f64),
            min_score: given.min_score.or_wider(given.min_score_f64),
            offset: read_flag("offset", given.offset)?,
            strict: read_flag("strict", given.strict)?,
            limit: read_limit("limit", given.limit)?,
        };
        let boxes = QUERY.required("boxes", boxes)?;
        let scores = QUERY.required("scores", scores)?;
        let groups = QUERY.optional("groups", groups)?;
        boxes.check(REALS, [Any("N"), Is(4)])?;
        let length_n = boxes.shape()[0];
        scores.check(REALS, [Is(length_n)])?;
        if let Some(groups) = &groups {
            groups.check(INTEGERS, [Is(length_n)])?;
        }
        let job = ops::boxes::soft_nms::soft_nms(boxes, scores, groups, options)?;
        store(out_capacity, job.capacities()[0]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_convert`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_convert_options {
    /// `sizeof(inb_convert_options)`.
    pub size: u32,
    /// 1 or 0. Applies `scale` and `shift`.
    pub is_scaled: i32,
    /// Each element is multiplied by this.
    pub scale: f64,
    /// And then this is added.
    pub shift: f64,
}

/// Copies `source` into `out`, whatever their strides and dtypes. Needs no workspace.
///
///   source  any dtype, with any shape; with strides of zero, it fills `out`
///   mask    u8 or bool, with that shape, or null; where it is 0, `out` is left as it was
///   out     any dtype, with that shape; out
///
/// Between equal dtypes, without scaling, it copies the bits. Otherwise it computes in f64.
/// Integers round half to even and saturate, and NaN becomes 0. f16 and bf16 are rounded through
/// f32. bool, u32 and u64 can only be copied.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_convert(
    source: *const inb_tensor,
    mask: *const inb_tensor,
    options: *const inb_convert_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_convert_options>())?;
        let options = ops::image::ConvertOptions {
            is_scaled: read_flag("is_scaled", given.is_scaled)?,
            scale: given.scale,
            shift: given.shift,
        };
        let source = CALL.required("source", source)?;
        let mask = CALL.optional("mask", mask)?;
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        ops::image::convert::convert(source, mask, options, out, &call)
    })
}

/// How an image is fitted into the output.
pub type inb_fit = i32;
/// As large as its aspect allows, in the middle. An odd margin is wider below and on the right.
pub const INB_FIT_CENTRE: inb_fit = 0;
/// As large as its aspect allows, at the top left.
pub const INB_FIT_CORNER: inb_fit = 1;
/// Over the whole output, whatever its aspect.
pub const INB_FIT_STRETCH: inb_fit = 2;

fn read_fit(name: &str, value: i32) -> Result<ops::image::Fit> {
    match value {
        INB_FIT_CENTRE => Ok(ops::image::Fit::Centre),
        INB_FIT_CORNER => Ok(ops::image::Fit::Corner),
        INB_FIT_STRETCH => Ok(ops::image::Fit::Stretch),
        _ => Err(bad_option(name, value, "INB_FIT_CENTRE, INB_FIT_CORNER or INB_FIT_STRETCH")),
    }
}

/// Options of `inb_letterbox`. The fill, `mean` and `std` are in the order of the output's
/// channels.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_letterbox_options {
    /// `sizeof(inb_letterbox_options)`.
    pub size: u32,
    /// How many descriptors `images` points to: at least 1.
    pub descriptors: i32,
    /// How samples between pixels are formed.
    pub interpolation: inb_interpolation,
    /// Whose pixels to reproduce.
    pub convention: inb_convention,
    /// 1 or 0. Widens a linear, cubic or Lanczos filter by the ratio, as PyTorch and Pillow do.
    pub antialias: i32,
    /// How an image is fitted into the output.
    pub fit: inb_fit,
    /// 1 or 0. Leaves an image that is smaller than the output at its size.
    pub shrink_only: i32,
    /// 1 or 0. Exchanges the first and third channels.
    pub swap_red_blue: i32,
    /// The padding, in the images' units. It is normalised like a pixel. One outside the range of
    /// the images' dtype is refused if `out`'s would saturate it.
    pub fill: [f32; 4],
    /// In the images' units.
    pub mean: [f32; 4],
    /// In the images' units, and not zero. 255 maps u8 to 0..1.
    pub std: [f32; 4],
    /// Null, or in place of `fill`, as in `inb_warp_options`.
    pub exact_fill: *const inb_tensor,
}

/// Resizes each image as `inb_resize` does, pads it, and stores (pixel - mean) / std, in one pass.
/// Needs no workspace.
///
///   images      an array of `options.descriptors` tensors as for `inb_resize`; they have one dtype
///                 and 1 to 4 channels, and hold N images between them
///   out         u8, u16, i16, f16, bf16 or f32 [N, H, W, C]; out: strides make it planar
///   placements  f32 [N, 4], or null; out: each image's scale in x and y, and its left and top
///                 margin
///
/// Label images are copied: `out` has their dtype, `mean` is 0, `std` is 1, and the fill is exact.
///
/// A point (x, y) of an image lands at (x * scale_x + left, y * scale_y + top).
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_letterbox(
    images: *const inb_tensor,
    options: *const inb_letterbox_options,
    out: *const inb_tensor,
    placements: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, offset_of!(inb_letterbox_options, exact_fill))?;
        let options = ops::image::LetterboxOptions {
            descriptors: given.descriptors,
            interpolation: read_interpolation("interpolation", given.interpolation)?,
            convention: read_convention("convention", given.convention)?,
            antialias: read_flag("antialias", given.antialias)?,
            fit: read_fit("fit", given.fit)?,
            shrink_only: read_flag("shrink_only", given.shrink_only)?,
            swap_red_blue: read_flag("swap_red_blue", given.swap_red_blue)?,
            fill: given.fill,
            mean: given.mean,
            std: given.std,
            exact_fill: CALL.optional("exact_fill", given.exact_fill)?,
        };
        let images = CALL.list("images", images, "descriptors", options.descriptors)?;
        let out = CALL.required("out", out)?;
        let placements = CALL.optional("placements", placements)?;
        let call = read_call(call)?;
        ops::image::letterbox::letterbox(images, options, out, placements, &call)
    })
}

/// How samples between pixels are formed. The values are OpenCV's.
pub type inb_interpolation = i32;
/// One pixel, by the convention's own rule.
pub const INB_NEAREST: inb_interpolation = 0;
/// Bilinear.
pub const INB_LINEAR: inb_interpolation = 1;
/// Bicubic.
pub const INB_CUBIC: inb_interpolation = 2;
/// The mean over an output pixel. Not for warps.
pub const INB_AREA: inb_interpolation = 3;
/// Four lobes, or three with antialiasing. Not for warps.
pub const INB_LANCZOS: inb_interpolation = 4;
/// The pixel under the output pixel's centre. Not for warps.
pub const INB_NEAREST_EXACT: inb_interpolation = 6;

fn read_interpolation(name: &str, value: i32) -> Result<ops::image::Interpolation> {
    match value {
        INB_NEAREST => Ok(ops::image::Interpolation::Nearest),
        INB_LINEAR => Ok(ops::image::Interpolation::Linear),
        INB_CUBIC => Ok(ops::image::Interpolation::Cubic),
        INB_AREA => Ok(ops::image::Interpolation::Area),
        INB_LANCZOS => Ok(ops::image::Interpolation::Lanczos),
        INB_NEAREST_EXACT => Ok(ops::image::Interpolation::NearestExact),
        _ => Err(bad_option(
            name,
            value,
            "INB_NEAREST, INB_LINEAR, INB_CUBIC, INB_AREA, INB_LANCZOS or INB_NEAREST_EXACT",
        )),
    }
}

/// Whose pixels to reproduce. Warps take only the first two.
pub type inb_convention = i32;
/// Those of the functions in `cv`.
pub const INB_OPENCV: inb_convention = 0;
/// Those of the functions in `cv::cuda`.
pub const INB_OPENCV_CUDA: inb_convention = 1;
/// Those of `torch.nn.functional.interpolate`.
pub const INB_PYTORCH: inb_convention = 2;
/// The same with `align_corners=True`, for `INB_LINEAR` and `INB_CUBIC`.
pub const INB_PYTORCH_ALIGN_CORNERS: inb_convention = 3;
/// Those of Pillow's `Image.resize`, which always antialiases.
pub const INB_PILLOW: inb_convention = 4;

fn read_convention(name: &str, value: i32) -> Result<ops::image::Convention> {
    match value {
        INB_OPENCV => Ok(ops::image::Convention::Opencv),
        INB_OPENCV_CUDA => Ok(ops::image::Convention::OpencvCuda),
        INB_PYTORCH => Ok(ops::image::Convention::Pytorch),
        INB_PYTORCH_ALIGN_CORNERS => Ok(ops::image::Convention::PytorchAlignCorners),
        INB_PILLOW => Ok(ops::image::Convention::Pillow),
        _ => Err(bad_option(
            name,
            value,
            "INB_OPENCV, INB_OPENCV_CUDA, INB_PYTORCH, INB_PYTORCH_ALIGN_CORNERS or INB_PILLOW",
        )),
    }
}

/// A step in a Gaussian pyramid.
pub type inb_pyramid_direction = i32;
/// `cv::pyrDown`: to half the height and width, rounded up.
pub const INB_PYRAMID_DOWN: inb_pyramid_direction = 0;
/// `cv::pyrUp`: to twice the height and width.
pub const INB_PYRAMID_UP: inb_pyramid_direction = 1;

fn read_pyramid_direction(name: &str, value: i32) -> Result<ops::image::Direction> {
    match value {
        INB_PYRAMID_DOWN => Ok(ops::image::Direction::Down),
        INB_PYRAMID_UP => Ok(ops::image::Direction::Up),
        _ => Err(bad_option(name, value, "INB_PYRAMID_DOWN or INB_PYRAMID_UP")),
    }
}

/// Options of `inb_resize`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_resize_options {
    /// `sizeof(inb_resize_options)`.
    pub size: u32,
    /// How samples between pixels are formed.
    pub interpolation: inb_interpolation,
    /// Whose pixels to reproduce.
    pub convention: inb_convention,
    /// 1 or 0. Widens a linear, cubic or Lanczos filter by the ratio, as PyTorch and Pillow do.
    pub antialias: i32,
    /// Zero, or the factor that the height was computed from, by rounding or flooring. Rows are
    /// then sampled by it, as with OpenCV's `fy` and PyTorch's `scale_factor`.
    pub scale_y: f64,
    /// Likewise for the width.
    pub scale_x: f64,
}

/// Options of `inb_pyramid`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_pyramid_options {
    /// `sizeof(inb_pyramid_options)`.
    pub size: u32,
    /// Down or up.
    pub direction: inb_pyramid_direction,
}

/// Resizes `image` to the height and width of `out`. Needs no workspace.
///
///   image  u8, u16, i16, f16, bf16 or f32 [H, W], [H, W, C] or [N, H, W, C]; with nearest it may
///            be a label image, of any other dtype, whose bits are copied
///   out    as `image`, with its own height and width; out
///
/// Strides give the layout: a planar image is [H, W, C] with strides W, 1, H * W. An empty `out`
/// does nothing; otherwise `image` needs at least one pixel. A NaN or an infinity reaches only the
/// pixels in which it has some weight, and sets no warning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_resize(
    image: *const inb_tensor,
    options: *const inb_resize_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_resize_options>())?;
        let options = ops::image::ResizeOptions {
            interpolation: read_interpolation("interpolation", given.interpolation)?,
            convention: read_convention("convention", given.convention)?,
            antialias: read_flag("antialias", given.antialias)?,
            scale_y: given.scale_y,
            scale_x: given.scale_x,
        };
        let image = CALL.required("image", image)?;
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        ops::image::resize::resize(image, options, out, &call)
    })
}

/// Blurs and halves an image, or doubles and blurs it. Needs no workspace.
///
///   image  u8, u16, i16, f16, bf16 or f32 [H, W], [H, W, C] or [N, H, W, C]
///   out    as `image`, with its own height and width; out
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_pyramid(
    image: *const inb_tensor,
    options: *const inb_pyramid_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_pyramid_options>())?;
        let options = ops::image::PyramidOptions {
            direction: read_pyramid_direction("direction", given.direction)?,
        };
        let image = CALL.required("image", image)?;
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        ops::image::resize::pyramid(image, options, out, &call)
    })
}

/// What lies outside an image whose row is abc. The values are OpenCV's.
pub type inb_border = i32;
/// The fill.
pub const INB_BORDER_CONSTANT: inb_border = 0;
/// aaa|abc|ccc
pub const INB_BORDER_REPLICATE: inb_border = 1;
/// cba|abc|cba
pub const INB_BORDER_REFLECT: inb_border = 2;
/// abc|abc|abc
pub const INB_BORDER_WRAP: inb_border = 3;
/// bcb|abc|bab
pub const INB_BORDER_REFLECT_101: inb_border = 4;

fn read_border(name: &str, value: i32) -> Result<ops::image::warp::Border> {
    match value {
        INB_BORDER_CONSTANT => Ok(ops::image::warp::Border::Constant),
        INB_BORDER_REPLICATE => Ok(ops::image::warp::Border::Replicate),
        INB_BORDER_REFLECT => Ok(ops::image::warp::Border::Reflect),
        INB_BORDER_WRAP => Ok(ops::image::warp::Border::Wrap),
        INB_BORDER_REFLECT_101 => Ok(ops::image::warp::Border::Reflect101),
        _ => Err(bad_option(
            name,
            value,
            "INB_BORDER_CONSTANT, INB_BORDER_REPLICATE, INB_BORDER_REFLECT, INB_BORDER_WRAP or INB_BORDER_REFLECT_101",
        )),
    }
}

/// The kind of a warp's matrix.
pub type inb_transform = i32;
/// 2 x 3.
pub const INB_AFFINE: inb_transform = 0;
/// 3 x 3.
pub const INB_PERSPECTIVE: inb_transform = 1;

fn read_transform(name: &str, value: i32) -> Result<ops::image::MatrixKind> {
    match value {
        INB_AFFINE => Ok(ops::image::MatrixKind::Affine),
        INB_PERSPECTIVE => Ok(ops::image::MatrixKind::Perspective),
        _ => Err(bad_option(name, value, "INB_AFFINE or INB_PERSPECTIVE")),
    }
}

/// Options of `inb_warp` or `inb_warp_maps`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_warp_options {
    /// `sizeof(inb_warp_options)`.
    pub size: u32,
    /// The kind of a warp's matrix.
    pub transform: inb_transform,
    /// 1 or 0. The matrix takes the output to the source, not the reverse.
    pub inverse: i32,
    /// `INB_NEAREST`, `INB_LINEAR` or `INB_CUBIC`.
    pub interpolation: inb_interpolation,
    /// Applied to each tap.
    pub border: inb_border,
    /// With `INB_OPENCV`, nearest rounds half to even and cubic has a = -0.75. With
    /// `INB_OPENCV_CUDA`, nearest truncates toward zero and cubic has a = -0.5.
    pub convention: inb_convention,
    /// Channel c of a constant border is `fill[c % 4]`. It is rounded to a pixel type, and must be
    /// within its range. The dtype of a label image must hold it exactly.
    pub fill: [f32; 4],
    /// By rows. An affine matrix is the first six.
    pub matrix: [f64; 9],
    /// Null, or in place of `fill`, and needed for a label from 2^24 on: i64, u64 or f64, of rank 0
    /// or [C]. It is on the host wherever the image is, and is read before the call returns.
    pub exact_fill: *const inb_tensor,
}

/// Options of `inb_remap`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_remap_options {
    /// `sizeof(inb_remap_options)`.
    pub size: u32,
    /// 1 or 0. The maps hold offsets from each output pixel's own position.
    pub relative: i32,
    /// `INB_NEAREST`, `INB_LINEAR` or `INB_CUBIC`.
    pub interpolation: inb_interpolation,
    /// Applied to each tap.
    pub border: inb_border,
    /// With `INB_OPENCV`, nearest rounds half to even and cubic has a = -0.75. With
    /// `INB_OPENCV_CUDA`, nearest truncates toward zero and cubic has a = -0.5.
    pub convention: inb_convention,
    /// Channel c of a constant border is `fill[c % 4]`. It is rounded to a pixel type, and must be
    /// within its range. The dtype of a label image must hold it exactly.
    pub fill: [f32; 4],
    /// Must be zero.
    pub reserved: u32,
    /// Null, or in place of `fill`, and needed for a label from 2^24 on: i64, u64 or f64, of rank 0
    /// or [C]. It is on the host wherever the image is, and is read before the call returns.
    pub exact_fill: *const inb_tensor,
}

/// Warps `image` into `out`, as `cv::warpAffine` or `cv::warpPerspective` does. Integers are pixel
/// centres. Needs no workspace.
///
///   image     u8, u16, i16, f16, bf16 or f32 [H, W], [H, W, C] or [N, H, W, C]; with nearest it
///               may be a label image, of any other dtype, whose bits are copied
///   matrices  f32 or f64 [R, 3], or [N, R, 3] for a batch, or null; in place of `options.matrix`.
///               R is 2 for an affine warp and 3 for a perspective one
///   fills     f32 [C], or null; in place of `options.fill` for a pixel type. Only the kernel reads
///               it, so a value outside the type's range is saturated
///   out       as `image`, with its own height and width; out
///
/// An empty `out` does nothing; otherwise `image` needs at least one pixel. A source coordinate is
/// clamped to +-2^30, and NaN counts as -2^30, so the border decides such a pixel. One that is not
/// finite, as from a singular matrix or a zero divisor, sets `INB_WARN_NOT_FINITE`. Without a word
/// for warnings, a matrix on the host that is not finite or cannot be inverted is refused. No side
/// of `image` or `out` is over 2^24.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_warp(
    image: *const inb_tensor,
    matrices: *const inb_tensor,
    fills: *const inb_tensor,
    options: *const inb_warp_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, offset_of!(inb_warp_options, exact_fill))?;
        let options = ops::image::WarpOptions {
            transform: read_transform("transform", given.transform)?,
            inverse: read_flag("inverse", given.inverse)?,
            interpolation: read_interpolation("interpolation", given.interpolation)?,
            border: read_border("border", given.border)?,
            convention: read_convention("convention", given.convention)?,
            fill: given.fill,
            matrix: given.matrix,
            exact_fill: CALL.optional("exact_fill", given.exact_fill)?,
        };
        let image = CALL.required("image", image)?;
        let matrices = CALL.optional("matrices", matrices)?;
        let fills = CALL.optional("fills", fills)?;
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        ops::image::warp::warp(image, matrices, fills, options, out, &call)
    })
}

/// Samples `image` at the points of two maps, as `cv::remap` does. The rest is as for `inb_warp`.
/// Needs no workspace.
///
///   image  u8, u16, i16, f16, bf16 or f32 [H, W], [H, W, C] or [N, H, W, C]; with nearest it may
///            be a label image, of any other dtype, whose bits are copied
///   map_x  f32 [H, W], or [N, H, W] for a batch; with the height and width of `out`
///   map_y  f32 [H, W], or [N, H, W] for a batch
///   fills  f32 [C], or null; in place of `options.fill` for a pixel type. Only the kernel reads
///            it, so a value outside the type's range is saturated
///   out    as `image`, with its own height and width; out
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_remap(
    image: *const inb_tensor,
    map_x: *const inb_tensor,
    map_y: *const inb_tensor,
    fills: *const inb_tensor,
    options: *const inb_remap_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, offset_of!(inb_remap_options, reserved))?;
        check_reserved(given.reserved)?;
        let options = ops::image::RemapOptions {
            relative: read_flag("relative", given.relative)?,
            interpolation: read_interpolation("interpolation", given.interpolation)?,
            border: read_border("border", given.border)?,
            convention: read_convention("convention", given.convention)?,
            fill: given.fill,
            exact_fill: CALL.optional("exact_fill", given.exact_fill)?,
        };
        let image = CALL.required("image", image)?;
        let map_x = CALL.required("map_x", map_x)?;
        let map_y = CALL.required("map_y", map_y)?;
        let fills = CALL.optional("fills", fills)?;
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        ops::image::warp::remap(image, map_x, map_y, fills, options, out, &call)
    })
}

/// Writes the points that `inb_warp` samples, so that `inb_remap` of them gives the same bits.
/// Needs no workspace.
///
///   matrices  f32 or f64 [R, 3], or [N, R, 3] for a batch, or null; in place of `options.matrix`.
///               R is 2 for an affine warp and 3 for a perspective one
///   map_x     f32 [H, W], or [N, H, W] for a batch; out
///   map_y     f32 [H, W], or [N, H, W] for a batch; out: with the same shape
///
/// It does not read `interpolation`, `border`, `convention`, `fill` or `exact_fill`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_warp_maps(
    matrices: *const inb_tensor,
    options: *const inb_warp_options,
    map_x: *const inb_tensor,
    map_y: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, offset_of!(inb_warp_options, exact_fill))?;
        let given = inb_warp_options {
            interpolation: zeroed(),
            border: zeroed(),
            convention: zeroed(),
            fill: zeroed(),
            exact_fill: zeroed(),
            ..given
        };
        let options = ops::image::WarpOptions {
            transform: read_transform("transform", given.transform)?,
            inverse: read_flag("inverse", given.inverse)?,
            interpolation: read_interpolation("interpolation", given.interpolation)?,
            border: read_border("border", given.border)?,
            convention: read_convention("convention", given.convention)?,
            fill: given.fill,
            matrix: given.matrix,
            exact_fill: CALL.optional("exact_fill", given.exact_fill)?,
        };
        let matrices = CALL.optional("matrices", matrices)?;
        let map_x = CALL.required("map_x", map_x)?;
        let map_y = CALL.required("map_y", map_y)?;
        let call = read_call(call)?;
        ops::image::warp::warp_maps(matrices, options, map_x, map_y, &call)
    })
}

/// What becomes of a fragment that is within reach of a primary.
pub type inb_joining = i32;
/// It joins, and is also listed on its own if it is large enough, as in HAIS.
pub const INB_JOIN_AND_LIST: inb_joining = 0;
/// It joins and is not listed on its own, so no point is in two clusters.
pub const INB_JOIN_ONLY: inb_joining = 1;
/// No fragment joins, as in HAIS without set aggregation.
pub const INB_NO_JOINING: inb_joining = 2;

fn read_joining(name: &str, value: i32) -> Result<ops::points::aggregate::Joining> {
    match value {
        INB_JOIN_AND_LIST => Ok(ops::points::aggregate::Joining::JoinAndList),
        INB_JOIN_ONLY => Ok(ops::points::aggregate::Joining::JoinOnly),
        INB_NO_JOINING => Ok(ops::points::aggregate::Joining::Never),
        _ => Err(bad_option(name, value, "INB_JOIN_AND_LIST, INB_JOIN_ONLY or INB_NO_JOINING")),
    }
}

/// Options of `inb_aggregate` or `inb_aggregate_lists`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_aggregate_options {
    /// `sizeof(inb_aggregate_options)`.
    pub size: u32,
    /// Points closer than this are neighbours. From 1e-15 to 1e15.
    pub radius: f32,
    /// Each point lists only its lowest this many neighbours, if there is a limit. HAIS has 1000.
    pub max_neighbors: i32,
    /// What becomes of a fragment that is within reach of a primary.
    pub joining: inb_joining,
    /// Points with this label are in no cluster.
    pub ignore_index: i64,
    /// 1 or 0. 1 to apply `ignore_index`, or 0.
    pub has_ignore_index: i32,
    /// Must be zero.
    pub reserved: u32,
}

/// HAIS's hierarchical aggregation of the clusters that `inb_cluster` finds.
///
///   xyz          f32 [N, 3]
///   labels       i32 or i64 [N]; classes, 0 to K - 1
///   scenes       i32 or i64 [N], or null; in any order
///   class_sizes  f32 [K]; the mean number of points in an instance
///   class_radii  f32 [K]; the mean radius of an instance
///   members      i32 or i64 [S]; out, with room for 2 * N rows: the points of each cluster,
///                  ascending
///   offsets      i32 or i64 [P + 1]; out, with room for N + 1 rows: cluster p is
///                  members[offsets[p]] up to offsets[p + 1]
///   count        i64 [2]; out: P, S
///
/// A cluster of at least 0.3 of its class's size is a primary. Any other is a fragment, and joins
/// the primary of its class and scene whose centre is nearest to its own, if that is closer than
/// max(class radius, 0.01 * sqrt(the primary's size)) and than 100. The output is the fragments of
/// at least 0.05 of their class's size, joined or not, and then the primaries with what joined
/// them.
///
/// A label that is neither 0 to K - 1 nor the `ignore_index` is out of range, and its point is in
/// no cluster. So is a NaN in the tables for a class that has points.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_aggregate(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    class_sizes: *const inb_tensor,
    class_radii: *const inb_tensor,
    options: *const inb_aggregate_options,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_aggregate_options, ignore_index))?;
        check_reserved(given.reserved)?;
        let options = ops::points::AggregateOptions {
            radius: given.radius,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
            joining: read_joining("joining", given.joining)?,
            ignore_index: read_flag("has_ignore_index", given.has_ignore_index)?
                .then_some(given.ignore_index),
        };
        let xyz = CALL.required("xyz", xyz)?;
        let labels = CALL.required("labels", labels)?;
        let scenes = CALL.optional("scenes", scenes)?;
        let class_sizes = CALL.required("class_sizes", class_sizes)?;
        let class_radii = CALL.required("class_radii", class_radii)?;
        ops::points::cloud::refuse_f64(&xyz)?;
        xyz.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        let length_n = xyz.shape()[0];
        labels.check(INTEGERS, [Is(length_n)])?;
        if let Some(scenes) = &scenes {
            scenes.check(INTEGERS, [Is(length_n)])?;
        }
        class_sizes.check(&[Dtype::F32], [Any("K")])?;
        let length_k = class_sizes.shape()[0];
        class_radii.check(&[Dtype::F32], [Is(length_k)])?;
        let members = CALL.required("members", members)?;
        let offsets = CALL.required("offsets", offsets)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::points::aggregate::aggregate(
            xyz.clone(),
            labels.clone(),
            scenes.clone(),
            class_sizes.clone(),
            class_radii.clone(),
            options,
        )?;
        let [members_capacity, offsets_capacity] = job.capacities();
        members.check(INTEGERS, [call.room(members_capacity)])?;
        offsets.check(INTEGERS, [call.room(offsets_capacity)])?;
        check_count(&count, 2)?;
        let path = call.path(Operands {
            inputs: &[
                Some(&xyz),
                Some(&labels),
                scenes.as_ref(),
                Some(&class_sizes),
                Some(&class_radii),
            ],
            outputs: &[Some(&members), Some(&offsets)],
            count: Some(&count),
        })?;
        job.run(members, offsets, count, &call, path)
    })
}

/// The workspace size for `inb_aggregate`. `out_members_capacity` is the number of rows that
/// `members` needs. `out_offsets_capacity` is the number of rows that `offsets` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_aggregate_query(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    class_sizes: *const inb_tensor,
    class_radii: *const inb_tensor,
    options: *const inb_aggregate_options,
    out_members_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_aggregate_options, ignore_index))?;
        check_reserved(given.reserved)?;
        let options = ops::points::AggregateOptions {
            radius: given.radius,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
            joining: read_joining("joining", given.joining)?,
            ignore_index: read_flag("has_ignore_index", given.has_ignore_index)?
                .then_some(given.ignore_index),
        };
        let xyz = QUERY.required("xyz", xyz)?;
        let labels = QUERY.required("labels", labels)?;
        let scenes = QUERY.optional("scenes", scenes)?;
        let class_sizes = QUERY.required("class_sizes", class_sizes)?;
        let class_radii = QUERY.required("class_radii", class_radii)?;
        ops::points::cloud::refuse_f64(&xyz)?;
        xyz.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        let length_n = xyz.shape()[0];
        labels.check(INTEGERS, [Is(length_n)])?;
        if let Some(scenes) = &scenes {
            scenes.check(INTEGERS, [Is(length_n)])?;
        }
        class_sizes.check(&[Dtype::F32], [Any("K")])?;
        let length_k = class_sizes.shape()[0];
        class_radii.check(&[Dtype::F32], [Is(length_k)])?;
        let job = ops::points::aggregate::aggregate(
            xyz,
            labels,
            scenes,
            class_sizes,
            class_radii,
            options,
        )?;
        store(out_members_capacity, job.capacities()[0]);
        store(out_offsets_capacity, job.capacities()[1]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// `inb_aggregate` of the clusters that `inb_cluster_lists` finds. A cluster has the scene of its
/// lowest point.
///
///   xyz          f32 [N, 3]
///   labels       i32 or i64 [N]; classes, 0 to K - 1
///   scenes       i32 or i64 [N], or null; in any order
///   spans        i32 or i64 [N, 2]; the start and length of each point's list, in any order
///   neighbors    i32 or i64 [E]
///   class_sizes  f32 [K]; the mean number of points in an instance
///   class_radii  f32 [K]; the mean radius of an instance
///   members      i32 or i64 [S]; out, with room for 2 * N rows: the points of each cluster,
///                  ascending
///   offsets      i32 or i64 [P + 1]; out, with room for N + 1 rows: cluster p is
///                  members[offsets[p]] up to offsets[p + 1]
///   count        i64 [2]; out: P, S
///
/// It does not read `radius` or `max_neighbors`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_aggregate_lists(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    class_sizes: *const inb_tensor,
    class_radii: *const inb_tensor,
    options: *const inb_aggregate_options,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_aggregate_options, ignore_index))?;
        let given = inb_aggregate_options { radius: zeroed(), max_neighbors: zeroed(), ..given };
        check_reserved(given.reserved)?;
        let options = ops::points::AggregateOptions {
            radius: given.radius,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
            joining: read_joining("joining", given.joining)?,
            ignore_index: read_flag("has_ignore_index", given.has_ignore_index)?
                .then_some(given.ignore_index),
        };
        let xyz = CALL.required("xyz", xyz)?;
        let labels = CALL.required("labels", labels)?;
        let scenes = CALL.optional("scenes", scenes)?;
        let spans = CALL.required("spans", spans)?;
        let neighbors = CALL.required("neighbors", neighbors)?;
        let class_sizes = CALL.required("class_sizes", class_sizes)?;
        let class_radii = CALL.required("class_radii", class_radii)?;
        ops::points::cloud::refuse_f64(&xyz)?;
        xyz.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        let length_n = xyz.shape()[0];
        labels.check(INTEGERS, [Is(length_n)])?;
        if let Some(scenes) = &scenes {
            scenes.check(INTEGERS, [Is(length_n)])?;
        }
        spans.check(INTEGERS, [Is(length_n), Is(2)])?;
        neighbors.check(INTEGERS, [Holds(0)])?;
        class_sizes.check(&[Dtype::F32], [Any("K")])?;
        let length_k = class_sizes.shape()[0];
        class_radii.check(&[Dtype::F32], [Is(length_k)])?;
        let members = CALL.required("members", members)?;
        let offsets = CALL.required("offsets", offsets)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::points::aggregate::aggregate_lists(
            xyz.clone(),
            labels.clone(),
            scenes.clone(),
            spans.clone(),
            neighbors.clone(),
            class_sizes.clone(),
            class_radii.clone(),
            options,
        )?;
        let [members_capacity, offsets_capacity] = job.capacities();
        members.check(INTEGERS, [call.room(members_capacity)])?;
        offsets.check(INTEGERS, [call.room(offsets_capacity)])?;
        check_count(&count, 2)?;
        let path = call.path(Operands {
            inputs: &[
                Some(&xyz),
                Some(&labels),
                scenes.as_ref(),
                Some(&spans),
                Some(&neighbors),
                Some(&class_sizes),
                Some(&class_radii),
            ],
            outputs: &[Some(&members), Some(&offsets)],
            count: Some(&count),
        })?;
        job.run(members, offsets, count, &call, path)
    })
}

/// The workspace size for `inb_aggregate_lists`. `out_members_capacity` is the number of rows that
/// `members` needs. `out_offsets_capacity` is the number of rows that `offsets` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_aggregate_lists_query(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    class_sizes: *const inb_tensor,
    class_radii: *const inb_tensor,
    options: *const inb_aggregate_options,
    out_members_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_aggregate_options, ignore_index))?;
        let given = inb_aggregate_options { radius: zeroed(), max_neighbors: zeroed(), ..given };
        check_reserved(given.reserved)?;
        let options = ops::points::AggregateOptions {
            radius: given.radius,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
            joining: read_joining("joining", given.joining)?,
            ignore_index: read_flag("has_ignore_index", given.has_ignore_index)?
                .then_some(given.ignore_index),
        };
        let xyz = QUERY.required("xyz", xyz)?;
        let labels = QUERY.required("labels", labels)?;
        let scenes = QUERY.optional("scenes", scenes)?;
        let spans = QUERY.required("spans", spans)?;
        let neighbors = QUERY.required("neighbors", neighbors)?;
        let class_sizes = QUERY.required("class_sizes", class_sizes)?;
        let class_radii = QUERY.required("class_radii", class_radii)?;
        ops::points::cloud::refuse_f64(&xyz)?;
        xyz.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        let length_n = xyz.shape()[0];
        labels.check(INTEGERS, [Is(length_n)])?;
        if let Some(scenes) = &scenes {
            scenes.check(INTEGERS, [Is(length_n)])?;
        }
        spans.check(INTEGERS, [Is(length_n), Is(2)])?;
        neighbors.check(INTEGERS, [Holds(0)])?;
        class_sizes.check(&[Dtype::F32], [Any("K")])?;
        let length_k = class_sizes.shape()[0];
        class_radii.check(&[Dtype::F32], [Is(length_k)])?;
        let job = ops::points::aggregate::aggregate_lists(
            xyz,
            labels,
            scenes,
            spans,
            neighbors,
            class_sizes,
            class_radii,
            options,
        )?;
        store(out_members_capacity, job.capacities()[0]);
        store(out_offsets_capacity, job.capacities()[1]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_cluster` or `inb_cluster_lists`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_cluster_options {
    /// `sizeof(inb_cluster_options)`.
    pub size: u32,
    /// Points closer than this are neighbours. From 1e-15 to 1e15.
    pub radius: f32,
    /// Smaller clusters are left out.
    pub min_size: i64,
    /// Each point lists only its lowest this many neighbours, if there is a limit. HAIS has 1000.
    pub max_neighbors: i64,
}

/// The connected components of a cloud, ordered by their lowest point.
///
///   xyz      f32 [N, 3]
///   labels   i32 or i64 [N], or null
///   scenes   i32 or i64 [N], or null; in any order
///   members  i32 or i64 [S]; out, with room for N rows: the points of each cluster, ascending
///   offsets  i32 or i64 [P + 1]; out, with room for N + 1 rows: cluster p is members[offsets[p]]
///              up to offsets[p + 1]
///   count    i64 [2]; out: P, S
///
/// Points of one label and scene are neighbours when (dx * dx + dy * dy) + dz * dz < radius *
/// radius in f32. A non-finite point has none. With `max_neighbors`, the result is that of
/// `cluster_lists` on the lists of `neighbors`, though none is stored. With 1000, these are the
/// clusters of HAIS and PointGroup. A non-finite point sets `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_cluster(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    options: *const inb_cluster_options,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_cluster_options>())?;
        let options = ops::points::ClusterOptions {
            radius: given.radius,
            min_size: given.min_size,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
        };
        let xyz = CALL.required("xyz", xyz)?;
        let labels = CALL.optional("labels", labels)?;
        let scenes = CALL.optional("scenes", scenes)?;
        ops::points::cloud::refuse_f64(&xyz)?;
        xyz.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        let length_n = xyz.shape()[0];
        if let Some(labels) = &labels {
            labels.check(INTEGERS, [Is(length_n)])?;
        }
        if let Some(scenes) = &scenes {
            scenes.check(INTEGERS, [Is(length_n)])?;
        }
        let members = CALL.required("members", members)?;
        let offsets = CALL.required("offsets", offsets)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job =
            ops::points::cluster::cluster(xyz.clone(), labels.clone(), scenes.clone(), options)?;
        let [members_capacity, offsets_capacity] = job.capacities();
        members.check(INTEGERS, [call.room(members_capacity)])?;
        offsets.check(INTEGERS, [call.room(offsets_capacity)])?;
        check_count(&count, 2)?;
        let path = call.path(Operands {
            inputs: &[Some(&xyz), labels.as_ref(), scenes.as_ref()],
            outputs: &[Some(&members), Some(&offsets)],
            count: Some(&count),
        })?;
        job.run(members, offsets, count, &call, path)
    })
}

/// The workspace size for `inb_cluster`. `out_members_capacity` is the number of rows that
/// `members` needs. `out_offsets_capacity` is the number of rows that `offsets` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_cluster_query(
    xyz: *const inb_tensor,
    labels: *const inb_tensor,
    scenes: *const inb_tensor,
    options: *const inb_cluster_options,
    out_members_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_cluster_options>())?;
        let options = ops::points::ClusterOptions {
            radius: given.radius,
            min_size: given.min_size,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
        };
        let xyz = QUERY.required("xyz", xyz)?;
        let labels = QUERY.optional("labels", labels)?;
        let scenes = QUERY.optional("scenes", scenes)?;
        ops::points::cloud::refuse_f64(&xyz)?;
        xyz.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        let length_n = xyz.shape()[0];
        if let Some(labels) = &labels {
            labels.check(INTEGERS, [Is(length_n)])?;
        }
        if let Some(scenes) = &scenes {
            scenes.check(INTEGERS, [Is(length_n)])?;
        }
        let job = ops::points::cluster::cluster(xyz, labels, scenes, options)?;
        store(out_members_capacity, job.capacities()[0]);
        store(out_offsets_capacity, job.capacities()[1]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Gives each point to the lowest one that reaches it, following lists through equal labels.
///
///   spans      i32 or i64 [N, 2]; the start and length of each point's list, in any order
///   neighbors  i32 or i64 [E]
///   labels     i32 or i64 [N], or null
///   members    i32 or i64 [S]; out, with room for N rows: the points of each cluster, ascending
///   offsets    i32 or i64 [P + 1]; out, with room for N + 1 rows: cluster p is members[offsets[p]]
///                up to offsets[p + 1]
///   count      i64 [2]; out: P, S
///
/// These are the clusters that a search from each unvisited point in turn finds. Lists may overlap.
/// These are out of range: a list that leaves `neighbors`, which then counts as empty, and an entry
/// outside 0 to N - 1, which is skipped. It does not read `radius` or `max_neighbors`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_cluster_lists(
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    labels: *const inb_tensor,
    options: *const inb_cluster_options,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_cluster_options>())?;
        let given = inb_cluster_options { radius: zeroed(), max_neighbors: zeroed(), ..given };
        let options = ops::points::ClusterOptions {
            radius: given.radius,
            min_size: given.min_size,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
        };
        let spans = CALL.required("spans", spans)?;
        let neighbors = CALL.required("neighbors", neighbors)?;
        let labels = CALL.optional("labels", labels)?;
        spans.check(INTEGERS, [Any("N"), Is(2)])?;
        let length_n = spans.shape()[0];
        neighbors.check(INTEGERS, [Holds(0)])?;
        if let Some(labels) = &labels {
            labels.check(INTEGERS, [Is(length_n)])?;
        }
        let members = CALL.required("members", members)?;
        let offsets = CALL.required("offsets", offsets)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::points::cluster::cluster_lists(
            spans.clone(),
            neighbors.clone(),
            labels.clone(),
            options,
        )?;
        let [members_capacity, offsets_capacity] = job.capacities();
        members.check(INTEGERS, [call.room(members_capacity)])?;
        offsets.check(INTEGERS, [call.room(offsets_capacity)])?;
        check_count(&count, 2)?;
        let path = call.path(Operands {
            inputs: &[Some(&spans), Some(&neighbors), labels.as_ref()],
            outputs: &[Some(&members), Some(&offsets)],
            count: Some(&count),
        })?;
        job.run(members, offsets, count, &call, path)
    })
}

/// The workspace size for `inb_cluster_lists`. `out_members_capacity` is the number of rows that
/// `members` needs. `out_offsets_capacity` is the number of rows that `offsets` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_cluster_lists_query(
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    labels: *const inb_tensor,
    options: *const inb_cluster_options,
    out_members_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_cluster_options>())?;
        let given = inb_cluster_options { radius: zeroed(), max_neighbors: zeroed(), ..given };
        let options = ops::points::ClusterOptions {
            radius: given.radius,
            min_size: given.min_size,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
        };
        let spans = QUERY.required("spans", spans)?;
        let neighbors = QUERY.required("neighbors", neighbors)?;
        let labels = QUERY.optional("labels", labels)?;
        spans.check(INTEGERS, [Any("N"), Is(2)])?;
        let length_n = spans.shape()[0];
        neighbors.check(INTEGERS, [Holds(0)])?;
        if let Some(labels) = &labels {
            labels.check(INTEGERS, [Is(length_n)])?;
        }
        let job = ops::points::cluster::cluster_lists(spans, neighbors, labels, options)?;
        store(out_members_capacity, job.capacities()[0]);
        store(out_offsets_capacity, job.capacities()[1]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Whose answer furthest point sampling gives. All but the first start at a cloud's first point
/// with every distance at 1e10, break ties as a block of threads does, and may repeat a pick.
pub type inb_pick_rule = i32;
/// Ties go to the lowest index. No point is picked twice, and none that is not finite. Then the
/// rest is -1.
pub const INB_PICK_EXACT: inb_pick_rule = 0;
/// That of mmcv, and of OpenPCDet for batches.
pub const INB_PICK_MMCV: inb_pick_rule = 1;
/// That of OpenPCDet for stacked clouds.
pub const INB_PICK_STACKED: inb_pick_rule = 2;
/// That of pointnet2_ops, which skips points whose squared length is at most 1e-3.
pub const INB_PICK_POINTNET2: inb_pick_rule = 3;

fn read_pick_rule(name: &str, value: i32) -> Result<ops::points::furthest::PickRule> {
    match value {
        INB_PICK_EXACT => Ok(ops::points::furthest::PickRule::Exact),
        INB_PICK_MMCV => Ok(ops::points::furthest::PickRule::Mmcv),
        INB_PICK_STACKED => Ok(ops::points::furthest::PickRule::Stacked),
        INB_PICK_POINTNET2 => Ok(ops::points::furthest::PickRule::Pointnet2),
        _ => Err(bad_option(
            name,
            value,
            "INB_PICK_EXACT, INB_PICK_MMCV, INB_PICK_STACKED or INB_PICK_POINTNET2",
        )),
    }
}

/// Options of `inb_furthest_points` or `inb_furthest_points_by_matrix`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_furthest_points_options {
    /// `sizeof(inb_furthest_points_options)`.
    pub size: u32,
    /// The picks in a batch item.
    pub count: i32,
    /// Whose answer it gives.
    pub rule: inb_pick_rule,
}

/// Exact furthest point sampling: each pick is the point that is furthest from all earlier ones.
///
///   points   f32 [B, N, 3]
///   lengths  i32 or i64 [L], or null; cuts each batch item into L clouds, and must add up to N
///   counts   i32 or i64 [L2], or null; given with `lengths`: each cloud's picks
///   indices  i32 or i64 [B, count]; out: cloud by cloud
///
/// Indices count along N. Lengths that do not add up to N, or counts to `count`, are out of range,
/// and give -1 for all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_furthest_points(
    points: *const inb_tensor,
    lengths: *const inb_tensor,
    counts: *const inb_tensor,
    options: *const inb_furthest_points_options,
    indices: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_furthest_points_options>())?;
        let options = ops::points::FurthestPointsOptions {
            count: given.count,
            rule: read_pick_rule("rule", given.rule)?,
        };
        let points = CALL.required("points", points)?;
        let lengths = CALL.optional("lengths", lengths)?;
        let counts = CALL.optional("counts", counts)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        let length_b = points.shape()[0];
        if let Some(lengths) = &lengths {
            lengths.check(INTEGERS, [Any("L")])?;
        }
        if let Some(counts) = &counts {
            counts.check(INTEGERS, [Any("L2")])?;
        }
        let indices = CALL.required("indices", indices)?;
        let call = read_call(call)?;
        let job = ops::points::furthest::furthest_points(
            points.clone(),
            lengths.clone(),
            counts.clone(),
            options,
        )?;
        indices.check(INTEGERS, [Is(length_b), Is(i64::from(given.count))])?;
        let path = call.path(Operands {
            inputs: &[Some(&points), lengths.as_ref(), counts.as_ref()],
            outputs: &[Some(&indices)],
            count: None,
        })?;
        job.run(indices, &call, path)
    })
}

/// The workspace size for `inb_furthest_points`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_furthest_points_query(
    points: *const inb_tensor,
    lengths: *const inb_tensor,
    counts: *const inb_tensor,
    options: *const inb_furthest_points_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_furthest_points_options>())?;
        let options = ops::points::FurthestPointsOptions {
            count: given.count,
            rule: read_pick_rule("rule", given.rule)?,
        };
        let points = QUERY.required("points", points)?;
        let lengths = QUERY.optional("lengths", lengths)?;
        let counts = QUERY.optional("counts", counts)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        if let Some(lengths) = &lengths {
            lengths.check(INTEGERS, [Any("L")])?;
        }
        if let Some(counts) = &counts {
            counts.check(INTEGERS, [Any("L2")])?;
        }
        let job = ops::points::furthest::furthest_points(points, lengths, counts, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// `furthest_points` where row i of a matrix has the distances from point i.
///
///   distances  f32 [B, N, N2]; each is square
///   indices    i32 or i64 [B, count]; out
///
/// A distance of NaN is ignored. A point that gets a distance of minus infinity is not picked.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_furthest_points_by_matrix(
    distances: *const inb_tensor,
    options: *const inb_furthest_points_options,
    indices: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_furthest_points_options>())?;
        let options = ops::points::FurthestPointsOptions {
            count: given.count,
            rule: read_pick_rule("rule", given.rule)?,
        };
        let distances = CALL.required("distances", distances)?;
        distances.check(&[Dtype::F32], [Any("B"), Any("N"), Any("N2")])?;
        let length_b = distances.shape()[0];
        let indices = CALL.required("indices", indices)?;
        let call = read_call(call)?;
        let job = ops::points::furthest::furthest_points_by_matrix(distances.clone(), options)?;
        indices.check(INTEGERS, [Is(length_b), Is(i64::from(given.count))])?;
        let path = call.path(Operands {
            inputs: &[Some(&distances)],
            outputs: &[Some(&indices)],
            count: None,
        })?;
        job.run(indices, &call, path)
    })
}

/// The workspace size for `inb_furthest_points_by_matrix`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_furthest_points_by_matrix_query(
    distances: *const inb_tensor,
    options: *const inb_furthest_points_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_furthest_points_options>())?;
        let options = ops::points::FurthestPointsOptions {
            count: given.count,
            rule: read_pick_rule("rule", given.rule)?,
        };
        let distances = QUERY.required("distances", distances)?;
        distances.check(&[Dtype::F32], [Any("B"), Any("N"), Any("N2")])?;
        let job = ops::points::furthest::furthest_points_by_matrix(distances, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_neighbors`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_neighbors_options {
    /// `sizeof(inb_neighbors_options)`.
    pub size: u32,
    /// Points closer than this are neighbours. From 1e-15 to 1e15.
    pub radius: f32,
    /// Each point lists only its lowest this many neighbours, if there is a limit. HAIS has 1000.
    pub max_neighbors: i64,
}

/// Lists the points of its scene that are neighbours of each point, ascending and with itself.
///
///   xyz        f32 [N, 3]
///   scenes     i32 or i64 [N], or null; in any order
///   spans      i32 or i64 [N, 2]; out: the start and length of each list
///   neighbors  i32 or i64 [E]; out: the lists one after another
///   count      i64 [1]; out: E
///
/// N is at most 2^28. A non-finite point has an empty list. It also sets `INB_WARN_NOT_FINITE`.
/// `neighbors` may have any length, and gets as much of the lists as fits. If the count is above
/// its length, call again with a longer one. i32 spans need that length to be under 2^31, and a
/// start that does not fit them is INT32_MAX. With `call.allocate_outputs`, spans must be i64.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_neighbors(
    xyz: *const inb_tensor,
    scenes: *const inb_tensor,
    options: *const inb_neighbors_options,
    spans: *const inb_tensor,
    neighbors: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_neighbors_options>())?;
        let options = ops::points::NeighborsOptions {
            radius: given.radius,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
        };
        let xyz = CALL.required("xyz", xyz)?;
        let scenes = CALL.optional("scenes", scenes)?;
        ops::points::cloud::refuse_f64(&xyz)?;
        xyz.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        let length_n = xyz.shape()[0];
        if let Some(scenes) = &scenes {
            scenes.check(INTEGERS, [Is(length_n)])?;
        }
        let spans = CALL.required("spans", spans)?;
        let neighbors = CALL.required("neighbors", neighbors)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::points::neighbors::neighbors(xyz.clone(), scenes.clone(), options)?;
        spans.check(INTEGERS, [Is(length_n), Is(2)])?;
        neighbors.check(INTEGERS, [call.room(0)])?;
        check_count(&count, 1)?;
        let path = call.path(Operands {
            inputs: &[Some(&xyz), scenes.as_ref()],
            outputs: &[Some(&spans), Some(&neighbors)],
            count: Some(&count),
        })?;
        job.run(spans, neighbors, count, &call, path)
    })
}

/// The workspace size for `inb_neighbors`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_neighbors_query(
    xyz: *const inb_tensor,
    scenes: *const inb_tensor,
    options: *const inb_neighbors_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_neighbors_options>())?;
        let options = ops::points::NeighborsOptions {
            radius: given.radius,
            max_neighbors: read_limit("max_neighbors", given.max_neighbors)?,
        };
        let xyz = QUERY.required("xyz", xyz)?;
        let scenes = QUERY.optional("scenes", scenes)?;
        ops::points::cloud::refuse_f64(&xyz)?;
        xyz.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        let length_n = xyz.shape()[0];
        if let Some(scenes) = &scenes {
            scenes.check(INTEGERS, [Is(length_n)])?;
        }
        let job = ops::points::neighbors::neighbors(xyz, scenes, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Which points of a ball come first.
pub type inb_query_order = i32;
/// The lowest indices, as in the ball query of PointNet++.
pub const INB_QUERY_BY_INDEX: inb_query_order = 0;
/// The nearest, with ties by index.
pub const INB_QUERY_BY_DISTANCE: inb_query_order = 1;
/// The nearest, with ties as the heap of mmcv's knn leaves them. A query that has a tie takes a
/// pass over its whole cloud.
pub const INB_QUERY_BY_HEAP: inb_query_order = 2;

fn read_query_order(name: &str, value: i32) -> Result<ops::points::query::QueryOrder> {
    match value {
        INB_QUERY_BY_INDEX => Ok(ops::points::query::QueryOrder::Index),
        INB_QUERY_BY_DISTANCE => Ok(ops::points::query::QueryOrder::Distance),
        INB_QUERY_BY_HEAP => Ok(ops::points::query::QueryOrder::Heap),
        _ => Err(bad_option(
            name,
            value,
            "INB_QUERY_BY_INDEX, INB_QUERY_BY_DISTANCE or INB_QUERY_BY_HEAP",
        )),
    }
}

/// Options of `inb_query_points`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_query_points_options {
    /// `sizeof(inb_query_points_options)`.
    pub size: u32,
    /// The most points for a query.
    pub count: i32,
    /// 1 or 0. 1 to apply `radius`, or 0.
    pub has_radius: i32,
    /// A point must be nearer than this.
    pub radius: f32,
    /// Which points of a ball come first.
    pub order: inb_query_order,
    /// A point must be at least this far, unless it is at the query.
    pub min_radius: f32,
    /// 1 or 0. Pads a short list with its first point, if it has one, not -1.
    pub repeats_first: i32,
}

/// Ball query and the k nearest neighbours: for each query, the first or the nearest points of its
/// cloud that lie within a radius.
///
///   points         f32 [B, N, 3]
///   queries        f32 [B, M, 3]
///   lengths        i32 or i64 [L], or null; cuts each batch item into L clouds, and must add up to
///                    N
///   query_lengths  i32 or i64 [L2], or null; given with `lengths`, and adds up to M
///   indices        i32 or i64 [B, M, count]; out: -1 for none
///   distances      f32 [B, M, count], or null; out: squared, and infinite for none
///
/// Indices count along N. A point or a query that is not finite has no neighbours. Lengths that do
/// not add up are out of range, and give -1 and NaN for all.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_query_points(
    points: *const inb_tensor,
    queries: *const inb_tensor,
    lengths: *const inb_tensor,
    query_lengths: *const inb_tensor,
    options: *const inb_query_points_options,
    indices: *const inb_tensor,
    distances: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_query_points_options>())?;
        let options = ops::points::QueryPointsOptions {
            count: given.count,
            radius: read_flag("has_radius", given.has_radius)?.then_some(given.radius),
            order: read_query_order("order", given.order)?,
            min_radius: given.min_radius,
            repeats_first: read_flag("repeats_first", given.repeats_first)?,
        };
        let points = CALL.required("points", points)?;
        let queries = CALL.required("queries", queries)?;
        let lengths = CALL.optional("lengths", lengths)?;
        let query_lengths = CALL.optional("query_lengths", query_lengths)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        let length_b = points.shape()[0];
        queries.check(&[Dtype::F32], [Is(length_b), Any("M"), Is(3)])?;
        let length_m = queries.shape()[1];
        if let Some(lengths) = &lengths {
            lengths.check(INTEGERS, [Any("L")])?;
        }
        if let Some(query_lengths) = &query_lengths {
            query_lengths.check(INTEGERS, [Any("L2")])?;
        }
        let indices = CALL.required("indices", indices)?;
        let distances = CALL.optional("distances", distances)?;
        let call = read_call(call)?;
        let job = ops::points::query::query_points(
            points.clone(),
            queries.clone(),
            lengths.clone(),
            query_lengths.clone(),
            options,
        )?;
        indices.check(INTEGERS, [Is(length_b), Is(length_m), Is(i64::from(given.count))])?;
        if let Some(distances) = &distances {
            distances
                .check(&[Dtype::F32], [Is(length_b), Is(length_m), Is(i64::from(given.count))])?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&points), Some(&queries), lengths.as_ref(), query_lengths.as_ref()],
            outputs: &[Some(&indices), distances.as_ref()],
            count: None,
        })?;
        job.run(indices, distances, &call, path)
    })
}

/// The workspace size for `inb_query_points`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_query_points_query(
    points: *const inb_tensor,
    queries: *const inb_tensor,
    lengths: *const inb_tensor,
    query_lengths: *const inb_tensor,
    options: *const inb_query_points_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_query_points_options>())?;
        let options = ops::points::QueryPointsOptions {
            count: given.count,
            radius: read_flag("has_radius", given.has_radius)?.then_some(given.radius),
            order: read_query_order("order", given.order)?,
            min_radius: given.min_radius,
            repeats_first: read_flag("repeats_first", given.repeats_first)?,
        };
        let points = QUERY.required("points", points)?;
        let queries = QUERY.required("queries", queries)?;
        let lengths = QUERY.optional("lengths", lengths)?;
        let query_lengths = QUERY.optional("query_lengths", query_lengths)?;
        points.check(&[Dtype::F32], [Any("B"), Any("N"), Is(3)])?;
        let length_b = points.shape()[0];
        queries.check(&[Dtype::F32], [Is(length_b), Any("M"), Is(3)])?;
        if let Some(lengths) = &lengths {
            lengths.check(INTEGERS, [Any("L")])?;
        }
        if let Some(query_lengths) = &query_lengths {
            query_lengths.check(INTEGERS, [Any("L2")])?;
        }
        let job =
            ops::points::query::query_points(points, queries, lengths, query_lengths, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_query_voxels`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_query_voxels_options {
    /// `sizeof(inb_query_voxels_options)`.
    pub size: u32,
    /// The most points for a query.
    pub count: i32,
    /// A point must not be further than this.
    pub radius: f32,
    /// The cells on each side of the query's, along Z, Y and X.
    pub reach: [i32; 3],
    /// 1 or 0. Pads a short list with its first point, if it has one, not -1.
    pub repeats_first: i32,
}

/// Voxel R-CNN's query: the first points in a ball, in the order of the table, among those that it
/// names in a window around the query's cell. Needs no workspace.
///
///   points   f32 [N, 3]
///   queries  f32 [M, 3]
///   cells    i32 or i64 [M, 4]; each query's batch item and cell, which may be outside the table
///   table    i32 or i64 [B, Z, Y, X]; a point, or a negative number
///   indices  i32 or i64 [M, count]; out: -1 for none
///
/// A distance of NaN counts as near, so that it shows. A batch item that is neither -1 nor the
/// table's is out of range, and so is an entry of N or more that the search meets. Each gives -1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_query_voxels(
    points: *const inb_tensor,
    queries: *const inb_tensor,
    cells: *const inb_tensor,
    table: *const inb_tensor,
    options: *const inb_query_voxels_options,
    indices: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_query_voxels_options>())?;
        let options = ops::points::QueryVoxelsOptions {
            count: given.count,
            radius: given.radius,
            reach: given.reach,
            repeats_first: read_flag("repeats_first", given.repeats_first)?,
        };
        let points = CALL.required("points", points)?;
        let queries = CALL.required("queries", queries)?;
        let cells = CALL.required("cells", cells)?;
        let table = CALL.required("table", table)?;
        points.check(&[Dtype::F32], [Any("N"), Is(3)])?;
        queries.check(&[Dtype::F32], [Any("M"), Is(3)])?;
        let length_m = queries.shape()[0];
        cells.check(INTEGERS, [Is(length_m), Is(4)])?;
        table.check(INTEGERS, [Any("B"), Any("Z"), Any("Y"), Any("X")])?;
        let indices = CALL.required("indices", indices)?;
        let call = read_call(call)?;
        indices.check(INTEGERS, [Is(length_m), Is(i64::from(given.count))])?;
        let path = call.path(Operands {
            inputs: &[Some(&points), Some(&queries), Some(&cells), Some(&table)],
            outputs: &[Some(&indices)],
            count: None,
        })?;
        ops::points::query_voxels::query_voxels(
            points, queries, cells, table, options, indices, &call, path,
        )
    })
}

/// Options of `inb_scatter` or `inb_scatter_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_scatter_options {
    /// `sizeof(inb_scatter_options)`.
    pub size: u32,
    /// How the rows of a voxel or a segment are combined.
    pub reduce: inb_reduce,
}

/// Options of `inb_group_points`. There are none yet.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_group_points_options {
    /// `sizeof(inb_group_points_options)`.
    pub size: u32,
}

/// Combines the features of points with equal coordinates, as mmcv's DynamicScatter does. Voxels
/// come in lexicographic order. A point with a negative coordinate is dropped.
///
///   features        real [N, C]
///   coords          i32 or i64 [N, D]; D is 1 to 4
///   reduced         as features [M, C]; out, with room for N rows: each voxel's features
///   voxel_coords    as coords [M, D], or null; out, with room for N rows: each voxel's coordinates
///   point_to_voxel  i32 or i64 [N], or null; out: each point's voxel, or -1
///   voxel_counts    i32 or i64 [M], or null; out, with room for N rows: each voxel's number of
///                     points
///   count           i64 [1]; out: M
///
/// A NaN or infinite feature shows in its voxel's result, and sets no warning.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_scatter(
    features: *const inb_tensor,
    coords: *const inb_tensor,
    options: *const inb_scatter_options,
    reduced: *const inb_tensor,
    voxel_coords: *const inb_tensor,
    point_to_voxel: *const inb_tensor,
    voxel_counts: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_scatter_options>())?;
        let options = ops::points::ScatterOptions { reduce: read_reduce("reduce", given.reduce)? };
        let features = CALL.required("features", features)?;
        let coords = CALL.required("coords", coords)?;
        features.check(REALS, [Any("N"), Any("C")])?;
        let length_n = features.shape()[0];
        let length_c = features.shape()[1];
        coords.check(INTEGERS, [Is(length_n), Between(1, 4)])?;
        let length_d = coords.shape()[1];
        let reduced = CALL.required("reduced", reduced)?;
        let voxel_coords = CALL.optional("voxel_coords", voxel_coords)?;
        let point_to_voxel = CALL.optional("point_to_voxel", point_to_voxel)?;
        let voxel_counts = CALL.optional("voxel_counts", voxel_counts)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::points::scatter::scatter(features.clone(), coords.clone(), options)?;
        let [capacity] = job.capacities();
        reduced.check(&[features.dtype()], [call.room(capacity), Is(length_c)])?;
        if let Some(voxel_coords) = &voxel_coords {
            voxel_coords.check(&[coords.dtype()], [call.room(capacity), Is(length_d)])?;
        }
        if let Some(point_to_voxel) = &point_to_voxel {
            point_to_voxel.check(INTEGERS, [Is(length_n)])?;
        }
        if let Some(voxel_counts) = &voxel_counts {
            voxel_counts.check(INTEGERS, [call.room(capacity)])?;
        }
        check_count(&count, 1)?;
        let path = call.path(Operands {
            inputs: &[Some(&features), Some(&coords)],
            outputs: &[
                Some(&reduced),
                voxel_coords.as_ref(),
                point_to_voxel.as_ref(),
                voxel_counts.as_ref(),
            ],
            count: Some(&count),
        })?;
        job.run(reduced, voxel_coords, point_to_voxel, voxel_counts, count, &call, path)
    })
}

/// The workspace size for `inb_scatter`. `out_capacity` is the number of rows that `reduced`,
/// `voxel_coords` or `voxel_counts` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_scatter_query(
    features: *const inb_tensor,
    coords: *const inb_tensor,
    options: *const inb_scatter_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_scatter_options>())?;
        let options = ops::points::ScatterOptions { reduce: read_reduce("reduce", given.reduce)? };
        let features = QUERY.required("features", features)?;
        let coords = QUERY.required("coords", coords)?;
        features.check(REALS, [Any("N"), Any("C")])?;
        let length_n = features.shape()[0];
        coords.check(INTEGERS, [Is(length_n), Between(1, 4)])?;
        let job = ops::points::scatter::scatter(features, coords, options)?;
        store(out_capacity, job.capacities()[0]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradient of the features of `scatter`, or of a reduction over a grouping's members. Needs no
/// workspace.
///
///   grad_reduced    real [M, C]
///   point_to_voxel  i32 or i64 [N]
///   voxel_counts    i32 or i64 [M], or null; a mean needs it
///   winners         i32 or i64 [M, C], or null; from `segment_select`; a minimum or maximum needs
///                     it
///   grad_features   as grad_reduced [N, C]; out: every row
///
/// A point whose voxel is -1 gets 0. These are out of range, and give NaN: any other voxel outside
/// 0 to M - 1, a count below 1, and a winner that is neither -1 nor a point of its voxel. A voxel
/// without points is not read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_scatter_backward(
    grad_reduced: *const inb_tensor,
    point_to_voxel: *const inb_tensor,
    voxel_counts: *const inb_tensor,
    winners: *const inb_tensor,
    options: *const inb_scatter_options,
    grad_features: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_scatter_options>())?;
        let options = ops::points::ScatterOptions { reduce: read_reduce("reduce", given.reduce)? };
        let grad_reduced = CALL.required("grad_reduced", grad_reduced)?;
        let point_to_voxel = CALL.required("point_to_voxel", point_to_voxel)?;
        let voxel_counts = CALL.optional("voxel_counts", voxel_counts)?;
        let winners = CALL.optional("winners", winners)?;
        grad_reduced.check(REALS, [Any("M"), Any("C")])?;
        let length_m = grad_reduced.shape()[0];
        let length_c = grad_reduced.shape()[1];
        point_to_voxel.check(INTEGERS, [Any("N")])?;
        let length_n = point_to_voxel.shape()[0];
        if let Some(voxel_counts) = &voxel_counts {
            voxel_counts.check(INTEGERS, [Is(length_m)])?;
        }
        if let Some(winners) = &winners {
            winners.check(INTEGERS, [Is(length_m), Is(length_c)])?;
        }
        let grad_features = CALL.required("grad_features", grad_features)?;
        let call = read_call(call)?;
        grad_features.check(&[grad_reduced.dtype()], [Is(length_n), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[
                Some(&grad_reduced),
                Some(&point_to_voxel),
                voxel_counts.as_ref(),
                winners.as_ref(),
            ],
            outputs: &[Some(&grad_features)],
            count: None,
        })?;
        ops::points::scatter::scatter_backward(
            grad_reduced,
            point_to_voxel,
            voxel_counts,
            winners,
            options,
            grad_features,
            &call,
            path,
        )
    })
}

/// The grouping of `inb_scatter` alone. With its members and offsets, `inb_segment_reduce` gives
/// the bits that `inb_scatter` would, for any number of feature tensors.
///
///   coords          i32 or i64 [N, D]; D is 1 to 4
///   voxel_coords    as coords [M, D], or null; out, with room for N rows: each voxel's coordinates
///   point_to_voxel  i32 or i64 [N], or null; out: each point's voxel, or -1
///   voxel_counts    i32 or i64 [M], or null; out, with room for N rows: each voxel's number of
///                     points
///   members         i32 or i64 [S], or null; out, with room for N rows: each voxel's points,
///                     ascending
///   offsets         i32 or i64 [M + 1], or null; out, with room for N + 1 rows: where each voxel
///                     starts in `members`, and where the last one ends
///   count           i64 [2]; out: M, S
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_group_points(
    coords: *const inb_tensor,
    options: *const inb_group_points_options,
    voxel_coords: *const inb_tensor,
    point_to_voxel: *const inb_tensor,
    voxel_counts: *const inb_tensor,
    members: *const inb_tensor,
    offsets: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        read_sized("options", options, size_of::<inb_group_points_options>())?;
        let coords = CALL.required("coords", coords)?;
        coords.check(INTEGERS, [Any("N"), Between(1, 4)])?;
        let length_n = coords.shape()[0];
        let length_d = coords.shape()[1];
        let voxel_coords = CALL.optional("voxel_coords", voxel_coords)?;
        let point_to_voxel = CALL.optional("point_to_voxel", point_to_voxel)?;
        let voxel_counts = CALL.optional("voxel_counts", voxel_counts)?;
        let members = CALL.optional("members", members)?;
        let offsets = CALL.optional("offsets", offsets)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::points::scatter::group_points(coords.clone())?;
        let [capacity, offsets_capacity] = job.capacities();
        if let Some(voxel_coords) = &voxel_coords {
            voxel_coords.check(&[coords.dtype()], [call.room(capacity), Is(length_d)])?;
        }
        if let Some(point_to_voxel) = &point_to_voxel {
            point_to_voxel.check(INTEGERS, [Is(length_n)])?;
        }
        if let Some(voxel_counts) = &voxel_counts {
            voxel_counts.check(INTEGERS, [call.room(capacity)])?;
        }
        if let Some(members) = &members {
            members.check(INTEGERS, [call.room(capacity)])?;
        }
        if let Some(offsets) = &offsets {
            offsets.check(INTEGERS, [call.room(offsets_capacity)])?;
        }
        check_count(&count, 2)?;
        let path = call.path(Operands {
            inputs: &[Some(&coords)],
            outputs: &[
                voxel_coords.as_ref(),
                point_to_voxel.as_ref(),
                voxel_counts.as_ref(),
                members.as_ref(),
                offsets.as_ref(),
            ],
            count: Some(&count),
        })?;
        job.run(voxel_coords, point_to_voxel, voxel_counts, members, offsets, count, &call, path)
    })
}

/// The workspace size for `inb_group_points`. `out_capacity` is the number of rows that
/// `voxel_coords`, `voxel_counts` or `members` needs. `out_offsets_capacity` is the number of rows
/// that `offsets` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_group_points_query(
    coords: *const inb_tensor,
    options: *const inb_group_points_options,
    out_capacity: *mut i64,
    out_offsets_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        read_sized("options", options, size_of::<inb_group_points_options>())?;
        let coords = QUERY.required("coords", coords)?;
        coords.check(INTEGERS, [Any("N"), Between(1, 4)])?;
        let job = ops::points::scatter::group_points(coords)?;
        store(out_capacity, job.capacities()[0]);
        store(out_offsets_capacity, job.capacities()[1]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// How the rows of a voxel or a segment are combined.
pub type inb_reduce = i32;
/// Their sum, in a fixed order.
pub const INB_SUM: inb_reduce = 0;
/// That sum over their number.
pub const INB_MEAN: inb_reduce = 1;
/// The greatest, or NaN if one is. Of no rows, minus infinity.
pub const INB_MAX: inb_reduce = 2;
/// The least, or NaN if one is. Of no rows, infinity.
pub const INB_MIN: inb_reduce = 3;

fn read_reduce(name: &str, value: i32) -> Result<ops::points::segments::Reduce> {
    match value {
        INB_SUM => Ok(ops::points::segments::Reduce::Sum),
        INB_MEAN => Ok(ops::points::segments::Reduce::Mean),
        INB_MAX => Ok(ops::points::segments::Reduce::Max),
        INB_MIN => Ok(ops::points::segments::Reduce::Min),
        _ => Err(bad_option(name, value, "INB_SUM, INB_MEAN, INB_MAX or INB_MIN")),
    }
}

/// Options of `inb_segment_reduce` or `inb_segment_select`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_segment_reduce_options {
    /// `sizeof(inb_segment_reduce_options)`.
    pub size: u32,
    /// How the rows of a voxel or a segment are combined.
    pub reduce: inb_reduce,
}

/// Options of `inb_segment_reduce_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_segment_reduce_backward_options {
    /// `sizeof(inb_segment_reduce_backward_options)`.
    pub size: u32,
    /// How the rows of a voxel or a segment are combined.
    pub reduce: inb_reduce,
    /// The number of rows that the forward call's `values` had.
    pub rows: i64,
}

/// Reduces each segment of rows, as HAIS's sec_mean, sec_min and sec_max do. Segment p is rows
/// `offsets[p]` up to `offsets[p + 1]`, or the rows that `members` lists at those positions.
///
///   values   real [N, C]
///   offsets  i32 or i64 [P + 1]
///   members  i32 or i64 [S], or null; as from `inb_group_points` or `inb_cluster`
///   reduced  as values [P, C]; out
///
/// An empty segment's sum and mean are 0. Offsets that fall, or leave 0 to N (or S), are out of
/// range, and make every result NaN. So is a segment's member that is not a row, which counts as
/// NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_reduce(
    values: *const inb_tensor,
    offsets: *const inb_tensor,
    members: *const inb_tensor,
    options: *const inb_segment_reduce_options,
    reduced: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_segment_reduce_options>())?;
        let options =
            ops::points::SegmentReduceOptions { reduce: read_reduce("reduce", given.reduce)? };
        let values = CALL.required("values", values)?;
        let offsets = CALL.required("offsets", offsets)?;
        let members = CALL.optional("members", members)?;
        values.check(REALS, [Any("N"), Any("C")])?;
        let length_c = values.shape()[1];
        offsets.check(INTEGERS, [Past("P + 1", 1)])?;
        let length_p = offsets.shape()[0] - 1;
        if let Some(members) = &members {
            members.check(INTEGERS, [Any("S")])?;
        }
        let reduced = CALL.required("reduced", reduced)?;
        let call = read_call(call)?;
        let job = ops::points::segment_reduce::segment_reduce(
            values.clone(),
            offsets.clone(),
            members.clone(),
            options,
        )?;
        reduced.check(&[values.dtype()], [Is(length_p), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[Some(&values), Some(&offsets), members.as_ref()],
            outputs: &[Some(&reduced)],
            count: None,
        })?;
        job.run(reduced, &call, path)
    })
}

/// The workspace size for `inb_segment_reduce`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_reduce_query(
    values: *const inb_tensor,
    offsets: *const inb_tensor,
    members: *const inb_tensor,
    options: *const inb_segment_reduce_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_segment_reduce_options>())?;
        let options =
            ops::points::SegmentReduceOptions { reduce: read_reduce("reduce", given.reduce)? };
        let values = QUERY.required("values", values)?;
        let offsets = QUERY.required("offsets", offsets)?;
        let members = QUERY.optional("members", members)?;
        values.check(REALS, [Any("N"), Any("C")])?;
        offsets.check(INTEGERS, [Past("P + 1", 1)])?;
        if let Some(members) = &members {
            members.check(INTEGERS, [Any("S")])?;
        }
        let job = ops::points::segment_reduce::segment_reduce(values, offsets, members, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// `inb_segment_reduce` for `INB_MAX` or `INB_MIN`, with what their gradient needs, as HAIS's
/// roipool.
///
///   values   real [N, C]
///   offsets  i32 or i64 [P + 1]
///   members  i32 or i64 [S], or null; as from `inb_group_points` or `inb_cluster`
///   reduced  as values [P, C]; out
///   winners  i32 or i64 [P, C]; out: the segment's first row that has the result, or -1 if it is
///              empty. i32 is faster
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_select(
    values: *const inb_tensor,
    offsets: *const inb_tensor,
    members: *const inb_tensor,
    options: *const inb_segment_reduce_options,
    reduced: *const inb_tensor,
    winners: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_segment_reduce_options>())?;
        let options =
            ops::points::SegmentReduceOptions { reduce: read_reduce("reduce", given.reduce)? };
        let values = CALL.required("values", values)?;
        let offsets = CALL.required("offsets", offsets)?;
        let members = CALL.optional("members", members)?;
        values.check(REALS, [Any("N"), Any("C")])?;
        let length_c = values.shape()[1];
        offsets.check(INTEGERS, [Past("P + 1", 1)])?;
        let length_p = offsets.shape()[0] - 1;
        if let Some(members) = &members {
            members.check(INTEGERS, [Any("S")])?;
        }
        let reduced = CALL.required("reduced", reduced)?;
        let winners = CALL.required("winners", winners)?;
        let call = read_call(call)?;
        let job = ops::points::segment_reduce::segment_select(
            values.clone(),
            offsets.clone(),
            members.clone(),
            options,
        )?;
        reduced.check(&[values.dtype()], [Is(length_p), Is(length_c)])?;
        winners.check(INTEGERS, [Is(length_p), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[Some(&values), Some(&offsets), members.as_ref()],
            outputs: &[Some(&reduced), Some(&winners)],
            count: None,
        })?;
        job.run(reduced, winners, &call, path)
    })
}

/// The workspace size for `inb_segment_select`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_select_query(
    values: *const inb_tensor,
    offsets: *const inb_tensor,
    members: *const inb_tensor,
    options: *const inb_segment_reduce_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_segment_reduce_options>())?;
        let options =
            ops::points::SegmentReduceOptions { reduce: read_reduce("reduce", given.reduce)? };
        let values = QUERY.required("values", values)?;
        let offsets = QUERY.required("offsets", offsets)?;
        let members = QUERY.optional("members", members)?;
        values.check(REALS, [Any("N"), Any("C")])?;
        offsets.check(INTEGERS, [Past("P + 1", 1)])?;
        if let Some(members) = &members {
            members.check(INTEGERS, [Any("S")])?;
        }
        let job = ops::points::segment_reduce::segment_select(values, offsets, members, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradient of the values of `segment_reduce` without `members`.
///
///   grad_reduced  real [P, C]
///   offsets       i32 or i64 [P + 1]
///   winners       i32 or i64 [P, C], or null; from `segment_select`; a minimum or maximum needs it
///   grad_values   as grad_reduced [rows, C]; out: every row, with 0 for those in no segment
///
/// For a grouping's members, use `scatter_backward`. The offsets are checked as in the forward
/// call.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_reduce_backward(
    grad_reduced: *const inb_tensor,
    offsets: *const inb_tensor,
    winners: *const inb_tensor,
    options: *const inb_segment_reduce_backward_options,
    grad_values: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_segment_reduce_backward_options>())?;
        let options = ops::points::SegmentReduceBackwardOptions {
            reduce: read_reduce("reduce", given.reduce)?,
            rows: given.rows,
        };
        let grad_reduced = CALL.required("grad_reduced", grad_reduced)?;
        let offsets = CALL.required("offsets", offsets)?;
        let winners = CALL.optional("winners", winners)?;
        grad_reduced.check(REALS, [Any("P"), Any("C")])?;
        let length_p = grad_reduced.shape()[0];
        let length_c = grad_reduced.shape()[1];
        offsets.check(INTEGERS, [Is(length_p + 1)])?;
        if let Some(winners) = &winners {
            winners.check(INTEGERS, [Is(length_p), Is(length_c)])?;
        }
        let grad_values = CALL.required("grad_values", grad_values)?;
        let call = read_call(call)?;
        let job = ops::points::segment_reduce::segment_reduce_backward(
            grad_reduced.clone(),
            offsets.clone(),
            winners.clone(),
            options,
        )?;
        grad_values.check(&[grad_reduced.dtype()], [Is(given.rows), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[Some(&grad_reduced), Some(&offsets), winners.as_ref()],
            outputs: &[Some(&grad_values)],
            count: None,
        })?;
        job.run(grad_values, &call, path)
    })
}

/// The workspace size for `inb_segment_reduce_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_segment_reduce_backward_query(
    grad_reduced: *const inb_tensor,
    offsets: *const inb_tensor,
    winners: *const inb_tensor,
    options: *const inb_segment_reduce_backward_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_segment_reduce_backward_options>())?;
        let options = ops::points::SegmentReduceBackwardOptions {
            reduce: read_reduce("reduce", given.reduce)?,
            rows: given.rows,
        };
        let grad_reduced = QUERY.required("grad_reduced", grad_reduced)?;
        let offsets = QUERY.required("offsets", offsets)?;
        let winners = QUERY.optional("winners", winners)?;
        grad_reduced.check(REALS, [Any("P"), Any("C")])?;
        let length_p = grad_reduced.shape()[0];
        let length_c = grad_reduced.shape()[1];
        offsets.check(INTEGERS, [Is(length_p + 1)])?;
        if let Some(winners) = &winners {
            winners.check(INTEGERS, [Is(length_p), Is(length_c)])?;
        }
        let job = ops::points::segment_reduce::segment_reduce_backward(
            grad_reduced,
            offsets,
            winners,
            options,
        )?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_voxel_coords`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_voxel_coords_options {
    /// `sizeof(inb_voxel_coords_options)`.
    pub size: u32,
    /// A cell's size along x, y and z.
    pub voxel_size: [f32; 3],
    /// The least x, y and z, then the greatest. Each axis has round((greatest - least) / size)
    /// cells, which must be 1 to 2^30.
    pub point_range: [f32; 6],
    /// Unless zero, this replaces `voxel_size`. It is rounded to f32 unless the points are f64.
    pub voxel_size_f64: [f64; 3],
    /// Unless zero, this replaces `point_range`. It is rounded to f32 unless the points are f64.
    pub point_range_f64: [f64; 6],
}

/// The cell of each point, floor((p - least) / size), as in mmcv. Needs no workspace.
///
///   points  real [N, C]; x, y, z, and any further columns
///   coords  i32 or i64 [N, 3]; out: z, y, x, or -1, -1, -1 for a point outside the grid
///
/// The arithmetic is f64 for f64 points, and else f32. A non-finite point is outside the grid. It
/// also sets `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_voxel_coords(
    points: *const inb_tensor,
    options: *const inb_voxel_coords_options,
    coords: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_voxel_coords_options, voxel_size_f64))?;
        let options = ops::points::VoxelCoordsOptions {
            voxel_size: given.voxel_size.or_wider(given.voxel_size_f64),
            point_range: given.point_range.or_wider(given.point_range_f64),
        };
        let points = CALL.required("points", points)?;
        points.check(REALS, [Any("N"), Between(3, 1073741824)])?;
        let length_n = points.shape()[0];
        let coords = CALL.required("coords", coords)?;
        let call = read_call(call)?;
        coords.check(INTEGERS, [Is(length_n), Is(3)])?;
        let path = call.path(Operands {
            inputs: &[Some(&points)],
            outputs: &[Some(&coords)],
            count: None,
        })?;
        ops::points::voxel_coords::voxel_coords(points, options, coords, &call, path)
    })
}

/// Options of `inb_voxelize`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_voxelize_options {
    /// `sizeof(inb_voxelize_options)`.
    pub size: u32,
    /// A cell's size along x, y and z.
    pub voxel_size: [f32; 3],
    /// The least x, y and z, then the greatest. Each axis has round((greatest - least) / size)
    /// cells, which must be 1 to 2^30.
    pub point_range: [f32; 6],
    /// The most points in a voxel: 1 to `INB_MAX_LENGTH`.
    pub max_points: i32,
    /// The most voxels in a cloud: 1 to `INB_MAX_LENGTH`.
    pub max_voxels: i32,
    /// Unless zero, this replaces `voxel_size`. It is rounded to f32 unless the points are f64.
    pub voxel_size_f64: [f64; 3],
    /// Unless zero, this replaces `point_range`. It is rounded to f32 unless the points are f64.
    pub point_range_f64: [f64; 6],
    /// 1 or 0. Rows of padding may follow the last cloud. They are not read.
    pub padded: i32,
    /// Must be zero.
    pub reserved: u32,
}

/// Hard voxelization, with the result of mmcv's repeatable mode and the cells of
/// `inb_voxel_coords`. Voxels come in order of first appearance, and hold their earliest points in
/// order. Once a cloud has `max_voxels`, new cells are refused while existing ones still fill.
///
///   points          real [N, C]; x, y, z, and any further columns
///   lengths         i32 or i64 [B], or null; the sizes of B consecutive clouds
///   voxels          as points [M, max_points, C], or null; out, with room for N rows: each voxel's
///                     points, then zeros
///   coords          i32 or i64 [M, 3 or 4]; out, with room for N rows: z, y, x, after the cloud if
///                     there are lengths
///   voxel_counts    i32 or i64 [M], or null; out, with room for N rows: the points that each voxel
///                     holds
///   means           as points [M, C], or null; out, with room for N rows: their mean
///   point_to_voxel  i32 or i64 [N], or null; out: the voxel of each point's cell, or -1
///   count           i64 [1]; out: M
///
/// Room for B * max_voxels rows is enough, if that is less than N. Lengths are out of range if one
/// is negative, or if their sum is not N; with `padded` it may be less. They are then clamped, and
/// `voxels` and `means` are NaN. A point that is not finite is in no voxel, and sets
/// `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_voxelize(
    points: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_voxelize_options,
    voxels: *const inb_tensor,
    coords: *const inb_tensor,
    voxel_counts: *const inb_tensor,
    means: *const inb_tensor,
    point_to_voxel: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_voxelize_options, voxel_size_f64))?;
        check_reserved(given.reserved)?;
        let options = ops::points::VoxelizeOptions {
            voxel_size: given.voxel_size.or_wider(given.voxel_size_f64),
            point_range: given.point_range.or_wider(given.point_range_f64),
            max_points: given.max_points,
            max_voxels: given.max_voxels,
            padded: read_flag("padded", given.padded)?,
        };
        let points = CALL.required("points", points)?;
        let lengths = CALL.optional("lengths", lengths)?;
        points.check(REALS, [Any("N"), Between(3, 1073741824)])?;
        let length_n = points.shape()[0];
        let length_c = points.shape()[1];
        if let Some(lengths) = &lengths {
            lengths.check(INTEGERS, [Any("B")])?;
        }
        let voxels = CALL.optional("voxels", voxels)?;
        let coords = CALL.required("coords", coords)?;
        let voxel_counts = CALL.optional("voxel_counts", voxel_counts)?;
        let means = CALL.optional("means", means)?;
        let point_to_voxel = CALL.optional("point_to_voxel", point_to_voxel)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::points::voxelize::voxelize(points.clone(), lengths.clone(), options)?;
        let [capacity] = job.capacities();
        if let Some(voxels) = &voxels {
            voxels.check(
                &[points.dtype()],
                [call.room(capacity), Is(i64::from(given.max_points)), Is(length_c)],
            )?;
        }
        coords.check(INTEGERS, [call.room(capacity), Is(if lengths.is_some() { 4 } else { 3 })])?;
        if let Some(voxel_counts) = &voxel_counts {
            voxel_counts.check(INTEGERS, [call.room(capacity)])?;
        }
        if let Some(means) = &means {
            means.check(&[points.dtype()], [call.room(capacity), Is(length_c)])?;
        }
        if let Some(point_to_voxel) = &point_to_voxel {
            point_to_voxel.check(INTEGERS, [Is(length_n)])?;
        }
        check_count(&count, 1)?;
        let path = call.path(Operands {
            inputs: &[Some(&points), lengths.as_ref()],
            outputs: &[
                voxels.as_ref(),
                Some(&coords),
                voxel_counts.as_ref(),
                means.as_ref(),
                point_to_voxel.as_ref(),
            ],
            count: Some(&count),
        })?;
        job.run(voxels, coords, voxel_counts, means, point_to_voxel, count, &call, path)
    })
}

/// The workspace size for `inb_voxelize`. `out_capacity` is the number of rows that `voxels`,
/// `coords`, `voxel_counts` or `means` needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_voxelize_query(
    points: *const inb_tensor,
    lengths: *const inb_tensor,
    options: *const inb_voxelize_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, offset_of!(inb_voxelize_options, voxel_size_f64))?;
        check_reserved(given.reserved)?;
        let options = ops::points::VoxelizeOptions {
            voxel_size: given.voxel_size.or_wider(given.voxel_size_f64),
            point_range: given.point_range.or_wider(given.point_range_f64),
            max_points: given.max_points,
            max_voxels: given.max_voxels,
            padded: read_flag("padded", given.padded)?,
        };
        let points = QUERY.required("points", points)?;
        let lengths = QUERY.optional("lengths", lengths)?;
        points.check(REALS, [Any("N"), Between(3, 1073741824)])?;
        if let Some(lengths) = &lengths {
            lengths.check(INTEGERS, [Any("B")])?;
        }
        let job = ops::points::voxelize::voxelize(points, lengths, options)?;
        store(out_capacity, job.capacities()[0]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_deform_attention` or `inb_deform_attention_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_deform_attention_options {
    /// `sizeof(inb_deform_attention_options)`.
    pub size: u32,
    /// 1 or 0. As in mmcv: a sample takes no part unless it is less than a pixel outside its level.
    /// That leaves out NaN, and the slope at a position of exactly -1.
    pub open_border: i32,
}

/// Multi-scale deformable attention: for each query and head, the weighted sum of bilinear samples
/// of that head's values, at P points on each of L levels. Needs no workspace.
///
///   values     real [B, S, H, C]; the pixels of all levels, each level row by row
///   shapes     i32 or i64 [L, 2]; each level's height and width
///   starts     i32 or i64 [L]; each level's first pixel
///   locations  real [B, Q, H, L, P, 2]; x and y, from 0 to 1 across the level
///   weights    real [B, Q, H, L, P]
///   out        as values [B, Q, H, C]; out
///
/// A level is zero outside its pixels, whose centres are at (i + 0.5) / length. A location that is
/// not finite gives NaN. Sums are in f32, or in f64 for f64 values, and only those take f64
/// locations or weights. A level that leaves the S pixels or overlaps another is out of range, and
/// makes every result NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_deform_attention(
    values: *const inb_tensor,
    shapes: *const inb_tensor,
    starts: *const inb_tensor,
    locations: *const inb_tensor,
    weights: *const inb_tensor,
    options: *const inb_deform_attention_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_deform_attention_options>())?;
        let options = ops::sampling::DeformAttentionOptions {
            open_border: read_flag("open_border", given.open_border)?,
        };
        let values = CALL.required("values", values)?;
        let shapes = CALL.required("shapes", shapes)?;
        let starts = CALL.required("starts", starts)?;
        let locations = CALL.required("locations", locations)?;
        let weights = CALL.required("weights", weights)?;
        values.check(REALS, [Any("B"), Any("S"), Any("H"), Any("C")])?;
        let length_b = values.shape()[0];
        let length_h = values.shape()[2];
        let length_c = values.shape()[3];
        shapes.check(INTEGERS, [Between(0, 32), Is(2)])?;
        let length_l = shapes.shape()[0];
        starts.check(INTEGERS, [Is(length_l)])?;
        locations
            .check(REALS, [Is(length_b), Any("Q"), Is(length_h), Is(length_l), Any("P"), Is(2)])?;
        let length_q = locations.shape()[1];
        let length_p = locations.shape()[4];
        weights
            .check(REALS, [Is(length_b), Is(length_q), Is(length_h), Is(length_l), Is(length_p)])?;
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        out.check(&[values.dtype()], [Is(length_b), Is(length_q), Is(length_h), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[
                Some(&values),
                Some(&shapes),
                Some(&starts),
                Some(&locations),
                Some(&weights),
            ],
            outputs: &[Some(&out)],
            count: None,
        })?;
        ops::sampling::attention::deform_attention(
            values, shapes, starts, locations, weights, options, out, &call, path,
        )
    })
}

/// The gradients of `deform_attention`, which repeat to the bit. At a pixel's centre, the slope is
/// that towards the next pixel.
///
///   values          real [B, S, H, C]; the pixels of all levels, each level row by row
///   shapes          i32 or i64 [L, 2]; each level's height and width
///   starts          i32 or i64 [L]; each level's first pixel
///   locations       real [B, Q, H, L, P, 2]; x and y, from 0 to 1 across the level
///   weights         real [B, Q, H, L, P]
///   grad_out        as values [B, Q, H, C]
///   grad_values     as values [B, S, H, C], or null; out
///   grad_locations  as locations [B, Q, H, L, P, 2], or null; out
///   grad_weights    as weights [B, Q, H, L, P], or null; out
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_deform_attention_backward(
    values: *const inb_tensor,
    shapes: *const inb_tensor,
    starts: *const inb_tensor,
    locations: *const inb_tensor,
    weights: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_deform_attention_options,
    grad_values: *const inb_tensor,
    grad_locations: *const inb_tensor,
    grad_weights: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_deform_attention_options>())?;
        let options = ops::sampling::DeformAttentionOptions {
            open_border: read_flag("open_border", given.open_border)?,
        };
        let values = CALL.required("values", values)?;
        let shapes = CALL.required("shapes", shapes)?;
        let starts = CALL.required("starts", starts)?;
        let locations = CALL.required("locations", locations)?;
        let weights = CALL.required("weights", weights)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        values.check(REALS, [Any("B"), Any("S"), Any("H"), Any("C")])?;
        let length_b = values.shape()[0];
        let length_s = values.shape()[1];
        let length_h = values.shape()[2];
        let length_c = values.shape()[3];
        shapes.check(INTEGERS, [Between(0, 32), Is(2)])?;
        let length_l = shapes.shape()[0];
        starts.check(INTEGERS, [Is(length_l)])?;
        locations
            .check(REALS, [Is(length_b), Any("Q"), Is(length_h), Is(length_l), Any("P"), Is(2)])?;
        let length_q = locations.shape()[1];
        let length_p = locations.shape()[4];
        weights
            .check(REALS, [Is(length_b), Is(length_q), Is(length_h), Is(length_l), Is(length_p)])?;
        grad_out
            .check(&[values.dtype()], [Is(length_b), Is(length_q), Is(length_h), Is(length_c)])?;
        let grad_values = CALL.optional("grad_values", grad_values)?;
        let grad_locations = CALL.optional("grad_locations", grad_locations)?;
        let grad_weights = CALL.optional("grad_weights", grad_weights)?;
        let call = read_call(call)?;
        let job = ops::sampling::attention::deform_attention_backward(
            values.clone(),
            shapes.clone(),
            starts.clone(),
            locations.clone(),
            weights.clone(),
            grad_out.clone(),
            options,
        )?;
        if let Some(grad_values) = &grad_values {
            grad_values.check(
                &[values.dtype()],
                [Is(length_b), Is(length_s), Is(length_h), Is(length_c)],
            )?;
        }
        if let Some(grad_locations) = &grad_locations {
            grad_locations.check(
                &[locations.dtype()],
                [Is(length_b), Is(length_q), Is(length_h), Is(length_l), Is(length_p), Is(2)],
            )?;
        }
        if let Some(grad_weights) = &grad_weights {
            grad_weights.check(
                &[weights.dtype()],
                [Is(length_b), Is(length_q), Is(length_h), Is(length_l), Is(length_p)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[
                Some(&values),
                Some(&shapes),
                Some(&starts),
                Some(&locations),
                Some(&weights),
                Some(&grad_out),
            ],
            outputs: &[grad_values.as_ref(), grad_locations.as_ref(), grad_weights.as_ref()],
            count: None,
        })?;
        job.run(grad_values, grad_locations, grad_weights, &call, path)
    })
}

/// The workspace size for `inb_deform_attention_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_deform_attention_backward_query(
    values: *const inb_tensor,
    shapes: *const inb_tensor,
    starts: *const inb_tensor,
    locations: *const inb_tensor,
    weights: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_deform_attention_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_deform_attention_options>())?;
        let options = ops::sampling::DeformAttentionOptions {
            open_border: read_flag("open_border", given.open_border)?,
        };
        let values = QUERY.required("values", values)?;
        let shapes = QUERY.required("shapes", shapes)?;
        let starts = QUERY.required("starts", starts)?;
        let locations = QUERY.required("locations", locations)?;
        let weights = QUERY.required("weights", weights)?;
        let grad_out = QUERY.required("grad_out", grad_out)?;
        values.check(REALS, [Any("B"), Any("S"), Any("H"), Any("C")])?;
        let length_b = values.shape()[0];
        let length_h = values.shape()[2];
        let length_c = values.shape()[3];
        shapes.check(INTEGERS, [Between(0, 32), Is(2)])?;
        let length_l = shapes.shape()[0];
        starts.check(INTEGERS, [Is(length_l)])?;
        locations
            .check(REALS, [Is(length_b), Any("Q"), Is(length_h), Is(length_l), Any("P"), Is(2)])?;
        let length_q = locations.shape()[1];
        let length_p = locations.shape()[4];
        weights
            .check(REALS, [Is(length_b), Is(length_q), Is(length_h), Is(length_l), Is(length_p)])?;
        grad_out
            .check(&[values.dtype()], [Is(length_b), Is(length_q), Is(length_h), Is(length_c)])?;
        let job = ops::sampling::attention::deform_attention_backward(
            values, shapes, starts, locations, weights, grad_out, options,
        )?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_carafe` or `inb_carafe_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_carafe_options {
    /// `sizeof(inb_carafe_options)`.
    pub size: u32,
    /// The window's side. It is odd.
    pub kernel_size: i32,
}

/// CARAFE upsampling: each output pixel is the sum of a window of the input around its source
/// pixel, weighted by masks of its own. Needs no workspace.
///
///   input  real [N, C, H, W]
///   masks  as input [N, M, OH, OW]; by group, and then row by row of the window
///   out    as input [N, C, OH, OW]; out
///
/// The scale is OH / H, which is a whole number and equals OW / W. There are M / kernel_size^2
/// groups, each of which serves an equal run of channels. Taps outside the input take no part.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_carafe(
    input: *const inb_tensor,
    masks: *const inb_tensor,
    options: *const inb_carafe_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_carafe_options>())?;
        let options = ops::sampling::CarafeOptions { kernel_size: given.kernel_size };
        let input = CALL.required("input", input)?;
        let masks = CALL.required("masks", masks)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_n = input.shape()[0];
        let length_c = input.shape()[1];
        masks.check(&[input.dtype()], [Is(length_n), Any("M"), Any("OH"), Any("OW")])?;
        let length_oh = masks.shape()[2];
        let length_ow = masks.shape()[3];
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        out.check(&[input.dtype()], [Is(length_n), Is(length_c), Is(length_oh), Is(length_ow)])?;
        let path = call.path(Operands {
            inputs: &[Some(&input), Some(&masks)],
            outputs: &[Some(&out)],
            count: None,
        })?;
        ops::sampling::carafe::carafe(input, masks, options, out, &call, path)
    })
}

/// The gradients of `carafe`, which have the same bits on every run and device. Needs no workspace.
///
///   input       real [N, C, H, W]
///   masks       as input [N, M, OH, OW]; by group, and then row by row of the window
///   grad_out    as input [N, C, OH, OW]
///   grad_input  as input [N, C, H, W], or null; out
///   grad_masks  as input [N, M, OH, OW], or null; out
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_carafe_backward(
    input: *const inb_tensor,
    masks: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_carafe_options,
    grad_input: *const inb_tensor,
    grad_masks: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_carafe_options>())?;
        let options = ops::sampling::CarafeOptions { kernel_size: given.kernel_size };
        let input = CALL.required("input", input)?;
        let masks = CALL.required("masks", masks)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_n = input.shape()[0];
        let length_c = input.shape()[1];
        let length_h = input.shape()[2];
        let length_w = input.shape()[3];
        masks.check(&[input.dtype()], [Is(length_n), Any("M"), Any("OH"), Any("OW")])?;
        let length_m = masks.shape()[1];
        let length_oh = masks.shape()[2];
        let length_ow = masks.shape()[3];
        grad_out
            .check(&[input.dtype()], [Is(length_n), Is(length_c), Is(length_oh), Is(length_ow)])?;
        let grad_input = CALL.optional("grad_input", grad_input)?;
        let grad_masks = CALL.optional("grad_masks", grad_masks)?;
        let call = read_call(call)?;
        if let Some(grad_input) = &grad_input {
            grad_input.check(
                &[input.dtype()],
                [Is(length_n), Is(length_c), Is(length_h), Is(length_w)],
            )?;
        }
        if let Some(grad_masks) = &grad_masks {
            grad_masks.check(
                &[input.dtype()],
                [Is(length_n), Is(length_m), Is(length_oh), Is(length_ow)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&input), Some(&masks), Some(&grad_out)],
            outputs: &[grad_input.as_ref(), grad_masks.as_ref()],
            count: None,
        })?;
        ops::sampling::carafe::carafe_backward(
            input, masks, grad_out, options, grad_input, grad_masks, &call, path,
        )
    })
}

/// Options of `inb_deform_conv` or `inb_deform_conv_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_deform_conv_options {
    /// `sizeof(inb_deform_conv_options)`.
    pub size: u32,
    /// Down and across. At least 1.
    pub stride: [i32; 2],
    /// Above and below, and left and right.
    pub padding: [i32; 2],
    /// Down and across. At least 1.
    pub dilation: [i32; 2],
    /// 1 or 0. As in mmcv: a sample takes no part unless it is less than a pixel outside the input.
    /// That leaves out NaN, and the slope at a position of exactly -1.
    pub open_border: i32,
}

/// Deformable convolution: each tap samples the input bilinearly, at its usual place plus an
/// offset. With a mask it is the second version.
///
///   input    real [N, C, H, W]
///   offsets  real [N, D, OH, OW]; by offset group and tap, a step down and then one across
///   weight   real [O, I, KH, KW]
///   mask     as offsets [N, D / 2, OH, OW], or null; each sample's factor
///   bias     real [O], or null
///   out      as input [N, O, OH, OW]; out
///
/// There are C / I groups of the weight, and D / (2 * KH * KW) groups of the offsets, each of which
/// serves an equal run of input channels. OH and OW are those of a plain convolution. The input is
/// zero outside its pixels, and an offset of NaN gives NaN. The samples and the weight are rounded
/// to the input's dtype. Sums are in f32, or in f64 for an f64 input, and only that takes other f64
/// tensors.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_deform_conv(
    input: *const inb_tensor,
    offsets: *const inb_tensor,
    weight: *const inb_tensor,
    mask: *const inb_tensor,
    bias: *const inb_tensor,
    options: *const inb_deform_conv_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_deform_conv_options>())?;
        let options = ops::sampling::DeformConvOptions {
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            open_border: read_flag("open_border", given.open_border)?,
        };
        let input = CALL.required("input", input)?;
        let offsets = CALL.required("offsets", offsets)?;
        let weight = CALL.required("weight", weight)?;
        let mask = CALL.optional("mask", mask)?;
        let bias = CALL.optional("bias", bias)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_n = input.shape()[0];
        offsets.check(REALS, [Is(length_n), Any("D"), Any("OH"), Any("OW")])?;
        let length_d = offsets.shape()[1];
        let length_oh = offsets.shape()[2];
        let length_ow = offsets.shape()[3];
        weight.check(REALS, [Any("O"), Any("I"), Between(1, 32768), Between(1, 32768)])?;
        let length_o = weight.shape()[0];
        if let Some(mask) = &mask {
            mask.check(
                &[offsets.dtype()],
                [Is(length_n), Is(length_d / 2), Is(length_oh), Is(length_ow)],
            )?;
        }
        if let Some(bias) = &bias {
            bias.check(REALS, [Is(length_o)])?;
        }
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        let job = ops::sampling::deform_conv::deform_conv(
            input.clone(),
            offsets.clone(),
            weight.clone(),
            mask.clone(),
            bias.clone(),
            options,
        )?;
        out.check(&[input.dtype()], [Is(length_n), Is(length_o), Is(length_oh), Is(length_ow)])?;
        let path = call.path(Operands {
            inputs: &[Some(&input), Some(&offsets), Some(&weight), mask.as_ref(), bias.as_ref()],
            outputs: &[Some(&out)],
            count: None,
        })?;
        job.run(out, &call, path)
    })
}

/// The workspace size for `inb_deform_conv`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_deform_conv_query(
    input: *const inb_tensor,
    offsets: *const inb_tensor,
    weight: *const inb_tensor,
    mask: *const inb_tensor,
    bias: *const inb_tensor,
    options: *const inb_deform_conv_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_deform_conv_options>())?;
        let options = ops::sampling::DeformConvOptions {
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            open_border: read_flag("open_border", given.open_border)?,
        };
        let input = QUERY.required("input", input)?;
        let offsets = QUERY.required("offsets", offsets)?;
        let weight = QUERY.required("weight", weight)?;
        let mask = QUERY.optional("mask", mask)?;
        let bias = QUERY.optional("bias", bias)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_n = input.shape()[0];
        offsets.check(REALS, [Is(length_n), Any("D"), Any("OH"), Any("OW")])?;
        let length_d = offsets.shape()[1];
        let length_oh = offsets.shape()[2];
        let length_ow = offsets.shape()[3];
        weight.check(REALS, [Any("O"), Any("I"), Between(1, 32768), Between(1, 32768)])?;
        let length_o = weight.shape()[0];
        if let Some(mask) = &mask {
            mask.check(
                &[offsets.dtype()],
                [Is(length_n), Is(length_d / 2), Is(length_oh), Is(length_ow)],
            )?;
        }
        if let Some(bias) = &bias {
            bias.check(REALS, [Is(length_o)])?;
        }
        let job =
            ops::sampling::deform_conv::deform_conv(input, offsets, weight, mask, bias, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradients of `deform_conv`, which repeat to the bit. At a pixel's centre, the slope is that
/// towards the next pixel. The samples' gradients are rounded to the input's dtype.
///
///   input         real [N, C, H, W]
///   offsets       real [N, D, OH, OW]; by offset group and tap, a step down and then one across
///   weight        real [O, I, KH, KW]
///   grad_out      as input [N, O, OH, OW]
///   mask          as offsets [N, D / 2, OH, OW], or null; each sample's factor
///   grad_input    as input [N, C, H, W], or null; out
///   grad_offsets  as offsets [N, D, OH, OW], or null; out
///   grad_weight   as weight [O, I, KH, KW], or null; out
///   grad_mask     as offsets [N, D / 2, OH, OW], or null; out
///   grad_bias     f32 or f64 [O], or null; out
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_deform_conv_backward(
    input: *const inb_tensor,
    offsets: *const inb_tensor,
    weight: *const inb_tensor,
    grad_out: *const inb_tensor,
    mask: *const inb_tensor,
    options: *const inb_deform_conv_options,
    grad_input: *const inb_tensor,
    grad_offsets: *const inb_tensor,
    grad_weight: *const inb_tensor,
    grad_mask: *const inb_tensor,
    grad_bias: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_deform_conv_options>())?;
        let options = ops::sampling::DeformConvOptions {
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            open_border: read_flag("open_border", given.open_border)?,
        };
        let input = CALL.required("input", input)?;
        let offsets = CALL.required("offsets", offsets)?;
        let weight = CALL.required("weight", weight)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        let mask = CALL.optional("mask", mask)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_n = input.shape()[0];
        let length_c = input.shape()[1];
        let length_h = input.shape()[2];
        let length_w = input.shape()[3];
        offsets.check(REALS, [Is(length_n), Any("D"), Any("OH"), Any("OW")])?;
        let length_d = offsets.shape()[1];
        let length_oh = offsets.shape()[2];
        let length_ow = offsets.shape()[3];
        weight.check(REALS, [Any("O"), Any("I"), Between(1, 32768), Between(1, 32768)])?;
        let length_o = weight.shape()[0];
        let length_i = weight.shape()[1];
        let length_kh = weight.shape()[2];
        let length_kw = weight.shape()[3];
        grad_out
            .check(&[input.dtype()], [Is(length_n), Is(length_o), Is(length_oh), Is(length_ow)])?;
        if let Some(mask) = &mask {
            mask.check(
                &[offsets.dtype()],
                [Is(length_n), Is(length_d / 2), Is(length_oh), Is(length_ow)],
            )?;
        }
        let grad_input = CALL.optional("grad_input", grad_input)?;
        let grad_offsets = CALL.optional("grad_offsets", grad_offsets)?;
        let grad_weight = CALL.optional("grad_weight", grad_weight)?;
        let grad_mask = CALL.optional("grad_mask", grad_mask)?;
        let grad_bias = CALL.optional("grad_bias", grad_bias)?;
        let call = read_call(call)?;
        let job = ops::sampling::deform_conv::deform_conv_backward(
            input.clone(),
            offsets.clone(),
            weight.clone(),
            grad_out.clone(),
            mask.clone(),
            options,
        )?;
        if let Some(grad_input) = &grad_input {
            grad_input.check(
                &[input.dtype()],
                [Is(length_n), Is(length_c), Is(length_h), Is(length_w)],
            )?;
        }
        if let Some(grad_offsets) = &grad_offsets {
            grad_offsets.check(
                &[offsets.dtype()],
                [Is(length_n), Is(length_d), Is(length_oh), Is(length_ow)],
            )?;
        }
        if let Some(grad_weight) = &grad_weight {
            grad_weight.check(
                &[weight.dtype()],
                [Is(length_o), Is(length_i), Is(length_kh), Is(length_kw)],
            )?;
        }
        if let Some(grad_mask) = &grad_mask {
            grad_mask.check(
                &[offsets.dtype()],
                [Is(length_n), Is(length_d / 2), Is(length_oh), Is(length_ow)],
            )?;
        }
        if let Some(grad_bias) = &grad_bias {
            grad_bias.check(
                &[if input.dtype() == Dtype::F64 { Dtype::F64 } else { Dtype::F32 }],
                [Is(length_o)],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&input), Some(&offsets), Some(&weight), Some(&grad_out), mask.as_ref()],
            outputs: &[
                grad_input.as_ref(),
                grad_offsets.as_ref(),
                grad_weight.as_ref(),
                grad_mask.as_ref(),
                grad_bias.as_ref(),
            ],
            count: None,
        })?;
        job.run(grad_input, grad_offsets, grad_weight, grad_mask, grad_bias, &call, path)
    })
}

/// The workspace size for `inb_deform_conv_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_deform_conv_backward_query(
    input: *const inb_tensor,
    offsets: *const inb_tensor,
    weight: *const inb_tensor,
    grad_out: *const inb_tensor,
    mask: *const inb_tensor,
    options: *const inb_deform_conv_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_deform_conv_options>())?;
        let options = ops::sampling::DeformConvOptions {
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            open_border: read_flag("open_border", given.open_border)?,
        };
        let input = QUERY.required("input", input)?;
        let offsets = QUERY.required("offsets", offsets)?;
        let weight = QUERY.required("weight", weight)?;
        let grad_out = QUERY.required("grad_out", grad_out)?;
        let mask = QUERY.optional("mask", mask)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_n = input.shape()[0];
        offsets.check(REALS, [Is(length_n), Any("D"), Any("OH"), Any("OW")])?;
        let length_d = offsets.shape()[1];
        let length_oh = offsets.shape()[2];
        let length_ow = offsets.shape()[3];
        weight.check(REALS, [Any("O"), Any("I"), Between(1, 32768), Between(1, 32768)])?;
        let length_o = weight.shape()[0];
        grad_out
            .check(&[input.dtype()], [Is(length_n), Is(length_o), Is(length_oh), Is(length_ow)])?;
        if let Some(mask) = &mask {
            mask.check(
                &[offsets.dtype()],
                [Is(length_n), Is(length_d / 2), Is(length_oh), Is(length_ow)],
            )?;
        }
        let job = ops::sampling::deform_conv::deform_conv_backward(
            input, offsets, weight, grad_out, mask, options,
        )?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_weighted_gather` or `inb_weighted_gather_backward_weights`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_weighted_gather_options {
    /// `sizeof(inb_weighted_gather_options)`.
    pub size: u32,
}

/// Options of `inb_weighted_gather_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_weighted_gather_backward_options {
    /// `sizeof(inb_weighted_gather_backward_options)`.
    pub size: u32,
    /// The features' N, up to 2^24.
    pub points: i32,
}

/// For each of M rows, the weighted sum of K points' features. It serves gathering, grouping and
/// interpolation. Needs no workspace.
///
///   features  real [B, C, N]; strides give the layout
///   indices   i32 or i64 [B, M, K]; along N, or -1 for no term
///   weights   real [B, M, K], or null; ones if it is left out
///   out       as features [B, C, M]; out
///
/// Sums are in f32, or in f64 for f64 features, and only those take f64 weights. An index that is
/// out of range makes its row NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_weighted_gather(
    features: *const inb_tensor,
    indices: *const inb_tensor,
    weights: *const inb_tensor,
    options: *const inb_weighted_gather_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        read_sized("options", options, size_of::<inb_weighted_gather_options>())?;
        let features = CALL.required("features", features)?;
        let indices = CALL.required("indices", indices)?;
        let weights = CALL.optional("weights", weights)?;
        features.check(REALS, [Any("B"), Any("C"), Any("N")])?;
        let length_b = features.shape()[0];
        let length_c = features.shape()[1];
        indices.check(INTEGERS, [Is(length_b), Any("M"), Any("K")])?;
        let length_m = indices.shape()[1];
        let length_k = indices.shape()[2];
        if let Some(weights) = &weights {
            weights.check(REALS, [Is(length_b), Is(length_m), Is(length_k)])?;
        }
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        out.check(&[features.dtype()], [Is(length_b), Is(length_c), Is(length_m)])?;
        let path = call.path(Operands {
            inputs: &[Some(&features), Some(&indices), weights.as_ref()],
            outputs: &[Some(&out)],
            count: None,
        })?;
        ops::sampling::gather::weighted_gather(features, indices, weights, out, &call, path)
    })
}

/// The gradient of the features of `weighted_gather`, with the same bits on any run and device.
///
///   grad_out       real [B, C, M]
///   indices        i32 or i64 [B, M, K]; along N, or -1 for no term
///   weights        real [B, M, K], or null; ones if it is left out
///   grad_features  as grad_out [B, C, points]; out: every element is written
///
/// An index that is out of range makes the gradient of its batch item's first point NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_weighted_gather_backward(
    grad_out: *const inb_tensor,
    indices: *const inb_tensor,
    weights: *const inb_tensor,
    options: *const inb_weighted_gather_backward_options,
    grad_features: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_weighted_gather_backward_options>())?;
        let options = ops::sampling::WeightedGatherBackwardOptions { points: given.points };
        let grad_out = CALL.required("grad_out", grad_out)?;
        let indices = CALL.required("indices", indices)?;
        let weights = CALL.optional("weights", weights)?;
        grad_out.check(REALS, [Any("B"), Any("C"), Any("M")])?;
        let length_b = grad_out.shape()[0];
        let length_c = grad_out.shape()[1];
        let length_m = grad_out.shape()[2];
        indices.check(INTEGERS, [Is(length_b), Is(length_m), Any("K")])?;
        let length_k = indices.shape()[2];
        if let Some(weights) = &weights {
            weights.check(REALS, [Is(length_b), Is(length_m), Is(length_k)])?;
        }
        let grad_features = CALL.required("grad_features", grad_features)?;
        let call = read_call(call)?;
        let job = ops::sampling::gather::weighted_gather_backward(
            grad_out.clone(),
            indices.clone(),
            weights.clone(),
            options,
        )?;
        grad_features.check(
            &[grad_out.dtype()],
            [Is(length_b), Is(length_c), Is(i64::from(given.points))],
        )?;
        let path = call.path(Operands {
            inputs: &[Some(&grad_out), Some(&indices), weights.as_ref()],
            outputs: &[Some(&grad_features)],
            count: None,
        })?;
        job.run(grad_features, &call, path)
    })
}

/// The workspace size for `inb_weighted_gather_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_weighted_gather_backward_query(
    grad_out: *const inb_tensor,
    indices: *const inb_tensor,
    weights: *const inb_tensor,
    options: *const inb_weighted_gather_backward_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_weighted_gather_backward_options>())?;
        let options = ops::sampling::WeightedGatherBackwardOptions { points: given.points };
        let grad_out = QUERY.required("grad_out", grad_out)?;
        let indices = QUERY.required("indices", indices)?;
        let weights = QUERY.optional("weights", weights)?;
        grad_out.check(REALS, [Any("B"), Any("C"), Any("M")])?;
        let length_b = grad_out.shape()[0];
        let length_m = grad_out.shape()[2];
        indices.check(INTEGERS, [Is(length_b), Is(length_m), Any("K")])?;
        let length_k = indices.shape()[2];
        if let Some(weights) = &weights {
            weights.check(REALS, [Is(length_b), Is(length_m), Is(length_k)])?;
        }
        let job =
            ops::sampling::gather::weighted_gather_backward(grad_out, indices, weights, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradient of the weights of `weighted_gather`, with the same bits on every run and device.
/// Needs no workspace.
///
///   features      real [B, C, N]; strides give the layout
///   indices       i32 or i64 [B, M, K]; along N, or -1 for no term
///   grad_out      as features [B, C, M]
///   grad_weights  f32 or f64 [B, M, K]; out
///
/// It is 0 for an index of -1, and NaN for one that is out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_weighted_gather_backward_weights(
    features: *const inb_tensor,
    indices: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_weighted_gather_options,
    grad_weights: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        read_sized("options", options, size_of::<inb_weighted_gather_options>())?;
        let features = CALL.required("features", features)?;
        let indices = CALL.required("indices", indices)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        features.check(REALS, [Any("B"), Any("C"), Any("N")])?;
        let length_b = features.shape()[0];
        let length_c = features.shape()[1];
        indices.check(INTEGERS, [Is(length_b), Any("M"), Any("K")])?;
        let length_m = indices.shape()[1];
        let length_k = indices.shape()[2];
        grad_out.check(&[features.dtype()], [Is(length_b), Is(length_c), Is(length_m)])?;
        let grad_weights = CALL.required("grad_weights", grad_weights)?;
        let call = read_call(call)?;
        grad_weights.check(
            &[if features.dtype() == Dtype::F64 { Dtype::F64 } else { Dtype::F32 }],
            [Is(length_b), Is(length_m), Is(length_k)],
        )?;
        let path = call.path(Operands {
            inputs: &[Some(&features), Some(&indices), Some(&grad_out)],
            outputs: &[Some(&grad_weights)],
            count: None,
        })?;
        ops::sampling::gather::weighted_gather_backward_weights(
            features,
            indices,
            grad_out,
            grad_weights,
            &call,
            path,
        )
    })
}

/// How a box's x1 and x2 become bins on the map, with s the scale. Likewise for y. The first three
/// give windows of whole pixels, and the others bilinear samples.
pub type inb_roi_bins = i32;
/// The pixels from round(x1 * s) to round(x2 * s), and at least one: RoIPool in torchvision and
/// maskrcnn-benchmark.
pub const INB_ROI_BINS_ROUNDED: inb_roi_bins = 0;
/// The same without the last of those: torchvision's position-sensitive RoIPool.
pub const INB_ROI_BINS_ROUNDED_OPEN: inb_roi_bins = 1;
/// From x1 * s to (x2 + 1) * s: RoIPool in mmcv.
pub const INB_ROI_BINS_UNROUNDED: inb_roi_bins = 2;
/// From x1 * s to x2 * s, and at least 1 long, as in RoIAlign.
pub const INB_ROI_BINS_UNALIGNED: inb_roi_bins = 3;
/// From x1 * s - 0.5 to x2 * s - 0.5, as in aligned RoIAlign.
pub const INB_ROI_BINS_ALIGNED: inb_roi_bins = 4;
/// From round(x1) * s - 0.5 to (round(x2) + 1) * s - 0.5, and at least 0.1 long. Samples start at a
/// bin's edge, and the mean leaves out those over half a pixel outside the map: the first
/// deformable RoI pooling.
pub const INB_ROI_BINS_RFCN: inb_roi_bins = 5;

fn read_roi_bins(name: &str, value: i32) -> Result<ops::sampling::roi_pool::BinRule> {
    match value {
        INB_ROI_BINS_ROUNDED => Ok(ops::sampling::roi_pool::BinRule::Rounded),
        INB_ROI_BINS_ROUNDED_OPEN => Ok(ops::sampling::roi_pool::BinRule::RoundedOpen),
        INB_ROI_BINS_UNROUNDED => Ok(ops::sampling::roi_pool::BinRule::Unrounded),
        INB_ROI_BINS_UNALIGNED => Ok(ops::sampling::roi_pool::BinRule::Unaligned),
        INB_ROI_BINS_ALIGNED => Ok(ops::sampling::roi_pool::BinRule::HalfPixel),
        INB_ROI_BINS_RFCN => Ok(ops::sampling::roi_pool::BinRule::Rfcn),
        _ => Err(bad_option(
            name,
            value,
            "INB_ROI_BINS_ROUNDED, INB_ROI_BINS_ROUNDED_OPEN, INB_ROI_BINS_UNROUNDED, INB_ROI_BINS_UNALIGNED, INB_ROI_BINS_ALIGNED or INB_ROI_BINS_RFCN",
        )),
    }
}

/// Whether a box is x1, y1, x2, y2, or its centre, width, height and an angle in radians.
pub type inb_roi_rotation = i32;
/// Corners.
pub const INB_ROI_UPRIGHT: inb_roi_rotation = 0;
/// The angle turns it counter-clockwise in an image.
pub const INB_ROI_COUNTER_CLOCKWISE: inb_roi_rotation = 1;
/// The angle turns it from the x axis towards the y axis.
pub const INB_ROI_CLOCKWISE: inb_roi_rotation = 2;

fn read_roi_rotation(name: &str, value: i32) -> Result<ops::sampling::roi_pool::Rotation> {
    match value {
        INB_ROI_UPRIGHT => Ok(ops::sampling::roi_pool::Rotation::Upright),
        INB_ROI_COUNTER_CLOCKWISE => Ok(ops::sampling::roi_pool::Rotation::CounterClockwise),
        INB_ROI_CLOCKWISE => Ok(ops::sampling::roi_pool::Rotation::Clockwise),
        _ => Err(bad_option(
            name,
            value,
            "INB_ROI_UPRIGHT, INB_ROI_COUNTER_CLOCKWISE or INB_ROI_CLOCKWISE",
        )),
    }
}

/// What a bin takes of its samples.
pub type inb_roi_mode = i32;
/// The first greatest, row by row, or the first NaN.
pub const INB_ROI_MAX: inb_roi_mode = 0;
/// Their mean.
pub const INB_ROI_MEAN: inb_roi_mode = 1;

fn read_roi_mode(name: &str, value: i32) -> Result<ops::sampling::Mode> {
    match value {
        INB_ROI_MAX => Ok(ops::sampling::Mode::Max),
        INB_ROI_MEAN => Ok(ops::sampling::Mode::Mean),
        _ => Err(bad_option(name, value, "INB_ROI_MAX or INB_ROI_MEAN")),
    }
}

/// Options of `inb_roi_pool`, `inb_roi_pool_backward` or `inb_roi_pool_backward_offsets`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_roi_pool_options {
    /// `sizeof(inb_roi_pool_options)`.
    pub size: u32,
    /// A box's bins down.
    pub pooled_height: i32,
    /// A box's bins across.
    pub pooled_width: i32,
    /// What a bin takes of its samples.
    pub mode: inb_roi_mode,
    /// Pixels of the map for each unit of the boxes. Finite.
    pub spatial_scale: f64,
    /// How a box becomes bins.
    pub bins: inb_roi_bins,
    /// Samples along each side of a bin, up to 64. Zero or less means the side's length, rounded
    /// up. Windows do not read it.
    pub sampling_ratio: i32,
    /// Position-sensitive pooling has a grid of this many groups over the bins, down and across.
    /// Output channel c of a bin in group g then reads input channel c * groups + g. Otherwise it
    /// is 1 and 1.
    pub groups: [i32; 2],
    /// An offset of 1 moves a bin by this part of the box's side.
    pub offset_scale: f64,
    /// Whether a box is x1, y1, x2, y2, or its centre, width, height and an angle in radians.
    pub rotation: inb_roi_rotation,
    /// 1 or 0. As upstream: a maximum starts from the least f32, and so skips NaN. The offsets'
    /// gradient is mmcv's, which is not the true one for a sample at the border.
    pub quirks: i32,
}

/// Cuts each box into bins, and takes the maximum or the mean of each. Its options make it RoIPool,
/// the position-sensitive pair, rotated RoIAlign, RoIAlign's maximum mode and deformable RoI
/// pooling.
///
///   input    real [N, C, H, W]
///   boxes    real [K, 5 or 6]; the image, and then the box
///   offsets  real [K, 2, pooled_height, pooled_width], or null; each bin's step across, and then
///              down
///   out      as input [K, C / volume(groups), pooled_height, pooled_width]; out
///   argmax   i32 [K, C / volume(groups), pooled_height, pooled_width], or null; out: the maximum's
///              pixel y * W + x in a window, or its sample's number in the bin. It is -1 if there
///              is none, as for the mean
///
/// A box's image, truncated, is one of the N, or -1 for padding, which gives zeros. Any other is
/// out of range. A bin with no sample gives 0, and one whose place is not finite or beyond 1e30
/// gives NaN. Only an f64 input takes f64 boxes or offsets. Offsets need the mean of upright
/// samples. A bin whose place is not finite sets `INB_WARN_NOT_FINITE`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_pool(
    input: *const inb_tensor,
    boxes: *const inb_tensor,
    offsets: *const inb_tensor,
    options: *const inb_roi_pool_options,
    out: *const inb_tensor,
    argmax: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_roi_pool_options>())?;
        let options = ops::sampling::RoiPoolOptions {
            pooled_height: given.pooled_height,
            pooled_width: given.pooled_width,
            mode: read_roi_mode("mode", given.mode)?,
            spatial_scale: given.spatial_scale,
            bins: read_roi_bins("bins", given.bins)?,
            sampling_ratio: given.sampling_ratio,
            groups: given.groups,
            offset_scale: given.offset_scale,
            rotation: read_roi_rotation("rotation", given.rotation)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let input = CALL.required("input", input)?;
        let boxes = CALL.required("boxes", boxes)?;
        let offsets = CALL.optional("offsets", offsets)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_c = input.shape()[1];
        boxes.check(REALS, [Any("K"), Is(if given.rotation > 0 { 6 } else { 5 })])?;
        let length_k = boxes.shape()[0];
        if let Some(offsets) = &offsets {
            offsets.check(
                REALS,
                [
                    Is(length_k),
                    Is(2),
                    Is(i64::from(given.pooled_height)),
                    Is(i64::from(given.pooled_width)),
                ],
            )?;
        }
        let out = CALL.required("out", out)?;
        let argmax = CALL.optional("argmax", argmax)?;
        let call = read_call(call)?;
        let job = ops::sampling::roi_pool::roi_pool(
            input.clone(),
            boxes.clone(),
            offsets.clone(),
            options,
        )?;
        out.check(
            &[input.dtype()],
            [
                Is(length_k),
                Is(length_c / volume(given.groups)),
                Is(i64::from(given.pooled_height)),
                Is(i64::from(given.pooled_width)),
            ],
        )?;
        if let Some(argmax) = &argmax {
            argmax.check(
                &[Dtype::I32],
                [
                    Is(length_k),
                    Is(length_c / volume(given.groups)),
                    Is(i64::from(given.pooled_height)),
                    Is(i64::from(given.pooled_width)),
                ],
            )?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&input), Some(&boxes), offsets.as_ref()],
            outputs: &[Some(&out), argmax.as_ref()],
            count: None,
        })?;
        job.run(out, argmax, &call, path)
    })
}

/// The workspace size for `inb_roi_pool`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_pool_query(
    input: *const inb_tensor,
    boxes: *const inb_tensor,
    offsets: *const inb_tensor,
    options: *const inb_roi_pool_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_roi_pool_options>())?;
        let options = ops::sampling::RoiPoolOptions {
            pooled_height: given.pooled_height,
            pooled_width: given.pooled_width,
            mode: read_roi_mode("mode", given.mode)?,
            spatial_scale: given.spatial_scale,
            bins: read_roi_bins("bins", given.bins)?,
            sampling_ratio: given.sampling_ratio,
            groups: given.groups,
            offset_scale: given.offset_scale,
            rotation: read_roi_rotation("rotation", given.rotation)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let input = QUERY.required("input", input)?;
        let boxes = QUERY.required("boxes", boxes)?;
        let offsets = QUERY.optional("offsets", offsets)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        boxes.check(REALS, [Any("K"), Is(if given.rotation > 0 { 6 } else { 5 })])?;
        let length_k = boxes.shape()[0];
        if let Some(offsets) = &offsets {
            offsets.check(
                REALS,
                [
                    Is(length_k),
                    Is(2),
                    Is(i64::from(given.pooled_height)),
                    Is(i64::from(given.pooled_width)),
                ],
            )?;
        }
        let job = ops::sampling::roi_pool::roi_pool(input, boxes, offsets, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradient of the input of `roi_pool`, with the same bits on every run and device.
///
///   grad_out    real [K, O, PH, PW]
///   boxes       real [K, 5 or 6]; the image, and then the box
///   offsets     real [K, 2, PH, PW], or null; each bin's step across, and then down
///   argmax      i32 [K, O, PH, PW], or null
///   grad_input  as grad_out [N, C, H, W]; out: every element is written
///
/// The maximum needs its `argmax`. One that names no sample of its bin is out of range. That, or a
/// bin that gives NaN for its place, makes its image's gradient NaN, or every image's if it names
/// none. It does not read `pooled_height` or `pooled_width`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_pool_backward(
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    offsets: *const inb_tensor,
    argmax: *const inb_tensor,
    options: *const inb_roi_pool_options,
    grad_input: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_roi_pool_options>())?;
        let given =
            inb_roi_pool_options { pooled_height: zeroed(), pooled_width: zeroed(), ..given };
        let options = ops::sampling::RoiPoolOptions {
            pooled_height: given.pooled_height,
            pooled_width: given.pooled_width,
            mode: read_roi_mode("mode", given.mode)?,
            spatial_scale: given.spatial_scale,
            bins: read_roi_bins("bins", given.bins)?,
            sampling_ratio: given.sampling_ratio,
            groups: given.groups,
            offset_scale: given.offset_scale,
            rotation: read_roi_rotation("rotation", given.rotation)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let grad_out = CALL.required("grad_out", grad_out)?;
        let boxes = CALL.required("boxes", boxes)?;
        let offsets = CALL.optional("offsets", offsets)?;
        let argmax = CALL.optional("argmax", argmax)?;
        grad_out.check(REALS, [Any("K"), Any("O"), Any("PH"), Any("PW")])?;
        let length_k = grad_out.shape()[0];
        let length_o = grad_out.shape()[1];
        let length_ph = grad_out.shape()[2];
        let length_pw = grad_out.shape()[3];
        boxes.check(REALS, [Is(length_k), Is(if given.rotation > 0 { 6 } else { 5 })])?;
        if let Some(offsets) = &offsets {
            offsets.check(REALS, [Is(length_k), Is(2), Is(length_ph), Is(length_pw)])?;
        }
        if let Some(argmax) = &argmax {
            argmax
                .check(&[Dtype::I32], [Is(length_k), Is(length_o), Is(length_ph), Is(length_pw)])?;
        }
        let grad_input = CALL.required("grad_input", grad_input)?;
        let call = read_call(call)?;
        let job = ops::sampling::roi_pool::roi_pool_backward(
            grad_out.clone(),
            boxes.clone(),
            offsets.clone(),
            argmax.clone(),
            options,
        )?;
        grad_input.check(&[grad_out.dtype()], [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let path = call.path(Operands {
            inputs: &[Some(&grad_out), Some(&boxes), offsets.as_ref(), argmax.as_ref()],
            outputs: &[Some(&grad_input)],
            count: None,
        })?;
        job.run(grad_input, &call, path)
    })
}

/// The workspace size for `inb_roi_pool_backward`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_pool_backward_query(
    grad_out: *const inb_tensor,
    boxes: *const inb_tensor,
    offsets: *const inb_tensor,
    argmax: *const inb_tensor,
    options: *const inb_roi_pool_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_roi_pool_options>())?;
        let given =
            inb_roi_pool_options { pooled_height: zeroed(), pooled_width: zeroed(), ..given };
        let options = ops::sampling::RoiPoolOptions {
            pooled_height: given.pooled_height,
            pooled_width: given.pooled_width,
            mode: read_roi_mode("mode", given.mode)?,
            spatial_scale: given.spatial_scale,
            bins: read_roi_bins("bins", given.bins)?,
            sampling_ratio: given.sampling_ratio,
            groups: given.groups,
            offset_scale: given.offset_scale,
            rotation: read_roi_rotation("rotation", given.rotation)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let grad_out = QUERY.required("grad_out", grad_out)?;
        let boxes = QUERY.required("boxes", boxes)?;
        let offsets = QUERY.optional("offsets", offsets)?;
        let argmax = QUERY.optional("argmax", argmax)?;
        grad_out.check(REALS, [Any("K"), Any("O"), Any("PH"), Any("PW")])?;
        let length_k = grad_out.shape()[0];
        let length_o = grad_out.shape()[1];
        let length_ph = grad_out.shape()[2];
        let length_pw = grad_out.shape()[3];
        boxes.check(REALS, [Is(length_k), Is(if given.rotation > 0 { 6 } else { 5 })])?;
        if let Some(offsets) = &offsets {
            offsets.check(REALS, [Is(length_k), Is(2), Is(length_ph), Is(length_pw)])?;
        }
        if let Some(argmax) = &argmax {
            argmax
                .check(&[Dtype::I32], [Is(length_k), Is(length_o), Is(length_ph), Is(length_pw)])?;
        }
        let job =
            ops::sampling::roi_pool::roi_pool_backward(grad_out, boxes, offsets, argmax, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradient of the offsets of `roi_pool`, with the same bits on every run and device.
///
///   input         real [N, C, H, W]
///   boxes         real [K, 5 or 6]; the image, and then the box
///   offsets       real [K, 2, PH, PW]; each bin's step across, and then down
///   grad_out      as input [K, C / volume(groups), PH, PW]
///   grad_offsets  as offsets [K, 2, PH, PW]; out
///
/// It does not read `pooled_height` or `pooled_width`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_pool_backward_offsets(
    input: *const inb_tensor,
    boxes: *const inb_tensor,
    offsets: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_roi_pool_options,
    grad_offsets: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_roi_pool_options>())?;
        let given =
            inb_roi_pool_options { pooled_height: zeroed(), pooled_width: zeroed(), ..given };
        let options = ops::sampling::RoiPoolOptions {
            pooled_height: given.pooled_height,
            pooled_width: given.pooled_width,
            mode: read_roi_mode("mode", given.mode)?,
            spatial_scale: given.spatial_scale,
            bins: read_roi_bins("bins", given.bins)?,
            sampling_ratio: given.sampling_ratio,
            groups: given.groups,
            offset_scale: given.offset_scale,
            rotation: read_roi_rotation("rotation", given.rotation)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let input = CALL.required("input", input)?;
        let boxes = CALL.required("boxes", boxes)?;
        let offsets = CALL.required("offsets", offsets)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_c = input.shape()[1];
        boxes.check(REALS, [Any("K"), Is(if given.rotation > 0 { 6 } else { 5 })])?;
        let length_k = boxes.shape()[0];
        offsets.check(REALS, [Is(length_k), Is(2), Any("PH"), Any("PW")])?;
        let length_ph = offsets.shape()[2];
        let length_pw = offsets.shape()[3];
        grad_out.check(
            &[input.dtype()],
            [Is(length_k), Is(length_c / volume(given.groups)), Is(length_ph), Is(length_pw)],
        )?;
        let grad_offsets = CALL.required("grad_offsets", grad_offsets)?;
        let call = read_call(call)?;
        let job = ops::sampling::roi_pool::roi_pool_backward_offsets(
            input.clone(),
            boxes.clone(),
            offsets.clone(),
            grad_out.clone(),
            options,
        )?;
        grad_offsets
            .check(&[offsets.dtype()], [Is(length_k), Is(2), Is(length_ph), Is(length_pw)])?;
        let path = call.path(Operands {
            inputs: &[Some(&input), Some(&boxes), Some(&offsets), Some(&grad_out)],
            outputs: &[Some(&grad_offsets)],
            count: None,
        })?;
        job.run(grad_offsets, &call, path)
    })
}

/// The workspace size for `inb_roi_pool_backward_offsets`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_roi_pool_backward_offsets_query(
    input: *const inb_tensor,
    boxes: *const inb_tensor,
    offsets: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_roi_pool_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_roi_pool_options>())?;
        let given =
            inb_roi_pool_options { pooled_height: zeroed(), pooled_width: zeroed(), ..given };
        let options = ops::sampling::RoiPoolOptions {
            pooled_height: given.pooled_height,
            pooled_width: given.pooled_width,
            mode: read_roi_mode("mode", given.mode)?,
            spatial_scale: given.spatial_scale,
            bins: read_roi_bins("bins", given.bins)?,
            sampling_ratio: given.sampling_ratio,
            groups: given.groups,
            offset_scale: given.offset_scale,
            rotation: read_roi_rotation("rotation", given.rotation)?,
            quirks: read_flag("quirks", given.quirks)?,
        };
        let input = QUERY.required("input", input)?;
        let boxes = QUERY.required("boxes", boxes)?;
        let offsets = QUERY.required("offsets", offsets)?;
        let grad_out = QUERY.required("grad_out", grad_out)?;
        input.check(REALS, [Any("N"), Any("C"), Any("H"), Any("W")])?;
        let length_c = input.shape()[1];
        boxes.check(REALS, [Any("K"), Is(if given.rotation > 0 { 6 } else { 5 })])?;
        let length_k = boxes.shape()[0];
        offsets.check(REALS, [Is(length_k), Is(2), Any("PH"), Any("PW")])?;
        let length_ph = offsets.shape()[2];
        let length_pw = offsets.shape()[3];
        grad_out.check(
            &[input.dtype()],
            [Is(length_k), Is(length_c / volume(given.groups)), Is(length_ph), Is(length_pw)],
        )?;
        let job = ops::sampling::roi_pool::roi_pool_backward_offsets(
            input, boxes, offsets, grad_out, options,
        )?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_sparse_cells` or `inb_sparse_links`. Each array has a number for each of the D
/// axes, and then zeros.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sparse_window_options {
    /// `sizeof(inb_sparse_window_options)`.
    pub size: u32,
    /// The number of batch items.
    pub batch: i32,
    /// The lengths of the grid that `cells` lie in.
    pub grid: [i32; 4],
    /// The lengths of the grid that the new cells lie in.
    pub new_grid: [i32; 4],
    /// The window's taps along each axis.
    pub kernel: [i32; 4],
    /// The fine cells from one coarse cell to the next.
    pub stride: [i32; 4],
    /// How far before the fine grid the first window starts.
    pub padding: [i32; 4],
    /// The fine cells from one tap to the next.
    pub dilation: [i32; 4],
    /// 1 or 0. The new cells are the fine ones, rather than the coarse ones.
    pub transposed: i32,
}

/// Options of `inb_sparse_cells_padded`. Each array has a number for each of the D axes, and then
/// zeros.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sparse_cells_padded_options {
    /// `sizeof(inb_sparse_cells_padded_options)`.
    pub size: u32,
    /// The number of batch items.
    pub batch: i32,
    /// The lengths of the grid that `cells` lie in.
    pub grid: [i32; 4],
    /// The lengths of the grid that the new cells lie in.
    pub new_grid: [i32; 4],
    /// The window's taps along each axis.
    pub kernel: [i32; 4],
    /// The fine cells from one coarse cell to the next.
    pub stride: [i32; 4],
    /// How far before the fine grid the first window starts.
    pub padding: [i32; 4],
    /// The fine cells from one tap to the next.
    pub dilation: [i32; 4],
    /// 1 or 0. The new cells are the fine ones, rather than the coarse ones.
    pub transposed: i32,
    /// The rows of `new_cells`.
    pub capacity: i32,
}

/// The cells of a strided or transposed layer: every cell of the new grid that has a link to one of
/// `cells`, in ascending order.
///
///   cells      i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item
///                of -1 marks padding
///   new_cells  as cells [M, D + 1]; out, with room for N * volume(kernel) rows
///   count      i64 [1]; out: M
///
/// Along each axis, tap j links the coarse cell c with the fine cell c * stride - padding + j *
/// dilation. A row of `cells` that is outside its grid, and is not padding, is out of range. The
/// query's capacity is smaller than that where there is a stride.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_cells(
    cells: *const inb_tensor,
    options: *const inb_sparse_window_options,
    new_cells: *const inb_tensor,
    count: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_window_options>())?;
        let options = ops::sparse::SparseWindowOptions {
            batch: given.batch,
            grid: given.grid,
            new_grid: given.new_grid,
            kernel: given.kernel,
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            transposed: read_flag("transposed", given.transposed)?,
        };
        let cells = CALL.required("cells", cells)?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let length_d = cells.shape()[1] - 1;
        let new_cells = CALL.required("new_cells", new_cells)?;
        let count = CALL.required("count", count)?;
        let call = read_call(call)?;
        let job = ops::sparse::cells::sparse_cells(cells.clone(), options)?;
        let [capacity] = job.capacities();
        new_cells.check(&[cells.dtype()], [call.room(capacity), Is(length_d + 1)])?;
        check_count(&count, 1)?;
        let path = call.path(Operands {
            inputs: &[Some(&cells)],
            outputs: &[Some(&new_cells)],
            count: Some(&count),
        })?;
        job.run(new_cells, count, &call, path)
    })
}

/// The workspace size for `inb_sparse_cells`. `out_capacity` is the number of rows that `new_cells`
/// needs.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_cells_query(
    cells: *const inb_tensor,
    options: *const inb_sparse_window_options,
    out_capacity: *mut i64,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_window_options>())?;
        let options = ops::sparse::SparseWindowOptions {
            batch: given.batch,
            grid: given.grid,
            new_grid: given.new_grid,
            kernel: given.kernel,
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            transposed: read_flag("transposed", given.transposed)?,
        };
        let cells = QUERY.required("cells", cells)?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let job = ops::sparse::cells::sparse_cells(cells, options)?;
        store(out_capacity, job.capacities()[0]);
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// `sparse_cells` with a fixed number of rows, so that nothing waits for their count.
///
///   cells      i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item
///                of -1 marks padding
///   new_cells  as cells [capacity, D + 1]; out
///   found      i64 [1]; out: the number of new cells, even if they do not fit
///
/// Padding follows the new cells, with -1 in every column. If they do not fit, `capacity` is out of
/// range, and the first ones are kept.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_cells_padded(
    cells: *const inb_tensor,
    options: *const inb_sparse_cells_padded_options,
    new_cells: *const inb_tensor,
    found: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_cells_padded_options>())?;
        let options = ops::sparse::SparseCellsPaddedOptions {
            batch: given.batch,
            grid: given.grid,
            new_grid: given.new_grid,
            kernel: given.kernel,
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            transposed: read_flag("transposed", given.transposed)?,
            capacity: given.capacity,
        };
        let cells = CALL.required("cells", cells)?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let length_d = cells.shape()[1] - 1;
        let new_cells = CALL.required("new_cells", new_cells)?;
        let found = CALL.required("found", found)?;
        let call = read_call(call)?;
        let job = ops::sparse::cells::sparse_cells_padded(cells.clone(), options)?;
        new_cells.check(&[cells.dtype()], [Is(i64::from(given.capacity)), Is(length_d + 1)])?;
        found.check(&[Dtype::I64], [Is(1)])?;
        let path = call.path(Operands {
            inputs: &[Some(&cells)],
            outputs: &[Some(&new_cells), Some(&found)],
            count: None,
        })?;
        job.run(new_cells, found, &call, path)
    })
}

/// The workspace size for `inb_sparse_cells_padded`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_cells_padded_query(
    cells: *const inb_tensor,
    options: *const inb_sparse_cells_padded_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_cells_padded_options>())?;
        let options = ops::sparse::SparseCellsPaddedOptions {
            batch: given.batch,
            grid: given.grid,
            new_grid: given.new_grid,
            kernel: given.kernel,
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            transposed: read_flag("transposed", given.transposed)?,
            capacity: given.capacity,
        };
        let cells = QUERY.required("cells", cells)?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let job = ops::sparse::cells::sparse_cells_padded(cells, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_sparse_conv`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sparse_conv_options {
    /// `sizeof(inb_sparse_conv_options)`.
    pub size: u32,
    /// 1 or 0. Tap k of the links goes with tap K - 1 - k of the weight.
    pub mirrored: i32,
    /// 1 or 0. Negative results become 0.
    pub relu: i32,
}

/// Options of `inb_sparse_conv_batch_norm`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sparse_conv_batch_norm_options {
    /// `sizeof(inb_sparse_conv_batch_norm_options)`.
    pub size: u32,
    /// 1 or 0. Negative results become 0.
    pub relu: i32,
    /// Added to the variance. It must be finite, and not negative.
    pub epsilon: f64,
}

/// Options of `inb_sparse_conv_backward_weight`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sparse_conv_backward_weight_options {
    /// `sizeof(inb_sparse_conv_backward_weight_options)`.
    pub size: u32,
    /// 1 or 0. Tap k of the links goes with tap K - 1 - k of the weight.
    pub mirrored: i32,
}

/// Sparse convolution: row m of the result is the sum, over its taps k that have a link, of
/// `weight[:, k]` times `features[links[m, k]]`. That is multiplied by `scale`, and `bias` and
/// `residual` are added.
///
///   features  real [N, I]
///   weight    real [O, K, I]
///   links     i32 [M, K]; the input row of each output row and tap, or -1
///   order     i32 [M, 2], or null; the row at each position, and the position of each row
///   scale     real [O], or null
///   bias      real [O], or null
///   residual  as features [M, O], or null
///   out       as features [M, O]; out
///
/// The weight is rounded to the dtype of the features, and sums are in f32, or in f64 for f64
/// features. Only those take an f64 weight, scale or bias. A link that is neither -1 nor a row is
/// out of range, and makes its output row NaN. So is a row on which the columns of `order`
/// disagree. The order changes no finite result.
///
/// The gradient of the features is this operator over `reverse_links`, with the first and last axes
/// of the weight exchanged. For `submanifold_links`, the same table serves, with `mirrored`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_conv(
    features: *const inb_tensor,
    weight: *const inb_tensor,
    links: *const inb_tensor,
    order: *const inb_tensor,
    scale: *const inb_tensor,
    bias: *const inb_tensor,
    residual: *const inb_tensor,
    options: *const inb_sparse_conv_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_conv_options>())?;
        let options = ops::sparse::SparseConvOptions {
            mirrored: read_flag("mirrored", given.mirrored)?,
            relu: read_flag("relu", given.relu)?,
        };
        let features = CALL.required("features", features)?;
        let weight = CALL.required("weight", weight)?;
        let links = CALL.required("links", links)?;
        let order = CALL.optional("order", order)?;
        let scale = CALL.optional("scale", scale)?;
        let bias = CALL.optional("bias", bias)?;
        let residual = CALL.optional("residual", residual)?;
        features.check(REALS, [Any("N"), Any("I")])?;
        let length_i = features.shape()[1];
        weight.check(REALS, [Any("O"), Between(1, 65536), Is(length_i)])?;
        let length_o = weight.shape()[0];
        let length_k = weight.shape()[1];
        links.check(&[Dtype::I32], [Any("M"), Is(length_k)])?;
        let length_m = links.shape()[0];
        if let Some(order) = &order {
            order.check(&[Dtype::I32], [Is(length_m), Is(2)])?;
        }
        if let Some(scale) = &scale {
            scale.check(REALS, [Is(length_o)])?;
        }
        if let Some(bias) = &bias {
            bias.check(REALS, [Is(length_o)])?;
        }
        if let Some(residual) = &residual {
            residual.check(&[features.dtype()], [Is(length_m), Is(length_o)])?;
        }
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        let job = ops::sparse::conv::sparse_conv(
            features.clone(),
            weight.clone(),
            links.clone(),
            order.clone(),
            scale.clone(),
            bias.clone(),
            residual.clone(),
            options,
        )?;
        out.check(&[features.dtype()], [Is(length_m), Is(length_o)])?;
        let path = call.path(Operands {
            inputs: &[
                Some(&features),
                Some(&weight),
                Some(&links),
                order.as_ref(),
                scale.as_ref(),
                bias.as_ref(),
                residual.as_ref(),
            ],
            outputs: &[Some(&out)],
            count: None,
        })?;
        job.run(out, &call, path)
    })
}

/// The workspace size for `inb_sparse_conv`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_conv_query(
    features: *const inb_tensor,
    weight: *const inb_tensor,
    links: *const inb_tensor,
    order: *const inb_tensor,
    scale: *const inb_tensor,
    bias: *const inb_tensor,
    residual: *const inb_tensor,
    options: *const inb_sparse_conv_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_conv_options>())?;
        let options = ops::sparse::SparseConvOptions {
            mirrored: read_flag("mirrored", given.mirrored)?,
            relu: read_flag("relu", given.relu)?,
        };
        let features = QUERY.required("features", features)?;
        let weight = QUERY.required("weight", weight)?;
        let links = QUERY.required("links", links)?;
        let order = QUERY.optional("order", order)?;
        let scale = QUERY.optional("scale", scale)?;
        let bias = QUERY.optional("bias", bias)?;
        let residual = QUERY.optional("residual", residual)?;
        features.check(REALS, [Any("N"), Any("I")])?;
        let length_i = features.shape()[1];
        weight.check(REALS, [Any("O"), Between(1, 65536), Is(length_i)])?;
        let length_o = weight.shape()[0];
        let length_k = weight.shape()[1];
        links.check(&[Dtype::I32], [Any("M"), Is(length_k)])?;
        let length_m = links.shape()[0];
        if let Some(order) = &order {
            order.check(&[Dtype::I32], [Is(length_m), Is(2)])?;
        }
        if let Some(scale) = &scale {
            scale.check(REALS, [Is(length_o)])?;
        }
        if let Some(bias) = &bias {
            bias.check(REALS, [Is(length_o)])?;
        }
        if let Some(residual) = &residual {
            residual.check(&[features.dtype()], [Is(length_m), Is(length_o)])?;
        }
        let job = ops::sparse::conv::sparse_conv(
            features, weight, links, order, scale, bias, residual, options,
        )?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// `sparse_conv` and an inference batch norm in one kernel, with no gradient.
///
///   features  real [N, I]
///   weight    real [O, K, I]
///   links     i32 [M, K]; the input row of each output row and tap, or -1
///   order     i32 [M, 2], or null; the row at each position, and the position of each row
///   mean      real [O]
///   variance  real [O]
///   scale     real [O], or null
///   bias      real [O], or null
///   residual  as features [M, O], or null
///   out       as features [M, O]; out
///
/// Each sum becomes (sum - mean) / sqrt(variance + epsilon), before `scale` and the rest. The
/// statistics are read in every call, so nothing is folded beforehand that could go stale.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_conv_batch_norm(
    features: *const inb_tensor,
    weight: *const inb_tensor,
    links: *const inb_tensor,
    order: *const inb_tensor,
    mean: *const inb_tensor,
    variance: *const inb_tensor,
    scale: *const inb_tensor,
    bias: *const inb_tensor,
    residual: *const inb_tensor,
    options: *const inb_sparse_conv_batch_norm_options,
    out: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_sparse_conv_batch_norm_options>())?;
        let options = ops::sparse::SparseConvBatchNormOptions {
            relu: read_flag("relu", given.relu)?,
            epsilon: given.epsilon,
        };
        let features = CALL.required("features", features)?;
        let weight = CALL.required("weight", weight)?;
        let links = CALL.required("links", links)?;
        let order = CALL.optional("order", order)?;
        let mean = CALL.required("mean", mean)?;
        let variance = CALL.required("variance", variance)?;
        let scale = CALL.optional("scale", scale)?;
        let bias = CALL.optional("bias", bias)?;
        let residual = CALL.optional("residual", residual)?;
        features.check(REALS, [Any("N"), Any("I")])?;
        let length_i = features.shape()[1];
        weight.check(REALS, [Any("O"), Between(1, 65536), Is(length_i)])?;
        let length_o = weight.shape()[0];
        let length_k = weight.shape()[1];
        links.check(&[Dtype::I32], [Any("M"), Is(length_k)])?;
        let length_m = links.shape()[0];
        if let Some(order) = &order {
            order.check(&[Dtype::I32], [Is(length_m), Is(2)])?;
        }
        mean.check(REALS, [Is(length_o)])?;
        variance.check(REALS, [Is(length_o)])?;
        if let Some(scale) = &scale {
            scale.check(REALS, [Is(length_o)])?;
        }
        if let Some(bias) = &bias {
            bias.check(REALS, [Is(length_o)])?;
        }
        if let Some(residual) = &residual {
            residual.check(&[features.dtype()], [Is(length_m), Is(length_o)])?;
        }
        let out = CALL.required("out", out)?;
        let call = read_call(call)?;
        let job = ops::sparse::conv::sparse_conv_batch_norm(
            features.clone(),
            weight.clone(),
            links.clone(),
            order.clone(),
            mean.clone(),
            variance.clone(),
            scale.clone(),
            bias.clone(),
            residual.clone(),
            options,
        )?;
        out.check(&[features.dtype()], [Is(length_m), Is(length_o)])?;
        let path = call.path(Operands {
            inputs: &[
                Some(&features),
                Some(&weight),
                Some(&links),
                order.as_ref(),
                Some(&mean),
                Some(&variance),
                scale.as_ref(),
                bias.as_ref(),
                residual.as_ref(),
            ],
            outputs: &[Some(&out)],
            count: None,
        })?;
        job.run(out, &call, path)
    })
}

/// The workspace size for `inb_sparse_conv_batch_norm`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_conv_batch_norm_query(
    features: *const inb_tensor,
    weight: *const inb_tensor,
    links: *const inb_tensor,
    order: *const inb_tensor,
    mean: *const inb_tensor,
    variance: *const inb_tensor,
    scale: *const inb_tensor,
    bias: *const inb_tensor,
    residual: *const inb_tensor,
    options: *const inb_sparse_conv_batch_norm_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_sparse_conv_batch_norm_options>())?;
        let options = ops::sparse::SparseConvBatchNormOptions {
            relu: read_flag("relu", given.relu)?,
            epsilon: given.epsilon,
        };
        let features = QUERY.required("features", features)?;
        let weight = QUERY.required("weight", weight)?;
        let links = QUERY.required("links", links)?;
        let order = QUERY.optional("order", order)?;
        let mean = QUERY.required("mean", mean)?;
        let variance = QUERY.required("variance", variance)?;
        let scale = QUERY.optional("scale", scale)?;
        let bias = QUERY.optional("bias", bias)?;
        let residual = QUERY.optional("residual", residual)?;
        features.check(REALS, [Any("N"), Any("I")])?;
        let length_i = features.shape()[1];
        weight.check(REALS, [Any("O"), Between(1, 65536), Is(length_i)])?;
        let length_o = weight.shape()[0];
        let length_k = weight.shape()[1];
        links.check(&[Dtype::I32], [Any("M"), Is(length_k)])?;
        let length_m = links.shape()[0];
        if let Some(order) = &order {
            order.check(&[Dtype::I32], [Is(length_m), Is(2)])?;
        }
        mean.check(REALS, [Is(length_o)])?;
        variance.check(REALS, [Is(length_o)])?;
        if let Some(scale) = &scale {
            scale.check(REALS, [Is(length_o)])?;
        }
        if let Some(bias) = &bias {
            bias.check(REALS, [Is(length_o)])?;
        }
        if let Some(residual) = &residual {
            residual.check(&[features.dtype()], [Is(length_m), Is(length_o)])?;
        }
        let job = ops::sparse::conv::sparse_conv_batch_norm(
            features, weight, links, order, mean, variance, scale, bias, residual, options,
        )?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The gradient of the weight of `sparse_conv`, given that of its sums.
///
///   features     real [N, I]
///   links        i32 [M, K]; the input row of each output row and tap, or -1
///   grad_out     as features [M, O]
///   grad_weight  f32 or f64 [O, K, I]; out
///
/// A link that is out of range makes the gradient of its tap NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_conv_backward_weight(
    features: *const inb_tensor,
    links: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_sparse_conv_backward_weight_options,
    grad_weight: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_sparse_conv_backward_weight_options>())?;
        let options = ops::sparse::SparseConvBackwardWeightOptions {
            mirrored: read_flag("mirrored", given.mirrored)?,
        };
        let features = CALL.required("features", features)?;
        let links = CALL.required("links", links)?;
        let grad_out = CALL.required("grad_out", grad_out)?;
        features.check(REALS, [Any("N"), Any("I")])?;
        let length_i = features.shape()[1];
        links.check(&[Dtype::I32], [Any("M"), Between(1, 65536)])?;
        let length_m = links.shape()[0];
        let length_k = links.shape()[1];
        grad_out.check(&[features.dtype()], [Is(length_m), Any("O")])?;
        let length_o = grad_out.shape()[1];
        let grad_weight = CALL.required("grad_weight", grad_weight)?;
        let call = read_call(call)?;
        let job = ops::sparse::conv::sparse_conv_backward_weight(
            features.clone(),
            links.clone(),
            grad_out.clone(),
            options,
        )?;
        grad_weight.check(
            &[if features.dtype() == Dtype::F64 { Dtype::F64 } else { Dtype::F32 }],
            [Is(length_o), Is(length_k), Is(length_i)],
        )?;
        let path = call.path(Operands {
            inputs: &[Some(&features), Some(&links), Some(&grad_out)],
            outputs: &[Some(&grad_weight)],
            count: None,
        })?;
        job.run(grad_weight, &call, path)
    })
}

/// The workspace size for `inb_sparse_conv_backward_weight`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_conv_backward_weight_query(
    features: *const inb_tensor,
    links: *const inb_tensor,
    grad_out: *const inb_tensor,
    options: *const inb_sparse_conv_backward_weight_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given =
            read_sized("options", options, size_of::<inb_sparse_conv_backward_weight_options>())?;
        let options = ops::sparse::SparseConvBackwardWeightOptions {
            mirrored: read_flag("mirrored", given.mirrored)?,
        };
        let features = QUERY.required("features", features)?;
        let links = QUERY.required("links", links)?;
        let grad_out = QUERY.required("grad_out", grad_out)?;
        features.check(REALS, [Any("N"), Any("I")])?;
        links.check(&[Dtype::I32], [Any("M"), Between(1, 65536)])?;
        let length_m = links.shape()[0];
        grad_out.check(&[features.dtype()], [Is(length_m), Any("O")])?;
        let job =
            ops::sparse::conv::sparse_conv_backward_weight(features, links, grad_out, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_sparse_to_dense` or `inb_sparse_from_dense`. Each array has a number for each of
/// the D axes, and then zeros.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sparse_dense_options {
    /// `sizeof(inb_sparse_dense_options)`.
    pub size: u32,
    /// The number of batch items.
    pub batch: i32,
    /// The lengths of the grid that `cells` lie in.
    pub grid: [i32; 4],
}

/// Puts each row of features at its cell of a dense tensor, and zeros elsewhere.
///
///   features  real [N, C]
///   cells     i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item of
///               -1 marks padding
///   dense     as features [batch, C, volume(grid)]; out: with the grid's axes merged, the last
///               fastest
///
/// Of several rows with one cell, the first is taken. Padding is left out. Any other row outside
/// the grid is out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_to_dense(
    features: *const inb_tensor,
    cells: *const inb_tensor,
    options: *const inb_sparse_dense_options,
    dense: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_dense_options>())?;
        let options = ops::sparse::SparseDenseOptions { batch: given.batch, grid: given.grid };
        let features = CALL.required("features", features)?;
        let cells = CALL.required("cells", cells)?;
        features.check(REALS, [Any("N"), Any("C")])?;
        let length_n = features.shape()[0];
        let length_c = features.shape()[1];
        cells.check(INTEGERS, [Is(length_n), Between(2, 5)])?;
        let dense = CALL.required("dense", dense)?;
        let call = read_call(call)?;
        let job = ops::sparse::dense::sparse_to_dense(features.clone(), cells.clone(), options)?;
        dense.check(
            &[features.dtype()],
            [Is(i64::from(given.batch)), Is(length_c), Is(volume(given.grid))],
        )?;
        let path = call.path(Operands {
            inputs: &[Some(&features), Some(&cells)],
            outputs: &[Some(&dense)],
            count: None,
        })?;
        job.run(dense, &call, path)
    })
}

/// The workspace size for `inb_sparse_to_dense`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_to_dense_query(
    features: *const inb_tensor,
    cells: *const inb_tensor,
    options: *const inb_sparse_dense_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_dense_options>())?;
        let options = ops::sparse::SparseDenseOptions { batch: given.batch, grid: given.grid };
        let features = QUERY.required("features", features)?;
        let cells = QUERY.required("cells", cells)?;
        features.check(REALS, [Any("N"), Any("C")])?;
        let length_n = features.shape()[0];
        cells.check(INTEGERS, [Is(length_n), Between(2, 5)])?;
        let job = ops::sparse::dense::sparse_to_dense(features, cells, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Takes each row of features from its cell of a dense tensor.
///
///   dense     real [batch, C, volume(grid)]; with the grid's axes merged, the last fastest
///   cells     i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item of
///               -1 marks padding
///   features  as dense [N, C]; out
///
/// As the gradient of `sparse_to_dense`, it gives zeros for padding, and for a row that repeats an
/// earlier row's cell. Any other row outside the grid is out of range, and is NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_from_dense(
    dense: *const inb_tensor,
    cells: *const inb_tensor,
    options: *const inb_sparse_dense_options,
    features: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_dense_options>())?;
        let options = ops::sparse::SparseDenseOptions { batch: given.batch, grid: given.grid };
        let dense = CALL.required("dense", dense)?;
        let cells = CALL.required("cells", cells)?;
        dense.check(REALS, [Is(i64::from(given.batch)), Any("C"), Is(volume(given.grid))])?;
        let length_c = dense.shape()[1];
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let length_n = cells.shape()[0];
        let features = CALL.required("features", features)?;
        let call = read_call(call)?;
        let job = ops::sparse::dense::sparse_from_dense(dense.clone(), cells.clone(), options)?;
        features.check(&[dense.dtype()], [Is(length_n), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[Some(&dense), Some(&cells)],
            outputs: &[Some(&features)],
            count: None,
        })?;
        job.run(features, &call, path)
    })
}

/// The workspace size for `inb_sparse_from_dense`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_from_dense_query(
    dense: *const inb_tensor,
    cells: *const inb_tensor,
    options: *const inb_sparse_dense_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_dense_options>())?;
        let options = ops::sparse::SparseDenseOptions { batch: given.batch, grid: given.grid };
        let dense = QUERY.required("dense", dense)?;
        let cells = QUERY.required("cells", cells)?;
        dense.check(REALS, [Is(i64::from(given.batch)), Any("C"), Is(volume(given.grid))])?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let job = ops::sparse::dense::sparse_from_dense(dense, cells, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_submanifold_links`. Each array has a number for each of the D axes, and then
/// zeros.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_submanifold_links_options {
    /// `sizeof(inb_submanifold_links_options)`.
    pub size: u32,
    /// The number of batch items.
    pub batch: i32,
    /// The lengths of the grid that `cells` lie in.
    pub grid: [i32; 4],
    /// The window's taps along each axis.
    pub kernel: [i32; 4],
    /// The fine cells from one tap to the next.
    pub dilation: [i32; 4],
}

/// Options of `inb_reverse_links`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_reverse_links_options {
    /// `sizeof(inb_reverse_links_options)`.
    pub size: u32,
    /// The number of input rows.
    pub rows: i32,
}

/// Links each of `new_cells` to the rows of `cells` that its window covers, with the geometry of
/// `sparse_cells`.
///
///   cells      i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item
///                of -1 marks padding
///   new_cells  i32 or i64 [M, D + 1]; likewise
///   links      i32 [M, volume(kernel)]; out: the row of `cells` for each new cell and tap, or -1
///   order      i32 [M, 2], or null; out: an order of those rows in which `sparse_conv` is fast
///
/// Taps are numbered with the last axis fastest. Of several rows of `cells` with one cell, only the
/// first is linked. Padding has no links. Any other row outside its grid is out of range.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_links(
    cells: *const inb_tensor,
    new_cells: *const inb_tensor,
    options: *const inb_sparse_window_options,
    links: *const inb_tensor,
    order: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_window_options>())?;
        let options = ops::sparse::SparseWindowOptions {
            batch: given.batch,
            grid: given.grid,
            new_grid: given.new_grid,
            kernel: given.kernel,
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            transposed: read_flag("transposed", given.transposed)?,
        };
        let cells = CALL.required("cells", cells)?;
        let new_cells = CALL.required("new_cells", new_cells)?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let length_d = cells.shape()[1] - 1;
        new_cells.check(INTEGERS, [Any("M"), Is(length_d + 1)])?;
        let length_m = new_cells.shape()[0];
        let links = CALL.required("links", links)?;
        let order = CALL.optional("order", order)?;
        let call = read_call(call)?;
        let job = ops::sparse::links::sparse_links(cells.clone(), new_cells.clone(), options)?;
        links.check(&[Dtype::I32], [Is(length_m), Is(volume(given.kernel))])?;
        if let Some(order) = &order {
            order.check(&[Dtype::I32], [Is(length_m), Is(2)])?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&cells), Some(&new_cells)],
            outputs: &[Some(&links), order.as_ref()],
            count: None,
        })?;
        job.run(links, order, &call, path)
    })
}

/// The workspace size for `inb_sparse_links`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_links_query(
    cells: *const inb_tensor,
    new_cells: *const inb_tensor,
    options: *const inb_sparse_window_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_window_options>())?;
        let options = ops::sparse::SparseWindowOptions {
            batch: given.batch,
            grid: given.grid,
            new_grid: given.new_grid,
            kernel: given.kernel,
            stride: given.stride,
            padding: given.padding,
            dilation: given.dilation,
            transposed: read_flag("transposed", given.transposed)?,
        };
        let cells = QUERY.required("cells", cells)?;
        let new_cells = QUERY.required("new_cells", new_cells)?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let length_d = cells.shape()[1] - 1;
        new_cells.check(INTEGERS, [Any("M"), Is(length_d + 1)])?;
        let job = ops::sparse::links::sparse_links(cells, new_cells, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Links each of `cells` to the rows that a window centred on it covers. The kernel's lengths must
/// be odd.
///
///   cells  i32 or i64 [N, D + 1]; each row's batch item, and then its position. A batch item of -1
///            marks padding
///   links  i32 [N, volume(kernel)]; out: the row for each row and tap, or -1
///   order  i32 [N, 2], or null; out: an order of those rows in which `sparse_conv` is fast
///
/// A row that repeats an earlier row's cell is linked only to itself, at the centre. So the table
/// with its taps mirrored is its own reverse. Otherwise this is `sparse_links`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_submanifold_links(
    cells: *const inb_tensor,
    options: *const inb_submanifold_links_options,
    links: *const inb_tensor,
    order: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_submanifold_links_options>())?;
        let options = ops::sparse::SubmanifoldLinksOptions {
            batch: given.batch,
            grid: given.grid,
            kernel: given.kernel,
            dilation: given.dilation,
        };
        let cells = CALL.required("cells", cells)?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let length_n = cells.shape()[0];
        let links = CALL.required("links", links)?;
        let order = CALL.optional("order", order)?;
        let call = read_call(call)?;
        let job = ops::sparse::links::submanifold_links(cells.clone(), options)?;
        links.check(&[Dtype::I32], [Is(length_n), Is(volume(given.kernel))])?;
        if let Some(order) = &order {
            order.check(&[Dtype::I32], [Is(length_n), Is(2)])?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&cells)],
            outputs: &[Some(&links), order.as_ref()],
            count: None,
        })?;
        job.run(links, order, &call, path)
    })
}

/// The workspace size for `inb_submanifold_links`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_submanifold_links_query(
    cells: *const inb_tensor,
    options: *const inb_submanifold_links_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_submanifold_links_options>())?;
        let options = ops::sparse::SubmanifoldLinksOptions {
            batch: given.batch,
            grid: given.grid,
            kernel: given.kernel,
            dilation: given.dilation,
        };
        let cells = QUERY.required("cells", cells)?;
        cells.check(INTEGERS, [Any("N"), Between(2, 5)])?;
        let job = ops::sparse::links::submanifold_links(cells, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// The same links as seen from the input rows, for inverse layers and for gradients.
///
///   links    i32 [M, K]; the input row of each output row and tap, or -1
///   reverse  i32 [rows, K]; out: the output row that reads each input row at each tap, or -1
///   order    i32 [rows, 2], or null; out: an order of those rows in which `sparse_conv` is fast
///
/// A link is out of range if it is neither -1 nor below `rows`, or if another row has the same link
/// at the same tap.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_reverse_links(
    links: *const inb_tensor,
    options: *const inb_reverse_links_options,
    reverse: *const inb_tensor,
    order: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_reverse_links_options>())?;
        let options = ops::sparse::ReverseLinksOptions { rows: given.rows };
        let links = CALL.required("links", links)?;
        links.check(&[Dtype::I32], [Any("M"), Between(1, 65536)])?;
        let length_k = links.shape()[1];
        let reverse = CALL.required("reverse", reverse)?;
        let order = CALL.optional("order", order)?;
        let call = read_call(call)?;
        let job = ops::sparse::links::reverse_links(links.clone(), options)?;
        reverse.check(&[Dtype::I32], [Is(i64::from(given.rows)), Is(length_k)])?;
        if let Some(order) = &order {
            order.check(&[Dtype::I32], [Is(i64::from(given.rows)), Is(2)])?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&links)],
            outputs: &[Some(&reverse), order.as_ref()],
            count: None,
        })?;
        job.run(reverse, order, &call, path)
    })
}

/// The workspace size for `inb_reverse_links`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_reverse_links_query(
    links: *const inb_tensor,
    options: *const inb_reverse_links_options,
    out_workspace_bytes: *mut usize,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_reverse_links_options>())?;
        let options = ops::sparse::ReverseLinksOptions { rows: given.rows };
        let links = QUERY.required("links", links)?;
        links.check(&[Dtype::I32], [Any("M"), Between(1, 65536)])?;
        let job = ops::sparse::links::reverse_links(links, options)?;
        store(out_workspace_bytes, job.workspace_bytes());
        Ok(())
    })
}

/// Options of `inb_sparse_pool` or `inb_sparse_pool_backward`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct inb_sparse_pool_options {
    /// `sizeof(inb_sparse_pool_options)`.
    pub size: u32,
    /// How the rows of a voxel or a segment are combined.
    pub reduce: inb_reduce,
}

/// Sparse pooling: combines the input rows that each output row is linked to, in the order of their
/// taps. Needs no workspace.
///
///   features  real [N, C]
///   links     i32 [M, K]; the input row of each output row and tap, or -1
///   out       as features [M, C]; out
///   winners   i32 [M, C], or null; out: the first tap that has the maximum or minimum, or else -1
///   counts    i32 [M], or null; out: each row's links
///
/// A row with no links is 0, for a maximum and a minimum too. A link that is neither -1 nor a row
/// is out of range, and makes its output row NaN.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_pool(
    features: *const inb_tensor,
    links: *const inb_tensor,
    options: *const inb_sparse_pool_options,
    out: *const inb_tensor,
    winners: *const inb_tensor,
    counts: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_pool_options>())?;
        let options =
            ops::sparse::SparsePoolOptions { reduce: read_reduce("reduce", given.reduce)? };
        let features = CALL.required("features", features)?;
        let links = CALL.required("links", links)?;
        features.check(REALS, [Any("N"), Any("C")])?;
        let length_c = features.shape()[1];
        links.check(&[Dtype::I32], [Any("M"), Between(1, 65536)])?;
        let length_m = links.shape()[0];
        let out = CALL.required("out", out)?;
        let winners = CALL.optional("winners", winners)?;
        let counts = CALL.optional("counts", counts)?;
        let call = read_call(call)?;
        out.check(&[features.dtype()], [Is(length_m), Is(length_c)])?;
        if let Some(winners) = &winners {
            winners.check(&[Dtype::I32], [Is(length_m), Is(length_c)])?;
        }
        if let Some(counts) = &counts {
            counts.check(&[Dtype::I32], [Is(length_m)])?;
        }
        let path = call.path(Operands {
            inputs: &[Some(&features), Some(&links)],
            outputs: &[Some(&out), winners.as_ref(), counts.as_ref()],
            count: None,
        })?;
        ops::sparse::pool::sparse_pool(features, links, options, out, winners, counts, &call, path)
    })
}

/// The gradient of the features of `sparse_pool`. Needs no workspace.
///
///   grad_out       real [M, C]
///   reverse        i32 [N, K]; from `reverse_links`
///   winners        i32 [M, C], or null; a maximum or minimum needs them
///   counts         i32 [M], or null; a mean needs them
///   grad_features  as grad_out [N, C]; out
///
/// Links are checked as there. For a row that is linked, a winner that is no tap is out of range,
/// and so is a count outside 1 to K.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn inb_sparse_pool_backward(
    grad_out: *const inb_tensor,
    reverse: *const inb_tensor,
    winners: *const inb_tensor,
    counts: *const inb_tensor,
    options: *const inb_sparse_pool_options,
    grad_features: *const inb_tensor,
    call: *const inb_call,
) -> inb_status {
    // SAFETY: the header's contract.
    guard(|| unsafe {
        let given = read_sized("options", options, size_of::<inb_sparse_pool_options>())?;
        let options =
            ops::sparse::SparsePoolOptions { reduce: read_reduce("reduce", given.reduce)? };
        let grad_out = CALL.required("grad_out", grad_out)?;
        let reverse = CALL.required("reverse", reverse)?;
        let winners = CALL.optional("winners", winners)?;
        let counts = CALL.optional("counts", counts)?;
        grad_out.check(REALS, [Any("M"), Any("C")])?;
        let length_m = grad_out.shape()[0];
        let length_c = grad_out.shape()[1];
        reverse.check(&[Dtype::I32], [Any("N"), Between(1, 65536)])?;
        let length_n = reverse.shape()[0];
        if let Some(winners) = &winners {
            winners.check(&[Dtype::I32], [Is(length_m), Is(length_c)])?;
        }
        if let Some(counts) = &counts {
            counts.check(&[Dtype::I32], [Is(length_m)])?;
        }
        let grad_features = CALL.required("grad_features", grad_features)?;
        let call = read_call(call)?;
        grad_features.check(&[grad_out.dtype()], [Is(length_n), Is(length_c)])?;
        let path = call.path(Operands {
            inputs: &[Some(&grad_out), Some(&reverse), winners.as_ref(), counts.as_ref()],
            outputs: &[Some(&grad_features)],
            count: None,
        })?;
        ops::sparse::pool::sparse_pool_backward(
            grad_out,
            reverse,
            winners,
            counts,
            options,
            grad_features,
            &call,
            path,
        )
    })
}
