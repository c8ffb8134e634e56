//! The geometry and tables of a JPEG that this decoder reads.

use super::segments::{BASELINE, CodeSpec, EXTENDED, PROGRESSIVE, Segments};
use crate::Error;

/// Places in a scan are counted in bits, and kept in 32 of them.
const MAX_SCAN_BYTES: usize = 500 << 20;

impl CodeSpec<'_> {
    fn is_prefix_code(&self) -> bool {
        let share = |(shorter, &count): (usize, &u8)| u32::from(count) << (15 - shorter);
        self.symbols.len() <= 256 && self.counts.iter().enumerate().map(share).sum::<u32>() <= 1 << 16
    }
}

/// The tables of Y, Cb or Cr. Both codes are prefix codes, and no DC symbol is above 15.
#[derive(Clone, Copy)]
pub struct Component<'a> {
    quantisation: &'a [u8],
    pub dc: CodeSpec<'a>,
    pub ac: CodeSpec<'a>,
}

impl<'a> Component<'a> {
    fn new(segments: &Segments<'a>, number: usize) -> Result<Self, Error> {
        let [_, _, quantisation] = segments.components[number];
        let [_, codes] = segments.scanned[number];
        let quantisation = defined(&segments.quantisation, quantisation)
            .ok_or(Error::BadHeader("a quantisation table is missing"))?;
        // Frames taken from Motion JPEG leave out their codes, and mean the standard's examples.
        let (dc, ac) = defined(&segments.dc_codes, codes >> 4)
            .zip(defined(&segments.ac_codes, codes & 15))
            .ok_or(Error::Unsupported("leaves out its Huffman tables"))?;
        if !dc.is_prefix_code() || !ac.is_prefix_code() || dc.symbols.iter().any(|&size| size > 15) {
            return Err(Error::BadHeader("a Huffman table is impossible"));
        }
        Ok(Self { quantisation, dc, ac })
    }

    /// The quantisation step of the `k`th coefficient in zigzag order.
    pub fn step(&self, k: usize) -> u16 {
        match self.quantisation {
            steps if steps.len() == 64 => steps[k].into(),
            steps => u16::from_be_bytes([steps[2 * k], steps[2 * k + 1]]),
        }
    }
}

fn defined<T: Copy>(tables: &[Option<T>], id: u8) -> Option<T> {
    *tables.get(usize::from(id))?
}

/// A sequential JPEG of one scan, whose MCU is 1, 2 or 4 blocks of Y and, unless grey, one each of Cb and Cr.
#[derive(Clone)]
pub struct Frame<'a> {
    pub width: usize,
    pub height: usize,
    /// Blocks of Y across an MCU: 1 or 2.
    pub across: usize,
    /// Blocks of Y down an MCU: 1 or 2.
    pub down: usize,
    /// MCUs across the picture.
    pub columns: usize,
    /// MCUs down the picture.
    pub rows: usize,
    /// The MCUs from one restart to the next: all of them, if the file has no restarts.
    pub restart_interval: usize,
    /// The rest of the file, from the scan's first byte.
    pub scan: &'a [u8],
    components: [Component<'a>; 3],
    component_count: usize,
}

impl<'a> Frame<'a> {
    pub(super) fn new(segments: &Segments<'a>) -> Result<Self, Error> {
        check_kind(segments).map_err(Error::Unsupported)?;
        let (across, down) = sampling(segments).ok_or(Error::Unsupported("has unusual sampling factors"))?;
        let component_count = segments.components.len();
        let mut components = [Component::new(segments, 0)?; 3];
        for (number, component) in components[..component_count].iter_mut().enumerate().skip(1) {
            *component = Component::new(segments, number)?;
        }
        let (width, height) = (usize::from(segments.width), usize::from(segments.height));
        let (columns, rows) = (width.div_ceil(8 * across), height.div_ceil(8 * down));
        let restart_interval = match segments.restart_interval {
            0 => columns * rows,
            interval => interval.into(),
        };
        let scan = segments.scan;
        Ok(Self {
            width,
            height,
            across,
            down,
            columns,
            rows,
            restart_interval,
            scan,
            components,
            component_count,
        })
    }

    pub fn components(&self) -> &[Component<'a>] {
        &self.components[..self.component_count]
    }

    pub fn mcus(&self) -> usize {
        self.columns * self.rows
    }

    /// The component of each block of an MCU.
    pub fn blocks(&self) -> &'static [usize] {
        match (self.component_count, self.across * self.down) {
            (1, _) => &[0],
            (_, 1) => &[0, 1, 2],
            (_, 2) => &[0, 0, 1, 2],
            _ => &[0, 0, 0, 0, 1, 2],
        }
    }
}

fn check_kind(segments: &Segments) -> Result<(), &'static str> {
    let ids = || segments.components.iter().map(|component| component[0]);
    // The same evidence, in the same order, as libjpeg weighs.
    let is_rgb = !segments.is_jfif && segments.adobe_transform.map_or(ids().eq(*b"RGB"), |code| code == 0);
    match (segments.process, segments.components.len()) {
        (PROGRESSIVE, _) => Err("is progressive"),
        (process, _) if process != BASELINE && process != EXTENDED => {
            Err("is lossless, hierarchical or arithmetic-coded")
        }
        _ if segments.precision != 8 => Err("does not have 8 bits a sample"),
        (_, 2 | 4..) => Err("is neither grey nor of three components"),
        (_, 3) if is_rgb => Err("stores RGB"),
        _ if !ids().eq(segments.scanned.iter().map(|scanned| scanned[0])) => {
            Err("does not hold its components in one scan, in order")
        }
        _ if segments.scan.len() > MAX_SCAN_BYTES => Err("is larger than 500 MiB"),
        _ => Ok(()),
    }
}

fn sampling(segments: &Segments) -> Option<(usize, usize)> {
    match *segments.components {
        // A lone component is not interleaved, so its factors mean nothing.
        [_] => Some((1, 1)),
        [[_, luma @ (0x11 | 0x12 | 0x21 | 0x22), _], [_, 0x11, _], [_, 0x11, _]] => {
            Some((usize::from(luma >> 4), usize::from(luma & 15)))
        }
        _ => None,
    }
}
