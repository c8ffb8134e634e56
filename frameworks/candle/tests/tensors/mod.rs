//! Reading candle's tensors back, with none of its kernels.

use backend_suite::Contents;
use candle_core::{DType, Device, Tensor, WithDType};
use pinfeed::{Element, bf16, f16};

pub fn contents(tensor: &Tensor) -> Contents {
    let on_cpu = tensor.to_device(&Device::Cpu).unwrap();
    let in_memory = if on_cpu.is_contiguous() { on_cpu } else { on_cpu.permute((0, 2, 3, 1)).unwrap() };
    let read = match tensor.dtype() {
        DType::U8 => read::<u8>,
        DType::U32 => read::<u32>,
        DType::I16 => read::<i16>,
        DType::I32 => read::<i32>,
        DType::I64 => read::<i64>,
        DType::F16 => read::<f16>,
        DType::BF16 => read::<bf16>,
        DType::F32 => read::<f32>,
        DType::F64 => read::<f64>,
        other => panic!("no sample has elements of {other:?}"),
    };
    read(&in_memory)
}

fn read<E: WithDType + Element + bytemuck::Pod>(tensor: &Tensor) -> Contents {
    let values: Vec<E> = tensor.flatten_all().unwrap().to_vec1().unwrap();
    Contents {
        dtype: <E as Element>::DTYPE,
        shape: tensor.dims().into(),
        bytes: bytemuck::cast_slice(&values).into(),
    }
}
