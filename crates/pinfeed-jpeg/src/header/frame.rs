//! The geometry and tables of a JPEG that this decoder reads.

use super::segments::{BASELINE, CodeSpec, EXTENDED, PROGRESSIVE, Segments};
use crate::Error;

/// Places in a scan are counted in bits, and kept in 32 of them.
const MAX_SCAN_BYTES: usize = 500 << 20;

/// Y, Cb or Cr.
#[derive(Clone, Copy, Default)]
pub struct Component<'a> {
    /// Its blocks across an MCU, and down one: from 1 to 4.
    pub across: usize,
    pub down: usize,
    /// Its blocks across the picture and down it, without those that only fill an MCU.
    pub columns: usize,
    pub rows: usize,
    /// The samples along a block once it is decoded: 8, 4, 2 or 1.
    pub side: usize,
    /// The pixels that one of those samples covers, across and down.
    pub stretch: (usize, usize),
    /// Empty until a scan has said which table applies.
    pub(super) quantisation: &'a [u8],
}

impl Component<'_> {
    /// The quantisation step of the `k`th coefficient in zigzag order.
    pub fn step(&self, k: usize) -> u16 {
        match self.quantisation {
            steps if steps.len() == 64 => steps[k].into(),
            steps => u16::from_be_bytes([steps[2 * k], steps[2 * k + 1]]),
        }
    }
}

/// A grey or YCbCr JPEG, and the scale at which it is to be decoded.
#[derive(Clone)]
pub struct Frame<'a> {
    /// In pixels at that scale, as are an MCU's sides.
    pub width: usize,
    pub height: usize,
    pub mcu_width: usize,
    pub mcu_height: usize,
    /// MCUs across the picture.
    pub columns: usize,
    /// MCUs down the picture.
    pub rows: usize,
    /// How many times smaller than the stored picture it is.
    pub reduction: usize,
    /// The first scan's MCUs from one restart to the next: all of them, if it has no restarts.
    pub restart_interval: usize,
    /// The rest of the file, from the first scan's first byte.
    pub scan: &'a [u8],
    pub(super) file: &'a [u8],
    pub(super) components: [Component<'a>; 3],
    component_count: usize,
    /// Each component's DC and AC code, if the frame [is plain](Self::is_plain).
    plain_codes: Option<[[CodeSpec<'a>; 2]; 3]>,
}

impl<'a> Frame<'a> {
    pub(super) fn new(file: &'a [u8], segments: &Segments<'a>) -> Result<Self, Error> {
        check_kind(segments).map_err(Error::Unsupported)?;
        let (width, height) = (usize::from(segments.width), usize::from(segments.height));
        let (mut components, component_count) = ([Component::default(); 3], segments.components.len());
        for (component, &[_, factors, _]) in components.iter_mut().zip(segments.components) {
            // A lone component is not interleaved, so its factors mean nothing.
            let factors = if component_count == 1 { 0x11 } else { usize::from(factors) };
            (component.across, component.down) = (factors >> 4, factors & 15);
            if !matches!((component.across, component.down), (1..=4, 1..=4)) {
                return Err(Error::BadHeader("a sampling factor is not from 1 to 4"));
            }
        }
        let (across, down) =
            components.iter().fold((1, 1), |most, c| (c.across.max(most.0), c.down.max(most.1)));
        for component in &mut components[..component_count] {
            if across % component.across + down % component.down > 0 {
                return Err(Error::Unsupported("has sampling factors that do not divide each other"));
            }
            (component.side, component.stretch) = (8, (across / component.across, down / component.down));
            component.columns = width.div_ceil(8 * component.stretch.0);
            component.rows = height.div_ceil(8 * component.stretch.1);
        }
        let (columns, rows) = (width.div_ceil(8 * across), height.div_ceil(8 * down));
        let mut frame = Self {
            width,
            height,
            mcu_width: 8 * across,
            mcu_height: 8 * down,
            columns,
            rows,
            reduction: 1,
            restart_interval: segments.restart_interval(columns * rows),
            scan: segments.scan,
            file,
            components,
            component_count,
            plain_codes: None,
        };
        if segments.process != PROGRESSIVE {
            frame.read_sequential_tables(segments)?;
        }
        Ok(frame)
    }

    fn read_sequential_tables(&mut self, segments: &Segments<'a>) -> Result<(), Error> {
        let codes_of = |scanned: usize| -> Result<_, Error> {
            let [_, ids] = segments.scanned[scanned.min(segments.scanned.len() - 1)];
            // Frames taken from Motion JPEG leave out their codes, and mean the standard's examples.
            let codes = segments.dc_code(ids)?.zip(segments.ac_code(ids)?);
            codes.map(Into::into).ok_or(Error::Unsupported("leaves out its Huffman tables"))
        };
        let codes = [codes_of(0)?, codes_of(1)?, codes_of(2)?];
        let ids = segments.components.iter().map(|component| component[0]);
        let (luma, chroma) = (&self.components[0], &self.components()[1..]);
        if ids.eq(segments.scanned.iter().map(|scanned| scanned[0]))
            && luma.across.max(luma.down) <= 2
            && chroma.iter().all(|component| (component.across, component.down) == (1, 1))
        {
            for number in 0..self.component_count {
                self.components[number].quantisation = segments.quantisation_of(number)?;
            }
            self.plain_codes = Some(codes);
        }
        Ok(())
    }

    /// At half the scale, which must not be the smallest.
    pub(super) fn halved(mut self) -> Self {
        for side in [&mut self.width, &mut self.height, &mut self.mcu_width, &mut self.mcu_height] {
            *side = side.div_ceil(2);
        }
        self.reduction *= 2;
        for Component { side, stretch, .. } in &mut self.components[..self.component_count] {
            // As in libjpeg, a component that would be stretched both ways keeps its samples instead.
            if stretch.0 % 2 + stretch.1 % 2 == 0 {
                *stretch = (stretch.0 / 2, stretch.1 / 2);
            } else {
                *side /= 2;
            }
        }
        self
    }

    pub fn components(&self) -> &[Component<'a>] {
        &self.components[..self.component_count]
    }

    pub fn mcus(&self) -> usize {
        self.columns * self.rows
    }

    /// Whether it is of the usual kind, which lanes read: one sequential scan, whose MCU is 1, 2 or 4 blocks
    /// of Y and, unless grey, one each of Cb and Cr.
    pub fn is_plain(&self) -> bool {
        self.plain_codes.is_some()
    }

    /// Each component's DC and AC code, in a plain frame.
    pub fn codes(&self) -> &[[CodeSpec<'a>; 2]] {
        self.plain_codes.as_ref().map_or(&[], |codes| &codes[..self.component_count])
    }

    /// The component of each block of a plain frame's MCU.
    pub fn blocks(&self) -> &'static [usize] {
        match (self.component_count, self.components[0].across * self.components[0].down) {
            (1, _) => &[0],
            (_, 1) => &[0, 1, 2],
            (_, 2) => &[0, 0, 1, 2],
            _ => &[0, 0, 0, 0, 1, 2],
        }
    }
}

fn check_kind(segments: &Segments) -> Result<(), &'static str> {
    let ids = segments.components.iter().map(|component| component[0]);
    // The same evidence, in the same order, as libjpeg weighs.
    let is_rgb = !segments.is_jfif && segments.adobe_transform.map_or(ids.eq(*b"RGB"), |code| code == 0);
    match segments.components.len() {
        _ if !matches!(segments.process, BASELINE | EXTENDED | PROGRESSIVE) => {
            Err("is lossless, hierarchical or arithmetic-coded")
        }
        _ if segments.precision != 8 => Err("does not have 8 bits a sample"),
        2 | 4.. => Err("is neither grey nor of three components"),
        3 if is_rgb => Err("stores RGB"),
        _ if segments.scan.len() > MAX_SCAN_BYTES => Err("is larger than 500 MiB"),
        _ => Ok(()),
    }
}
