//! A column's type, sizes and strides, as libtorch names them.

use pinfeed_batch::{BoxError, ColumnLayout, DType};
use tch::{Device, Kind, TchError, Tensor};

// From libtorch's stable C interface. tch keeps its own codes private.
unsafe extern "C" {
    safe fn aoti_torch_dtype_bool() -> i32;
    safe fn aoti_torch_dtype_uint8() -> i32;
    safe fn aoti_torch_dtype_int8() -> i32;
    safe fn aoti_torch_dtype_int16() -> i32;
    safe fn aoti_torch_dtype_int32() -> i32;
    safe fn aoti_torch_dtype_int64() -> i32;
    safe fn aoti_torch_dtype_float16() -> i32;
    safe fn aoti_torch_dtype_bfloat16() -> i32;
    safe fn aoti_torch_dtype_float32() -> i32;
    safe fn aoti_torch_dtype_float64() -> i32;
}

const TYPES: [(DType, Kind, extern "C" fn() -> i32); 10] = [
    (DType::Bool, Kind::Bool, aoti_torch_dtype_bool),
    (DType::U8, Kind::Uint8, aoti_torch_dtype_uint8),
    (DType::I8, Kind::Int8, aoti_torch_dtype_int8),
    (DType::I16, Kind::Int16, aoti_torch_dtype_int16),
    (DType::I32, Kind::Int, aoti_torch_dtype_int32),
    (DType::I64, Kind::Int64, aoti_torch_dtype_int64),
    (DType::F16, Kind::Half, aoti_torch_dtype_float16),
    (DType::BF16, Kind::BFloat16, aoti_torch_dtype_bfloat16),
    (DType::F32, Kind::Float, aoti_torch_dtype_float32),
    (DType::F64, Kind::Double, aoti_torch_dtype_float64),
];

pub fn dtype_of(kind: Kind) -> Option<DType> {
    TYPES.iter().find(|(_, known, _)| *known == kind).map(|&(dtype, ..)| dtype)
}

/// A dense tensor whose elements lie in its column's order.
pub struct Form {
    kind: Kind,
    /// `kind`, for the C interface.
    pub code: i32,
    pub sizes: Vec<i64>,
    pub strides: Vec<i64>,
}

impl Form {
    pub fn of(column: &ColumnLayout) -> Result<Self, BoxError> {
        let known = TYPES.iter().find(|(dtype, ..)| *dtype == column.dtype());
        let &(_, kind, code) = known.ok_or_else(|| format!("tch has no tensors of {}", column.dtype()))?;
        let mut sizes =
            column.shape().iter().map(|&size| i64::try_from(size)).collect::<Result<Vec<_>, _>>()?;
        let mut strides = vec![1_i64; sizes.len()];
        for axis in (1..sizes.len()).rev() {
            strides[axis - 1] = strides[axis].saturating_mul(sizes[axis].max(1));
        }
        // libtorch's layers take channels before height and width, wherever they lie in memory.
        if column.is_channels_last() {
            let height = sizes.len() - 3;
            sizes[height..].rotate_right(1);
            strides[height..].rotate_right(1);
        }
        Ok(Self { kind, code: code(), sizes, strides })
    }

    /// A tensor from libtorch's allocator, with its elements unset.
    pub fn allocate(&self, device: Device) -> Result<Tensor, BoxError> {
        Tensor::f_empty_strided(&self.sizes[..], &self.strides[..], (self.kind, device)).map_err(|error| {
            let cause = first_line(&error);
            format!("libtorch could not make a tensor of {:?} on {device:?}: {cause}", self.sizes).into()
        })
    }
}

/// An error's message, without the C++ backtrace that libtorch puts after it.
pub fn first_line(error: &TchError) -> String {
    match error {
        TchError::Torch(message) => message.lines().next().unwrap_or_default().to_owned(),
        other => other.to_string(),
    }
}
