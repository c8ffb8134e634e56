//! The seek index of a plain file: a few entries for each row of MCUs, packed into bits.
//!
//! This is a stored format, which `docs/jpeg.md` describes.

use crate::{
    Error,
    crop::Crop,
    entropy::{Entry, RowStart},
    header::Frame,
    packed::{pack, unpack, width_of},
};

const FORMAT: u8 = 1;
const FIXED_BYTES: usize = 12;
const MAX_WIDTHS: [u8; 4] = [32, 16, 16, 16];

fn index_len(rows: usize, per_row: usize, entry_bits: usize) -> usize {
    FIXED_BYTES + 2 * (per_row - 1) + (rows * per_row * entry_bits).div_ceil(8)
}

/// The most that row starts take, for any file made from 8-bit samples. They are usually a quarter smaller.
pub fn row_starts_bound(frame: &Frame) -> usize {
    // A DC coefficient is eight times a mean of samples, so they span 2,048 before quantisation.
    let dc = frame.components().iter().map(|component| 2048 / usize::from(component.step(0).max(1)) + 2);
    let widths = dc.chain([8 * frame.scan.len()]).map(|largest| usize::from(width_of(largest)));
    index_len(frame.rows, 1, widths.sum())
}

/// How the entries are packed.
struct Packing {
    widths: [u8; 4],
    bases: [i16; 3],
}

impl Packing {
    fn fitting(entries: impl Iterator<Item = Entry>) -> Self {
        // The first entry's predictors are 0, so 0 is within every range.
        let (mut bit, mut farthest, mut low, mut high) = (0, 0, [0; 3], [0; 3]);
        for entry in entries {
            farthest = farthest.max(entry.bit - bit);
            bit = entry.bit;
            low = std::array::from_fn(|c| entry.dc[c].min(low[c]));
            high = std::array::from_fn(|c| entry.dc[c].max(high[c]));
        }
        let [y, cb, cr] = std::array::from_fn(|c| width_of(high[c].abs_diff(low[c]).into()));
        Self { widths: [width_of(farthest as usize), y, cb, cr], bases: low }
    }

    fn entry_bits(&self) -> usize {
        self.widths.iter().map(|&width| usize::from(width)).sum()
    }
}

/// Builds indexes, and keeps the last.
#[derive(Default)]
pub struct IndexWriter {
    columns: Vec<usize>,
    bytes: Vec<u8>,
}

impl IndexWriter {
    /// The densest index that fits `allowance`, from the entries of all MCUs.
    pub fn write(&mut self, frame: &Frame, entries: &[Entry], allowance: usize) -> Option<&[u8]> {
        let mut fits = |per_row| {
            self.place_columns(frame, per_row);
            let packing = Packing::fitting(chosen(frame, &self.columns, entries));
            (index_len(frame.rows, self.columns.len(), packing.entry_bits()) <= allowance).then_some(packing)
        };
        fits(1)?;
        // Doubles, then halves the gap, so that the time follows the allowance and not the picture's width.
        let (mut enough, mut too_many) = (1, frame.columns.min(u8::MAX.into()) + 1);
        while enough + 1 < too_many {
            let per_row = (2 * enough).min(enough.midpoint(too_many));
            *if fits(per_row).is_some() { &mut enough } else { &mut too_many } = per_row;
        }
        let packing = fits(enough)?;
        self.pack(frame, entries, &packing);
        Some(&self.bytes)
    }

    /// Only a crop's left edge needs an entry, and left edges crowd to the left: so do the columns.
    fn place_columns(&mut self, frame: &Frame, per_row: usize) {
        let count = per_row as f64;
        let span = frame.columns as f64 * count / (count + 1.0);
        self.columns.clear();
        self.columns
            .extend((0..per_row).map(|n| n.max((span * (1.0 - (1.0 - n as f64 / count).sqrt())) as usize)));
        self.columns.dedup();
    }

    fn pack(&mut self, frame: &Frame, entries: &[Entry], packing: &Packing) {
        let bytes = &mut self.bytes;
        bytes.clear();
        bytes.extend([FORMAT, self.columns.len() as u8]);
        bytes.extend(packing.widths);
        bytes.extend(packing.bases.iter().flat_map(|base| base.to_le_bytes()));
        bytes.extend(self.columns[1..].iter().flat_map(|&column| (column as u16).to_le_bytes()));
        let mut bit = 0;
        let fields = chosen(frame, &self.columns, entries).flat_map(|entry| {
            let [y, cb, cr] = std::array::from_fn(|c| entry.dc[c].abs_diff(packing.bases[c]).into());
            [entry.bit - std::mem::replace(&mut bit, entry.bit), y, cb, cr].into_iter().zip(packing.widths)
        });
        pack(fields, bytes);
    }
}

fn chosen(frame: &Frame, columns: &[usize], entries: &[Entry]) -> impl Iterator<Item = Entry> {
    entries.chunks_exact(frame.columns).flat_map(move |row| columns.iter().map(|&column| row[column]))
}

/// An index whose shape suits its file. Its entries may still be anything.
pub struct Index<'a> {
    packing: Packing,
    /// The columns after the first.
    columns: &'a [[u8; 2]],
    packed: &'a [u8],
}

impl<'a> Index<'a> {
    pub fn parse(frame: &Frame, bytes: &'a [u8]) -> Result<Self, Error> {
        let Some((&[FORMAT, per_row @ 1..=u8::MAX, w0, w1, w2, w3, ref bases @ ..], rest)) =
            bytes.split_first_chunk::<FIXED_BYTES>()
        else {
            return Err(Error::BadIndex);
        };
        let bases = std::array::from_fn(|c| i16::from_le_bytes([bases[2 * c], bases[2 * c + 1]]));
        let packing = Packing { widths: [w0, w1, w2, w3], bases };
        if packing.widths.iter().zip(MAX_WIDTHS).any(|(&width, most)| width > most)
            || bytes.len() != index_len(frame.rows, per_row.into(), packing.entry_bits())
        {
            return Err(Error::BadIndex);
        }
        let (columns, packed) = rest.split_at(2 * usize::from(per_row - 1));
        let index = Self { packing, columns: columns.as_chunks().0, packed };
        let is_rising = index.columns().chain([frame.columns]).is_sorted_by(|left, right| left < right);
        is_rising.then_some(index).ok_or(Error::BadIndex)
    }

    fn columns(&self) -> impl Iterator<Item = usize> + use<'a> {
        [0].into_iter().chain(self.columns.iter().map(|&column| u16::from_le_bytes(column).into()))
    }

    /// Adds the nearest start for each of the crop's rows, and returns the bits of the scan that they need.
    pub fn seek(&self, frame: &Frame, crop: &Crop, starts: &mut Vec<RowStart>) -> usize {
        let per_row = self.columns.len() + 1;
        let usable = self.columns().enumerate().take_while(|&(_, column)| column <= crop.columns.start);
        let (nearest, column) = usable.last().unwrap_or_default();
        let (mut bit, mut summed) = (0u32, 0);
        let mut bit_of = |entry| {
            bit = (summed..=entry).fold(bit, |bit, entry| bit.wrapping_add(self.field(entry, 0)));
            summed = entry + 1;
            bit
        };
        starts.extend(crop.rows.clone().map(|row| {
            let entry = row * per_row + nearest;
            let dc =
                std::array::from_fn(|c| self.packing.bases[c].wrapping_add(self.field(entry, 1 + c) as i16));
            RowStart { row, column, entry: Entry { bit: bit_of(entry), dc } }
        }));
        if crop.rows.end < frame.rows { bit_of(crop.rows.end * per_row) as usize } else { usize::MAX }
    }

    fn field(&self, entry: usize, field: usize) -> u32 {
        let widths = self.packing.widths.map(usize::from);
        let bit = entry * self.packing.entry_bits() + widths[..field].iter().sum::<usize>();
        unpack(self.packed, bit, self.packing.widths[field])
    }
}
