//! The backend of [pinfeed](https://docs.rs/pinfeed) that delivers [candle](https://docs.rs/candle-core) tensors.
//!
//! For a CUDA device, turn on this crate's feature `cuda`.

#[cfg(feature = "cuda")]
mod cuda;

use candle_core::{Device, Tensor};
use pinfeed::backend::{ColumnLayout, Gpu};
#[cfg(feature = "cuda")]
use pinfeed::backend::{DeviceStream, DeviceTensor};
use pinfeed::{AnyElement, Backend, BoxError, DType, HostTensor};

/// Delivers batches as [`candle_core::Tensor`]s on one device.
///
/// On CUDA a batch goes through the pinned ring and the side stream, and is then put in order on candle's stream.
/// By default that is a stream for each thread, so take batches on the thread that trains.
/// On the CPU and on Metal, `next` copies the batch once, as a candle tensor owns its memory.
///
/// Pictures are `[N, C, H, W]`; asking for their channels last changes only the strides. Of the types that candle
/// lacks, bool arrives as u8, i8 as i16, u16 as u32 and u64 as i64. A u64 too large for that is an error.
///
/// ```
/// use candle_core::Device;
/// use pinfeed_candle::Candle;
///
/// let samples = vec![([0.5_f32, 1.5], 0_i64); 10];
/// let loader = pinfeed::loader(samples).batch_size(5).build(Candle::new(&Device::Cpu))?;
/// for batch in &loader {
///     let (features, labels) = batch?;
///     assert_eq!((features.dims(), labels.dims()), (&[5, 2][..], &[5][..]));
/// }
/// # Ok::<(), pinfeed::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Candle {
    device: Device,
}

impl Candle {
    /// Tensors on `device`. If it cannot be used, `build` says why.
    pub fn new(device: &Device) -> Self {
        Self { device: device.clone() }
    }
}

mod column {
    /// Finishes a tensor, once its filling has been queued.
    pub struct Column(pub(crate) Box<dyn FnOnce() -> candle_core::Tensor>);
}
use column::Column;

impl Backend for Candle {
    type Column = Column;
    type Tensor<E> = Tensor;

    fn element_type(&self, written: DType) -> DType {
        match written {
            DType::Bool => DType::U8,
            DType::I8 => DType::I16,
            DType::U16 => DType::U32,
            DType::U64 => DType::I64,
            other => other,
        }
    }

    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Column, BoxError> {
        let dtype = column.dtype().to_string().parse()?;
        let tensor = Tensor::from_raw_buffer(column.as_bytes(), dtype, column.shape(), &self.device)?;
        let tensor = with_channels_first(tensor, column.layout());
        Ok(Column(Box::new(|| tensor)))
    }

    fn tensor<E>(Column(finish): Column) -> Tensor {
        finish()
    }

    fn gpu(&self) -> Result<Option<Gpu>, BoxError> {
        match &self.device {
            #[cfg(feature = "cuda")]
            Device::Cuda(device) => pinfeed::backend::cuda(cuda::ordinal(device)).map(Some),
            #[cfg(not(feature = "cuda"))]
            Device::Cuda(_) => {
                Err("cannot load onto a CUDA device without pinfeed-candle's feature `cuda`".into())
            }
            _ => Ok(None),
        }
    }

    #[cfg(feature = "cuda")]
    fn empty(&self, layout: &ColumnLayout) -> Result<DeviceTensor<Column>, BoxError> {
        cuda::empty(self.device.as_cuda_device()?, layout)
    }

    #[cfg(feature = "cuda")]
    fn current_stream(&self) -> Result<DeviceStream, BoxError> {
        Ok(cuda::stream(self.device.as_cuda_device()?))
    }
}

/// `tensor` has the shape of `layout`.
fn with_channels_first(tensor: Tensor, layout: &ColumnLayout) -> Tensor {
    if !layout.is_channels_last() {
        return tensor;
    }
    let last = tensor.rank() - 1;
    let axes: Vec<_> = (0..last - 2).chain([last, last - 2, last - 1]).collect();
    tensor.permute(axes).expect("these are its axes, each once")
}
