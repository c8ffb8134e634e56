//! What both passes read, and where either may start.

use super::{BitStream, Codes, Tables};
use crate::{header::Frame, kernels::InstructionSet};

/// All that is needed to start decoding at an MCU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Entry {
    /// Where the MCU starts in the [`BitStream`].
    pub bit: u32,
    /// Each component's last DC coefficient, which its next one is coded against. Sums wrap.
    pub dc: [i16; 3],
}

/// One file, ready for either pass.
#[derive(Clone, Copy)]
pub struct Scan<'a> {
    pub frame: &'a Frame<'a>,
    pub stream: &'a BitStream,
    pub codes: &'a Codes,
    pub tables: &'a Tables,
    pub set: InstructionSet,
}
