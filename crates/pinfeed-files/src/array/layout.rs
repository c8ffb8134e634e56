//! Where an array's values lie in a file. Every format's header comes down to this.

use pinfeed_core::DType;

/// NumPy's own limit.
pub(crate) const MAX_AXES: usize = 64;

/// The most that an array may grow to beyond what is stored: by inflating, or by repeating values.
pub(crate) const MAX_EXPANDED_BYTES: u64 = 16 << 30;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum ByteOrder {
    Little,
    Big,
}

impl ByteOrder {
    pub const NATIVE: Self = if cfg!(target_endian = "big") { Self::Big } else { Self::Little };
}

/// The constructors check that no size or position within the array overflows.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Layout {
    pub dtype: DType,
    pub order: ByteOrder,
    pub shape: Vec<usize>,
    /// The bytes from one value to the next along each axis.
    pub strides: Vec<usize>,
    /// The position of the first value.
    pub start: u64,
    /// The position after the last value.
    pub end: u64,
}

impl Layout {
    /// Values without gaps, the last axis varying fastest.
    pub fn row_major(dtype: DType, order: ByteOrder, shape: Vec<usize>, start: u64) -> Result<Self, String> {
        let mut strides = packed_strides(dtype, shape.iter().rev());
        strides.reverse();
        Self::strided(dtype, order, shape, strides, start)
    }

    /// Values without gaps, the first axis varying fastest: Fortran's order.
    pub fn column_major(
        dtype: DType,
        order: ByteOrder,
        shape: Vec<usize>,
        start: u64,
    ) -> Result<Self, String> {
        let strides = packed_strides(dtype, shape.iter());
        Self::strided(dtype, order, shape, strides, start)
    }

    pub fn strided(
        dtype: DType,
        order: ByteOrder,
        shape: Vec<usize>,
        strides: Vec<usize>,
        start: u64,
    ) -> Result<Self, String> {
        if shape.len() > MAX_AXES {
            return Err(format!("the array has {} axes, and the limit is {MAX_AXES}", shape.len()));
        }
        if shape.len() != strides.len() {
            return Err(format!("the array has {} axes but {} strides", shape.len(), strides.len()));
        }
        let too_large = || format!("the shape {shape:?} is too large to address");
        // An empty axis counts as one here, so that the product of any of the axes is safe to take.
        let mut lengths = shape.iter().map(|&length| length.max(1));
        let bytes = lengths.try_fold(dtype.size(), usize::checked_mul).ok_or_else(too_large)?;
        let span = span(dtype, &shape, &strides).ok_or_else(too_large)?;
        let end = start.checked_add(span as u64).ok_or_else(too_large)?;
        if span > 0 && bytes > span && bytes as u64 > MAX_EXPANDED_BYTES {
            let limit = MAX_EXPANDED_BYTES >> 30;
            return Err(format!(
                "the view repeats {span} bytes to make {bytes}, and the limit is {limit} GiB"
            ));
        }
        let order = if dtype.size() == 1 { ByteOrder::NATIVE } else { order };
        Ok(Self { dtype, order, shape, strides, start, end })
    }

    /// Checks the layout against the `length` bytes that hold it.
    pub fn within(self, length: u64) -> Result<Self, String> {
        let Self { dtype, shape, end, .. } = &self;
        if *end > length {
            return Err(format!(
                "it is cut short: {dtype} values of shape {shape:?} need {end} bytes, and there are {length}"
            ));
        }
        Ok(self)
    }

    /// Whether a row is its values in row-major order, with no gaps, ready to use.
    pub fn has_plain_rows(&self) -> bool {
        let packed = packed_strides(self.dtype, self.shape[1..].iter().rev());
        let mut axes = self.shape.iter().zip(&self.strides).rev().zip(packed);
        self.order == ByteOrder::NATIVE
            && axes.all(|((&length, &stride), packed)| length == 1 || stride == packed)
    }

    /// The bytes from a row's first value to the end of its last.
    pub fn row_span(&self) -> usize {
        span(self.dtype, &self.shape[1..], &self.strides[1..]).unwrap_or(0)
    }

    /// The same values with their axes in another order. `None` unless `axes` names each once.
    pub fn transposed(self, axes: &[usize]) -> Option<Self> {
        let count = self.shape.len();
        let pick = |values: &[usize]| axes.iter().map(|&axis| values[axis]).collect();
        let names_each = axes.len() == count && (0..count).all(|axis| axes.contains(&axis));
        names_each.then(|| Self { shape: pick(&self.shape), strides: pick(&self.strides), ..self })
    }

    /// The same values as the one row of an array with one more axis.
    pub fn into_one_row(mut self) -> Self {
        self.shape.insert(0, 1);
        self.strides.insert(0, 0);
        self
    }
}

/// Strides for axes given from the fastest to the slowest. [`Layout::strided`] catches an overflow.
fn packed_strides<'a>(dtype: DType, lengths: impl Iterator<Item = &'a usize>) -> Vec<usize> {
    let step = |next: &mut usize, &length: &usize| Some(std::mem::replace(next, next.saturating_mul(length)));
    lengths.scan(dtype.size(), step).collect()
}

fn span(dtype: DType, shape: &[usize], strides: &[usize]) -> Option<usize> {
    if shape.contains(&0) {
        return Some(0);
    }
    let mut axes = shape.iter().zip(strides);
    axes.try_fold(dtype.size(), |span, (length, &stride)| span.checked_add((length - 1).checked_mul(stride)?))
}
