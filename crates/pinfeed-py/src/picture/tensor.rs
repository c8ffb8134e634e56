//! A picture as the row of a tensor whose type is known at run time.

use pinfeed::{BoxError, DType, Image, Scratch};
use pinfeed_core::internal::{ColumnSpec, Conversion, Mistake, SingleColumn, StoredRow};

use super::erasing::Erasure;
use super::pillow;
use crate::arrays::Values;

#[derive(Clone)]
pub struct Picture {
    pub image: Image,
    /// The type, and each channel's scale and shift. `None` keeps the levels.
    pub normalization: Option<(DType, [f32; 3], [f32; 3])>,
    pub is_channels_last: bool,
    /// `Some` if it might have had any. The workers then convert it, like all others of its batch.
    pub erasures: Option<Vec<Erasure>>,
    /// Whether Pillow gets to try a file that turns out to be damaged.
    pub stands_for_pillow: bool,
}

/// A worker's pixels, on their way to being converted.
#[derive(Default)]
struct Unconverted(Vec<u8>);

impl Picture {
    pub fn new(image: Image, stands_for_pillow: bool) -> Self {
        Self { image, normalization: None, is_channels_last: false, erasures: None, stands_for_pillow }
    }

    pub fn spec(&self, scratch: &mut Scratch) -> Result<ColumnSpec, BoxError> {
        self.image.spec(scratch)?;
        Ok(match self.erasures {
            None => ColumnSpec::picture(self.image.height(), self.image.width(), self.conversion()?),
            Some(_) if self.is_channels_last => {
                return Err(Mistake("erasing after `normalize` needs the channels first".into()).into());
            }
            Some(_) => ColumnSpec::new(self.conversion()?.output(), &self.shape()),
        })
    }

    pub fn write_row(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        if self.erasures.is_some() {
            self.write_converted(row, scratch)
        } else {
            self.write_pixels(row, scratch)
        }
    }

    pub fn stored_row(&self) -> Result<Option<StoredRow<'_>>, BoxError> {
        match self.erasures {
            Some(_) => Err(Mistake("a resident loader cannot do `random_erasing`".into()).into()),
            None => self.image.stored_row(),
        }
    }

    /// Its tensor, outside any batch.
    pub fn compute(&self, scratch: &mut Scratch) -> Result<Values<Vec<u8>>, BoxError> {
        self.spec(scratch)?;
        let (dtype, shape, mut bytes) = (self.conversion()?.output(), self.shape().to_vec(), Vec::new());
        resize(&mut bytes, shape.iter().product::<usize>() * dtype.size())?;
        self.write_converted(&mut bytes, scratch)?;
        Ok(Values { dtype, shape, bytes })
    }

    fn shape(&self) -> [usize; 3] {
        let (channels, height, width) = (self.image.channels(), self.image.height(), self.image.width());
        if self.is_channels_last { [height, width, channels] } else { [channels, height, width] }
    }

    fn conversion(&self) -> Result<Conversion, BoxError> {
        let (channels, (dtype, scale, shift)) =
            (self.image.channels(), self.normalization.unwrap_or((DType::U8, [1.0; 3], [0.0; 3])));
        if channels == 1 && (scale, shift) != ([scale[0]; 3], [shift[0]; 3]) {
            return Err(Mistake(
                "a grey image cannot be normalised by colour; give one mean and one deviation".into(),
            )
            .into());
        }
        Ok(Conversion::affine(dtype, channels, scale, shift)?.channels_last(self.is_channels_last))
    }

    fn write_pixels(&self, pixels: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        match self.image.write_row(pixels, scratch) {
            Err(damage) if self.stands_for_pillow => {
                pillow::mended(&self.image, damage)?.write_row(pixels, scratch)
            }
            outcome => outcome,
        }
    }

    fn write_converted(&self, row: &mut [u8], scratch: &mut Scratch) -> Result<(), BoxError> {
        let (conversion, Unconverted(mut pixels)) = (self.conversion()?, std::mem::take(scratch.get()));
        resize(&mut pixels, self.shape().iter().product())?;
        self.write_pixels(&mut pixels, scratch)?;
        conversion.apply(&pixels, row, false);
        *scratch.get() = Unconverted(pixels);
        let [channels, height, width] = self.shape();
        for erasure in self.erasures.iter().flatten() {
            erasure.apply(row, conversion.output(), [channels, height, width]);
        }
        Ok(())
    }
}

fn resize(bytes: &mut Vec<u8>, len: usize) -> Result<(), BoxError> {
    bytes
        .try_reserve_exact(len.saturating_sub(bytes.len()))
        .map_err(|_| format!("no memory for a picture of {len} bytes"))?;
    bytes.resize(len, 0);
    Ok(())
}
