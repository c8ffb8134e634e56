//! The backend.

use std::sync::Arc;

use burn_core::tensor::{self, BoolStore, Device};
use parking_lot::Mutex;
use pinfeed::{AnyElement, Backend, BoxError, DType, HostTensor};

use crate::Column;

/// Delivers batches as [`Column`]s, each of which becomes a burn tensor on one device.
///
/// ```
/// use burn::prelude::*;
/// use pinfeed_burn::Burn;
///
/// let samples = vec![([0.5_f32, 1.5], 0_i64); 10];
/// let loader = pinfeed::loader(samples).batch_size(5).build(Burn::new(&Device::default()))?;
/// for batch in &loader {
///     let (features, labels) = batch?;
///     let (features, labels): (Tensor<2>, Tensor<1, Int>) = (features.into_tensor()?, labels.into_tensor()?);
///     assert_eq!((features.dims(), labels.dims()), ([5, 2], [5]));
/// }
/// # Ok::<(), pinfeed::Error>(())
/// ```
///
/// Integers arrive as the device's own integer type, because burn's operations do not mix two. Bytes stay u8, and
/// floats keep their type, where the device has it. The workers convert, and a value that would change is an error.
#[derive(Clone, Debug)]
pub struct Burn {
    /// Shared with its columns, so that `DataLoader::to_device` also reaches those that are already loaded.
    device: Arc<Mutex<Device>>,
}

impl Burn {
    /// Tensors on `device`.
    pub fn new(device: &Device) -> Self {
        Self { device: Arc::new(Mutex::new(device.clone())) }
    }

    pub(crate) fn device(&self) -> Device {
        self.device.lock().clone()
    }

    pub(crate) fn move_to(&self, device: &Device) {
        self.device.lock().clone_from(device);
    }
}

impl Backend for Burn {
    type Column = Column<AnyElement>;
    type Tensor<E> = Column<E>;

    fn element_type(&self, written: DType) -> DType {
        let (device, Some(dtype)) = (self.device(), burn_type(written)) else { return written };
        let wanted = match dtype {
            tensor::DType::Bool(_) => dtype,
            _ if dtype.is_float() && !device.supports_dtype(dtype) => tensor::DType::F32,
            _ if dtype.is_float() || (written == DType::U8 && device.supports_dtype(dtype)) => dtype,
            _ => device.settings().int_dtype.into(),
        };
        TYPES.iter().find(|(_, theirs)| *theirs == wanted).map_or(written, |(ours, _)| *ours)
    }

    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Self::Column, BoxError> {
        let dtype =
            burn_type(column.dtype()).ok_or_else(|| format!("burn has no tensors of {}", column.dtype()))?;
        Ok(Column::new(column, dtype, self.clone()))
    }

    fn tensor<E>(column: Self::Column) -> Column<E> {
        column.retyped()
    }
}

const TYPES: [(DType, tensor::DType); 13] = [
    (DType::Bool, tensor::DType::Bool(BoolStore::Native)),
    (DType::U8, tensor::DType::U8),
    (DType::I8, tensor::DType::I8),
    (DType::U16, tensor::DType::U16),
    (DType::I16, tensor::DType::I16),
    (DType::U32, tensor::DType::U32),
    (DType::I32, tensor::DType::I32),
    (DType::U64, tensor::DType::U64),
    (DType::I64, tensor::DType::I64),
    (DType::F16, tensor::DType::F16),
    (DType::BF16, tensor::DType::BF16),
    (DType::F32, tensor::DType::F32),
    (DType::F64, tensor::DType::F64),
];

fn burn_type(dtype: DType) -> Option<tensor::DType> {
    TYPES.iter().find(|(ours, _)| *ours == dtype).map(|(_, theirs)| *theirs)
}
