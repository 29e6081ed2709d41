//! 3 x 3 matrices, by rows. An affine one ends in 0, 0, 1.

use crate::error::Result;

/// From output to source, rounded to f32. All NaN if that takes an inverse which does not exist.
/// The operations are those of `kernels/image/warp_mapping.cuh`.
pub fn to_source(m: [f64; 9], is_inverse: bool) -> [f32; 9] {
    if is_inverse {
        return m.map(|entry| entry as f32);
    }
    let adjugate: [f64; 9] = std::array::from_fn(|i| {
        let at = |down, across| m[(i + down) % 3 * 3 + (i / 3 + across) % 3];
        at(1, 1) * at(2, 2) - at(1, 2) * at(2, 1)
    });
    let determinant = m[0] * adjugate[0] + m[1] * adjugate[3] + m[2] * adjugate[6];
    let is_regular = determinant != 0.0 && determinant.is_finite();
    let scale = if is_regular { 1.0 / determinant } else { f64::NAN };
    adjugate.map(|entry| (entry * scale) as f32)
}

/// The first two rows of `cv::cuda::rotate`'s matrix.
pub fn rotation(degrees: f64, x_shift: f64, y_shift: f64) -> Result<[f64; 6]> {
    for (name, value) in [("degrees", degrees), ("x_shift", x_shift), ("y_shift", y_shift)] {
        ensure!(
            value.is_finite(),
            INB_ERROR_INVALID_ARGUMENT,
            "{name} is {value}; it must be finite"
        );
    }
    // Whole quarter turns are taken out first, since no float is pi / 2.
    let turn = degrees % 360.0;
    let quarters = (turn / 90.0).round();
    let (mut sin, mut cos) = (turn - 90.0 * quarters).to_radians().sin_cos();
    for _ in 0..(quarters as i32).rem_euclid(4) {
        (sin, cos) = (cos, -sin);
    }
    Ok([cos, sin, x_shift, -sin, cos, y_shift])
}
