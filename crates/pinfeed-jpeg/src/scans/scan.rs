//! Reading one scan's share of a row.

use std::ops::Range;

use super::bits::BitReader;
use super::blocks::{BandReader, Outcome, first_dc};
use super::row::Row;
use super::table::Table;
use crate::Error;
use crate::entropy::{BitStream, SURPLUS};
use crate::header::{Frame, Part, ScanHeader};
use crate::kernels::{Block, InstructionSet};

/// All that is needed to go on with a scan, given the row.
#[derive(Clone, Copy, Default)]
pub struct Cursor {
    pub bit: usize,
    /// How many more blocks have nothing new in the band.
    pub ended: u32,
    /// The last DC coefficient of each of the scan's components.
    pub dc: [i16; 3],
}

/// A component of a scan.
#[derive(Default)]
struct Member {
    component: usize,
    dc: Table,
    ac: Table,
}

#[derive(Default)]
pub struct Scan {
    cursor: Cursor,
    part: Part,
    band: (u32, u32),
    low_bit: u8,
    /// Those past `member_count` are only kept for their memory.
    members: Vec<Member>,
    member_count: usize,
    units: usize,
    restart_interval: usize,
    /// Its restart intervals among those of the stream.
    intervals: Range<usize>,
    /// What follows its last MCU, if that is much. Known once its last row is read.
    pub spare_bytes: usize,
}

impl Scan {
    /// Takes the place of an earlier file's scan, and adds its data to `stream`. Returns what follows the data.
    pub fn load<'a>(&mut self, header: ScanHeader<'a>, stream: &mut BitStream) -> &'a [u8] {
        let ScanHeader { part, band, low_bit, members, units, restart_interval, data } = header;
        (self.part, self.band, self.low_bit) =
            (part, (*band.start().max(&1) as u32, *band.end() as u32), low_bit);
        (self.member_count, self.units, self.restart_interval) = (members.len(), units, restart_interval);
        self.members.resize_with(members.len().max(self.members.len()), Member::default);
        for (member, (component, [dc, ac])) in self.members.iter_mut().zip(members) {
            member.component = component;
            dc.into_iter().for_each(|code| member.dc.rebuild(code, Part::FirstDc));
            ac.into_iter().for_each(|code| member.ac.rebuild(code, part));
        }
        let (first, rest) =
            (stream.intervals(), stream.append(data, units.div_ceil(restart_interval), usize::MAX));
        self.intervals = first..stream.intervals();
        self.cursor =
            Cursor { bit: stream.interval(first).map_or(0, |bits| bits.start), ..Cursor::default() };
        rest
    }

    pub fn cursor(&self) -> Cursor {
        self.cursor
    }

    /// With whether it has predictors, and not ended blocks.
    pub fn cursor_to_set(&mut self) -> (&mut Cursor, bool) {
        (&mut self.cursor, matches!(self.part, Part::Whole | Part::FirstDc))
    }

    /// Adds what it has of the row with this `number`, at whose start its cursor stands.
    pub fn read_row(
        &mut self,
        set: InstructionSet,
        frame: &Frame,
        stream: &BitStream,
        number: usize,
        row: &mut Row,
    ) -> Result<(), Error> {
        let damaged = |cause| Error::BadScan { row: number + 1, rows: frame.rows, cause };
        let in_row = match self.member_count {
            1 => row.layout.in_lines[self.members[0].component].len(),
            _ => frame.columns,
        };
        let (start, end) = (number * in_row, self.units.min((number + 1) * in_row));
        let mut unit = start;
        while unit < end {
            let interval = unit / self.restart_interval;
            let is_last_found = interval + 1 >= self.intervals.len();
            let found = self.intervals.clone().nth(interval).and_then(|interval| stream.interval(interval));
            let bits = found.ok_or(damaged("a restart marker is missing or out of turn"))?;
            if unit == interval * self.restart_interval {
                self.cursor = Cursor { bit: bits.start, ..Cursor::default() };
            }
            let interval_end = self.units.min((interval + 1) * self.restart_interval);
            let units = unit - start..end.min(interval_end) - start;
            unit += units.len();
            let outcome = self.read_units(set, stream, units, row);
            // A code may take 16 bits, so a fault this near the end comes from the bits that are missing.
            if self.cursor.bit + 16 * usize::from(outcome.is_err()) > bits.end {
                let cut = Error::CutScan { complete: number, rows: frame.rows };
                return Err(if is_last_found { cut } else { damaged("a restart marker comes too early") });
            }
            outcome.map_err(damaged)?;
            if unit == interval_end {
                self.spare_bytes = stream.spare_bytes(self.cursor.bit..bits.end);
                let ends_file = unit == self.units && self.intervals.end == stream.intervals();
                if self.spare_bytes > 0 && !(ends_file && stream.is_closed_at(self.cursor.bit)) {
                    return Err(damaged(SURPLUS));
                }
            }
        }
        Ok(())
    }

    fn read_units(
        &mut self,
        set: InstructionSet,
        stream: &BitStream,
        units: Range<usize>,
        row: &mut Row,
    ) -> Outcome {
        // A function for each, so that its loop has the registers to itself.
        macro_rules! each_block {
            (|$bits:ident, $cursor:ident, $member:pat_param, $nonzero:pat_param, $block:ident| $read:expr) => {
                set.run(
                    #[inline(always)]
                    || {
                        let (mut reader, mut cursor) =
                            (BitReader::at(stream.bits(), self.cursor.bit), self.cursor);
                        let outcome = self.visit(
                            units,
                            row,
                            #[inline(always)]
                            |$member, $nonzero, $block| {
                                let ($bits, $cursor) = (&mut reader, &mut cursor);
                                $read
                            },
                        );
                        self.cursor = Cursor { bit: reader.bit(), ..cursor };
                        outcome
                    },
                )
            };
        }
        match self.part {
            Part::FirstDc => {
                each_block!(|bits, cursor, member, _, block| self.read_dc(bits, cursor, member, block))
            }
            Part::RefinedDc => each_block!(|bits, _cursor, _, _, block| {
                bits.refill();
                let bit = (bits.take(1) as i16) << self.low_bit;
                block.into_iter().for_each(|block| block.0[0] |= bit);
                Ok(())
            }),
            Part::FirstAc => each_block!(|bits, cursor, _, nonzero, block| {
                self.band(0).first_ac(bits, &mut cursor.ended, nonzero, block)
            }),
            Part::RefinedAc => each_block!(|bits, cursor, _, nonzero, block| {
                self.band(0).refined_ac(bits, &mut cursor.ended, nonzero, block)
            }),
            Part::Whole => each_block!(|bits, cursor, member, nonzero, block| {
                let mut block = block;
                self.read_dc(bits, cursor, member, block.as_deref_mut())?;
                self.band(member).first_ac(bits, &mut 0, nonzero, block)
            }),
        }
    }

    /// Calls `read` for each block of these units of the row, with the number of its member.
    #[inline(always)]
    fn visit(
        &self,
        units: Range<usize>,
        Row { nonzero, kept, first_kept, layout }: &mut Row,
        mut read: impl FnMut(usize, &mut u64, Option<&mut Block>) -> Outcome,
    ) -> Outcome {
        let (nonzero, kept, first_kept) = (&mut nonzero[..], &mut kept[..], *first_kept);
        if self.member_count == 1 {
            for &place in &layout.in_lines[self.members[0].component][units] {
                // Two calls, so that each is compiled for its case.
                match kept.get_mut((place as usize).wrapping_sub(first_kept)) {
                    Some(block) => read(0, &mut nonzero[place as usize], Some(block))?,
                    None => read(0, &mut nonzero[place as usize], None)?,
                }
            }
            return Ok(());
        }
        for first in units.map(|mcu| mcu * layout.mcu_blocks) {
            for (number, member) in self.members[..self.member_count].iter().enumerate() {
                for place in layout.in_mcu[member.component].clone().map(|block| first + block) {
                    read(number, &mut nonzero[place], kept.get_mut(place.wrapping_sub(first_kept)))?;
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn read_dc(
        &self,
        bits: &mut BitReader,
        cursor: &mut Cursor,
        member: usize,
        block: Option<&mut Block>,
    ) -> Outcome {
        first_dc(bits, &self.members[member].dc, &mut cursor.dc[member])?;
        block.into_iter().for_each(|block| block.0[0] = cursor.dc[member] << self.low_bit);
        Ok(())
    }

    #[inline(always)]
    fn band(&self, member: usize) -> BandReader<'_> {
        BandReader {
            table: &self.members[member].ac,
            first: self.band.0,
            last: self.band.1,
            low_bit: self.low_bit,
        }
    }
}
