//! The labels of mixed pictures.

use pinfeed_core::{BoxError, Field, Scratch};

/// The label of a [mixed](crate::Mix) picture. In a batch it is a row of f32 probabilities, one for each class.
#[derive(Clone, Debug, PartialEq)]
pub struct SoftLabel {
    pub(super) shares: [(usize, f32); 2],
    pub(super) classes: usize,
}

impl Field for SoftLabel {
    type Element = f32;

    fn shape(&self) -> impl AsRef<[usize]> {
        [self.classes]
    }

    fn write(&self, row: &mut [f32], _: &mut Scratch) -> Result<(), BoxError> {
        self.shares.iter().for_each(|&(class, share)| row[class] += share);
        Ok(())
    }
}
