//! candle's memory and stream on a CUDA device.

use candle_core::cuda::cudarc::driver::{DevicePtrMut, DeviceRepr};
use candle_core::cuda::{CudaDType, CudaDevice, CudaStorage};
use candle_core::op::BackpropOp;
use candle_core::{Storage, Tensor};
use pinfeed::backend::{ColumnLayout, DeviceStream, DeviceTensor};
use pinfeed::{BoxError, DType, bf16, f16};

use crate::{Column, with_channels_first};

pub fn ordinal(device: &CudaDevice) -> usize {
    device.cuda_stream().context().ordinal()
}

pub fn stream(device: &CudaDevice) -> DeviceStream {
    // SAFETY: candle works in the primary context, and the device, which the loader holds, keeps its stream alive.
    unsafe { DeviceStream::new(ordinal(device), device.cuda_stream().cu_stream().cast()) }
}

pub fn empty(device: &CudaDevice, layout: &ColumnLayout) -> Result<DeviceTensor<Column>, BoxError> {
    let allocate = match layout.dtype() {
        DType::U8 => allocate::<u8>,
        DType::U32 => allocate::<u32>,
        DType::I16 => allocate::<i16>,
        DType::I32 => allocate::<i32>,
        DType::I64 => allocate::<i64>,
        DType::F16 => allocate::<f16>,
        DType::BF16 => allocate::<bf16>,
        DType::F32 => allocate::<f32>,
        DType::F64 => allocate::<f64>,
        other => return Err(format!("candle has no tensors of {other}").into()),
    };
    allocate(device.clone(), layout.clone())
}

fn allocate<E>(device: CudaDevice, layout: ColumnLayout) -> Result<DeviceTensor<Column>, BoxError>
where
    E: CudaDType + DeviceRepr + 'static,
{
    let (stream, ordinal, bytes) = (device.cuda_stream(), ordinal(&device), layout.bytes());
    // SAFETY: the loader fills every element before a tensor is made of them. The driver has no empty allocations.
    let mut elements = unsafe { device.alloc::<E>((bytes / size_of::<E>()).max(1)) }?;
    let address = elements.device_ptr_mut(&stream).0;
    let finish = move || {
        // Has cudarc note a write here, after the loader's, so that its other streams wait for that.
        drop(elements.device_ptr_mut(&stream));
        let storage = Storage::Cuda(CudaStorage::wrap_cuda_slice(elements, device));
        with_channels_first(Tensor::from_storage(storage, layout.shape(), BackpropOp::none(), false), &layout)
    };
    // SAFETY: the elements are dense and in the primary context. cudarc frees them in the order of their stream.
    Ok(unsafe { DeviceTensor::new(Column(Box::new(finish)), ordinal, address, bytes) })
}
