//! Reading all scans of a file, row by row.

use std::ops::Range;

use super::index;
use super::row::Row;
use super::scan::{Cursor, Scan};
use crate::Error;
use crate::crop::Crop;
use crate::entropy::BitStream;
use crate::header::Frame;
use crate::kernels::{Block, InstructionSet};

#[derive(Default)]
pub struct ScanReader {
    /// Those past `count` are only kept for their memory.
    scans: Vec<Scan>,
    count: usize,
    row: Row,
    /// The cursors of all scans at the start of each row that has been read.
    cursors: Vec<Cursor>,
    index: Vec<u8>,
}

impl ScanReader {
    /// Copies all scans into `stream`, and stands at their start. Returns the frame with its quantisation.
    pub fn load<'a>(&mut self, frame: &Frame<'a>, stream: &mut BitStream) -> Result<Frame<'a>, Error> {
        self.count = 0;
        stream.clear();
        let frame = frame.read_scans(|header| {
            self.count += 1;
            self.scans.resize_with(self.count.max(self.scans.len()), Scan::default);
            self.scans[self.count - 1].load(header, stream)
        });
        stream.finish();
        frame
    }

    /// Moves on to the nearest row that `index` has for `crop`, and returns the rows that are then to be read.
    pub fn seek(&mut self, frame: &Frame, crop: &Crop, index: &[u8]) -> Result<Range<usize>, Error> {
        let cursors = self.scans[..self.count].iter_mut().map(Scan::cursor_to_set);
        Ok(index::seek(frame, index, crop.rows.start, cursors)?..crop.rows.end)
    }

    /// Reads `rows`, at whose start it stands. `take` is given the blocks of each of the crop's, and leaves them zero.
    pub fn read(
        &mut self,
        (set, frame, stream): (InstructionSet, &Frame, &BitStream),
        rows: Range<usize>,
        crop: Option<&Crop>,
        mut take: impl FnMut(usize, &mut [Block]),
    ) -> Result<(), Error> {
        self.row.prepare(frame);
        self.cursors.clear();
        for number in rows {
            let crop = crop.filter(|crop| crop.rows.contains(&number));
            self.row.start(crop.map_or(0..0, |crop| crop.columns.clone()));
            for scan in &mut self.scans[..self.count] {
                self.cursors.push(scan.cursor());
                scan.read_row(set, frame, stream, number, &mut self.row)?;
            }
            if crop.is_some() {
                take(number, &mut self.row.kept);
            }
        }
        Ok(())
    }

    /// After all rows have been read, what follows the last scan's last MCU, if that is much.
    pub fn spare_bytes(&self) -> usize {
        self.scans[..self.count].last().map_or(0, |scan| scan.spare_bytes)
    }

    /// After all rows have been read, the densest index that fits `allowance`.
    pub fn index(&mut self, allowance: usize) -> Option<&[u8]> {
        index::write(&self.cursors, self.count, allowance, &mut self.index).map(|()| &*self.index)
    }
}
