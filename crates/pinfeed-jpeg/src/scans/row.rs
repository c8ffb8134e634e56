//! One row of MCUs, as the scans have filled it so far.

use std::ops::Range;

use crate::header::Frame;
use crate::kernels::Block;

/// A block's place is its number in the row, MCU by MCU.
#[derive(Default)]
pub struct Row {
    /// For each place, which of its AC coefficients are not zero.
    pub nonzero: Vec<u64>,
    /// The blocks under the region, from the place `first_kept` on.
    pub kept: Vec<Block>,
    pub first_kept: usize,
    pub layout: Layout,
}

#[derive(Default)]
pub struct Layout {
    /// Each component's places in the first MCU.
    pub in_mcu: [Range<usize>; 3],
    pub mcu_blocks: usize,
    /// Each component's places, in the order in which a scan of it alone has them.
    pub in_lines: [Vec<u32>; 3],
}

impl Row {
    pub fn prepare(&mut self, frame: &Frame) {
        let Layout { in_mcu, mcu_blocks, in_lines } = &mut self.layout;
        *mcu_blocks = frame.components().iter().map(|component| component.across * component.down).sum();
        let mut first = 0;
        for ((component, in_mcu), in_lines) in frame.components().iter().zip(in_mcu).zip(in_lines) {
            let (across, mcu_blocks) = (component.across, *mcu_blocks);
            *in_mcu = first..first + across * component.down;
            in_lines.clear();
            for start in in_mcu.clone().step_by(across) {
                let line = (0..)
                    .flat_map(|mcu| (0..across).map(move |block| (mcu * mcu_blocks + start + block) as u32));
                in_lines.extend(line.take(component.columns));
            }
            first = in_mcu.end;
        }
        self.nonzero.resize(frame.columns * *mcu_blocks, 0);
        self.kept.clear();
    }

    /// Begins a row, of which it keeps the blocks of `columns`. Those of the last row have been left zero.
    pub fn start(&mut self, columns: Range<usize>) {
        self.nonzero.fill(0);
        self.first_kept = columns.start * self.layout.mcu_blocks;
        self.kept.resize(columns.len() * self.layout.mcu_blocks, Block::ZERO);
    }
}
