//! Covering pixels with a colour, or with another picture's.

use super::level::round;
use crate::geometry::Rect;
use crate::pixels::View;

/// `colour` has a level for each channel.
pub fn fill(levels: &mut [u8], width: usize, rect: &Rect, colour: &[u8]) {
    let channels = colour.len();
    for row in levels.chunks_exact_mut(width * channels).take(rect.y.end).skip(rect.y.start) {
        let span = &mut row[rect.x.start * channels..rect.x.end * channels];
        match *colour {
            [red, green, blue] => span.as_chunks_mut().0.fill([red, green, blue]),
            _ => span.fill(colour[0]),
        }
    }
}

pub fn fill_around(levels: &mut [u8], width: usize, Rect { x, y }: &Rect, colour: &[u8]) {
    let height = levels.len() / (width * colour.len());
    let sides = [
        (0..width, 0..y.start),
        (0..width, y.end..height),
        (0..x.start, y.clone()),
        (x.end..width, y.clone()),
    ];
    for (x, y) in sides {
        fill(levels, width, &Rect { x, y }, colour);
    }
}

#[inline(always)]
pub fn blend(own: View<'_>, other: &[u8], own_share: f32, out: &mut [u8]) {
    let len = own.width * own.channels;
    for ((out, own), other) in out.chunks_exact_mut(len).zip(own.rows()).zip(other.chunks_exact(len)) {
        for ((level, &own), &other) in out.iter_mut().zip(own).zip(other) {
            *level = round(f32::from(other) + (f32::from(own) - f32::from(other)) * own_share);
        }
    }
}

/// Takes the pixels in `rect` from `other`.
pub fn splice(levels: &mut [u8], other: View<'_>, rect: &Rect) {
    let span = rect.x.start * other.channels..rect.x.end * other.channels;
    let rows = levels.chunks_exact_mut(other.width * other.channels).zip(other.rows());
    for (to, from) in rows.take(rect.y.end).skip(rect.y.start) {
        to[span.clone()].copy_from_slice(&from[span.clone()]);
    }
}
