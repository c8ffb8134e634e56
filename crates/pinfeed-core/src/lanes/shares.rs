//! Which lane reads what.
//!
//! A source's parts lie end to end on one line, which is cut into equal pieces without regard to their ends. So
//! it makes no difference whether the same bytes are in one file or in many.

use std::ops::Range;

use super::source::{Part, Positions};
use super::stage::Place;

/// The most pieces in a lane's share.
const MAX_PIECES: u64 = 64;

pub(super) struct Line {
    parts: Vec<Part>,
    /// Where each part starts, and where the last ends.
    starts: Vec<u128>,
    grain: u128,
}

/// The piece with this `number` of `count`.
#[derive(Clone, Copy)]
pub(super) struct Piece {
    number: u128,
    count: u128,
}

impl Line {
    pub fn new(parts: Vec<Part>, grain: u64) -> Self {
        let mut starts = vec![0];
        parts.iter().for_each(|part| starts.push(starts[starts.len() - 1] + u128::from(part.size)));
        // Pieces of twice a sequential part's size take it whole.
        let grain = u128::from(grain.max(1)).max(2 * largest_sequential(&parts));
        Self { parts, starts, grain }
    }

    fn len(&self) -> u128 {
        self.starts[self.parts.len()]
    }

    /// The share of the line that its largest sequential part takes.
    pub fn most_in_sequence(&self) -> f64 {
        largest_sequential(&self.parts) as f64 / self.len().max(1) as f64
    }

    /// The pieces that a lane reads in one pass, in order. Each pass moves the shares on by one lane, so that
    /// a short share is not repeated more often than a long one.
    pub fn share(&self, place: &Place, lanes: u64) -> Vec<Piece> {
        let each = (self.len() / (self.grain * u128::from(lanes))).clamp(1, MAX_PIECES.into());
        let (lanes, each) = (u128::from(lanes), if place.is_shuffled { each } else { 1 });
        let first = (u128::from(reversed(place.lane, lanes as u64)) + u128::from(place.pass)) % lanes;
        let piece = |round| Piece { number: round * lanes + first, count: each * lanes };
        let mut pieces = Vec::from_iter((0..each).map(piece));
        place.rng_of_pieces().shuffle(&mut pieces);
        pieces
    }

    /// The parts that `piece` touches.
    pub fn parts_in(&self, Piece { number, count }: Piece) -> Range<usize> {
        let (from, to) = (self.len() * number, self.len() * (number + 1));
        self.starts[1..].partition_point(|end| end * count <= from)
            ..self.starts[..self.parts.len()].partition_point(|start| start * count < to)
    }

    /// What `piece` has of `part`, which it touches.
    pub fn positions(&self, Piece { number, count }: Piece, part: usize) -> Option<Positions> {
        // In units of 1 / count, every cut is a whole number.
        let (start, size) = (self.starts[part] * count, u128::from(self.parts[part].size) * count);
        let cuts = [number, number + 1].map(|cut| (self.len() * cut).saturating_sub(start).min(size));
        let (range, hashes) = if self.parts[part].is_seekable {
            (cuts.map(|cut| cut.div_ceil(count) as u64), [0, Positions::HASHES])
        } else if 2 * size <= self.len() {
            ([0, u64::MAX], cuts.map(|cut| if cut > size / 2 { Positions::HASHES } else { 0 }))
        } else {
            ([0, u64::MAX], cuts.map(|cut| (cut * u128::from(Positions::HASHES) / size) as u64))
        };
        (range[0] < range[1] && hashes[0] < hashes[1])
            .then(|| Positions { range: range[0]..range[1], hashes: hashes[0]..hashes[1] })
    }

    /// How much of `piece` lies before a record. A sequential part does not tell how much of it has been read.
    pub fn fraction_before(&self, Piece { number, count }: Piece, part: usize, position: u64) -> f64 {
        let on_line = self.starts[part] + if self.parts[part].is_seekable { position.into() } else { 0 };
        (on_line * count).saturating_sub(self.len() * number) as f64 / self.len() as f64
    }

    /// What tells a record from all others, however the same data is cut into seekable parts.
    pub fn key(&self, part: usize, position: u64) -> [u64; 2] {
        let start = self.starts[part] as u64;
        if self.parts[part].is_seekable { [start.wrapping_add(position), 0] } else { [start, position] }
    }
}

fn largest_sequential(parts: &[Part]) -> u128 {
    parts.iter().filter(|part| !part.is_seekable).map(|part| part.size.into()).max().unwrap_or(0)
}

/// `lane` with its digits reversed, in the base of the prime factors of `lanes`. A rank's lanes are a world apart,
/// and this makes their pieces neighbours, so that few ranks share a part.
fn reversed(mut lane: u64, mut lanes: u64) -> u64 {
    let mut reversed = 0;
    while let Some(base) = (2..=lanes).find(|&base| lanes.is_multiple_of(base)) {
        (reversed, lane, lanes) = (reversed * base + lane % base, lane / base, lanes / base);
    }
    reversed
}
