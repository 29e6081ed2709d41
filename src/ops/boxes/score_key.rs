//! Sort keys for scores. Ascending keys are falling scores; NaN comes first, and the two zeros tie.

pub fn score_key(score: f64) -> u64 {
    match score {
        _ if score.is_nan() => 0,
        _ if score < 0.0 => score.to_bits(),
        _ => score.abs().to_bits() ^ (u64::MAX >> 1),
    }
}
