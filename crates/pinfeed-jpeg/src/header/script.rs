//! The scans of a file that may have several, and the rules by which they add up to a picture.

use std::ops::RangeInclusive;

use super::Frame;
use super::segments::{CodeSpec, PROGRESSIVE, Segments};
use crate::Error;

/// Encoders write about 10.
pub const MAX_SCANS: usize = 256;
/// The most blocks in an MCU of several components.
const MAX_BLOCKS: usize = 10;
/// In place of a coefficient's lowest known bit.
const UNSEEN: u8 = u8::MAX;

/// What a scan holds of each block.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Part {
    /// All of it, as in a sequential file.
    #[default]
    Whole,
    FirstDc,
    /// One more bit of the DC coefficient.
    RefinedDc,
    FirstAc,
    RefinedAc,
}

/// One scan's header, with the tables that were in force for it.
pub struct ScanHeader<'a> {
    pub part: Part,
    /// The coefficients, in zigzag order. They are at least one, and none is past 63.
    pub band: RangeInclusive<usize>,
    /// The lowest bit of them that it holds, at most 13.
    pub low_bit: u8,
    /// Each component's number, with whichever of its DC and AC codes the scan uses.
    pub members: Vec<(usize, [Option<CodeSpec<'a>>; 2])>,
    /// Its MCUs, which in a scan of one component are single blocks.
    pub units: usize,
    pub restart_interval: usize,
    /// The rest of the file, from the scan's first byte.
    pub data: &'a [u8],
}

impl<'a> Frame<'a> {
    /// Gives each scan to `take`, which returns what follows its data. Returns the frame with its quantisation.
    ///
    /// The scans must cover every coefficient of every component, once and down to its last bit.
    pub fn read_scans(&self, mut take: impl FnMut(ScanHeader<'a>) -> &'a [u8]) -> Result<Self, Error> {
        let (mut frame, mut segments) = (self.clone(), Segments::read(self.file)?);
        let mut low_bits = [[UNSEEN; 64]; 3];
        for _ in 0..MAX_SCANS {
            let scan = self.scan_header(&segments)?;
            for &(number, _) in &scan.members {
                let is_first = matches!(scan.part, Part::Whole | Part::FirstDc | Part::FirstAc);
                let due = if is_first { UNSEEN } else { scan.low_bit + 1 };
                let known = &mut low_bits[number][scan.band.clone()];
                if known.iter().any(|&bit| bit != due) {
                    return Err(Error::BadHeader("its scans repeat or pass over a part of the picture"));
                }
                known.fill(scan.low_bit);
                if frame.components[number].quantisation.is_empty() {
                    frame.components[number].quantisation = segments.quantisation_of(number)?;
                }
            }
            let is_whole = low_bits[..self.components().len()].as_flattened().iter().all(|&bit| bit == 0);
            match segments.read_to_scan(take(scan)) {
                Ok(true) => {}
                // With no end marker, reading the last scan still shows whether it is all there.
                Ok(false) | Err(Error::CutHeader) if is_whole => return Ok(frame),
                Ok(false) | Err(Error::CutHeader) => return Err(Error::MissingScans),
                Err(other) => return Err(other),
            }
        }
        Err(Error::TooManyScans)
    }

    fn scan_header(&self, segments: &Segments<'a>) -> Result<ScanHeader<'a>, Error> {
        let malformed = Error::BadHeader("its scan header is malformed");
        let [first, last, bits] =
            if segments.process == PROGRESSIVE { segments.progression } else { [0, 63, 0] };
        let (previous_bit, low_bit) = (bits >> 4, bits & 15);
        let part = match (first, last, previous_bit == 0, segments.scanned.len()) {
            _ if segments.process != PROGRESSIVE => Part::Whole,
            _ if first > last || low_bit > 13 || ![0, low_bit + 1].contains(&previous_bit) => {
                return Err(malformed);
            }
            (0, 0, true, _) => Part::FirstDc,
            (0, 0, false, _) => Part::RefinedDc,
            (1.., ..64, true, 1) => Part::FirstAc,
            (1.., ..64, false, 1) => Part::RefinedAc,
            _ => return Err(malformed),
        };

        let mut members: Vec<(usize, _)> = Vec::new();
        for &[id, tables] in segments.scanned {
            let is_it = |number: &usize| {
                segments.components[*number][0] == id && members.iter().all(|member| member.0 != *number)
            };
            let number = (0..self.components().len()).find(is_it).ok_or(malformed.clone())?;
            let needed =
                |code: Result<Option<_>, _>| code?.ok_or(Error::BadHeader("a Huffman table is missing"));
            let dc = matches!(part, Part::Whole | Part::FirstDc).then(|| needed(segments.dc_code(tables)));
            let ac = (last > 0).then(|| needed(segments.ac_code(tables)));
            members.push((number, [dc.transpose()?, ac.transpose()?]));
        }
        let components = members.iter().map(|member| &self.components[member.0]);
        let units = match members.len() {
            1 => components.map(|component| component.columns * component.rows).sum(),
            _ if components.map(|component| component.across * component.down).sum::<usize>()
                <= MAX_BLOCKS =>
            {
                self.mcus()
            }
            _ => return Err(Error::BadHeader("an MCU has more than 10 blocks")),
        };
        let (band, restart_interval) = (first.into()..=last.into(), segments.restart_interval(units));
        Ok(ScanHeader { part, band, low_bit, members, units, restart_interval, data: segments.scan })
    }
}
