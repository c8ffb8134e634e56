//! The pixels inside a polygon, as COCO's own tools choose them.
//!
//! Corners are moved to a grid five times finer than the pixels, and each edge is a line of that grid's points,
//! one for each step along its longer axis. Where a line passes the middle of a column of pixels, the column
//! changes between outside and inside.

use std::ops::Range;

const FINENESS: i64 = 5;

/// The fine point just before the middle of a pixel.
const MIDDLE: i64 = 2;

const MAX_COORDINATE: f64 = 1e8;

/// The most times that the outline of one object may pass the middle of a column.
const MAX_CROSSINGS: usize = 1 << 24;

type Point = [i64; 2];

/// Adds the runs inside a polygon of `x, y, x, y, ...` to those of the same object.
pub fn add_runs(places: &[f64], size: (usize, usize), runs: &mut Vec<Range<u32>>) -> Result<(), String> {
    let (corners, []) = places.as_chunks::<2>() else {
        return Err(format!("a polygon has {} numbers, which are not pairs of x and y", places.len()));
    };
    if let Some(place) = places.iter().find(|place| place.is_nan() || place.abs() > MAX_COORDINATE) {
        return Err(format!(
            "a polygon has the coordinate {place}; each must be within {MAX_COORDINATE:e} of 0"
        ));
    }
    let fine = |corner: &[f64; 2]| corner.map(|place| (FINENESS as f64 * place + 0.5) as i64);
    let mut changes = Vec::new();
    for (from, to) in corners.iter().zip(corners.iter().cycle().skip(1)) {
        cross(fine(from), fine(to), size, &mut changes);
        if changes.len() + 2 * runs.len() > MAX_CROSSINGS {
            return Err(format!("its outline crosses columns of pixels more than {MAX_CROSSINGS} times"));
        }
    }
    changes.sort_unstable();
    // A closed outline crosses each column an even number of times.
    runs.extend(changes.as_chunks().0.iter().map(|&[start, end]| start..end));
    Ok(())
}

/// Notes the offsets, counted down the columns, at which an edge makes a change.
fn cross(from: Point, to: Point, (height, width): (usize, usize), changes: &mut Vec<u32>) {
    let along = usize::from((to[0] - from[0]).abs() < (to[1] - from[1]).abs());
    // Rounding depends on where a line starts, which is its lower end.
    let (start, end) = if from[along] <= to[along] { (from, to) } else { (to, from) };
    let steps = end[along] - start[along];
    let slope = (end[1 - along] - start[1 - along]) as f64 / steps as f64;
    let across = |step: i64| (start[1 - along] as f64 + slope * step as f64 + 0.5) as i64;

    let pixel_from =
        |fine: i64, len: usize| (fine - MIDDLE + FINENESS - 1).div_euclid(FINENESS).clamp(0, len as i64);
    for column in pixel_from(from[0].min(to[0]), width)..pixel_from(from[0].max(to[0]), width) {
        let middle = column * FINENESS + MIDDLE;
        let y = if along == 0 {
            across(middle - start[0]).min(across(middle + 1 - start[0]))
        } else {
            start[1] + last_step(steps, |step| (across(step) <= middle) == (slope > 0.0))
        };
        changes.push((column * height as i64 + pixel_from(y, height)) as u32);
    }
}

/// The last step that `is_before` a crossing. Step 0 is, and step `steps` is not.
fn last_step(steps: i64, is_before: impl Fn(i64) -> bool) -> i64 {
    let (mut before, mut after) = (0, steps);
    while after - before > 1 {
        let step = before.midpoint(after);
        if is_before(step) { before = step } else { after = step }
    }
    before
}
