//! A backend of your own: batches as ndarray's arrays, in four element types.
#![forbid(unsafe_code)]

use ndarray::ArrayD;
use pinfeed::{AnyElement, Backend, BoxError, DType, Element, HostTensor};

#[derive(Clone, Copy, Debug)]
pub struct Ndarray;

#[derive(Debug)]
pub enum Tensor {
    U8(ArrayD<u8>),
    I64(ArrayD<i64>),
    F32(ArrayD<f32>),
    F64(ArrayD<f64>),
}

impl Backend for Ndarray {
    type Column = Tensor;
    type Tensor<E> = Tensor;

    fn element_type(&self, written: DType) -> DType {
        match written {
            DType::Bool | DType::U8 => DType::U8,
            DType::F16 | DType::BF16 | DType::F32 => DType::F32,
            DType::F64 => DType::F64,
            _ => DType::I64,
        }
    }

    fn adopt(&self, column: HostTensor<AnyElement>) -> Result<Tensor, BoxError> {
        Ok(match column.dtype() {
            DType::U8 => Tensor::U8(array_of(&column)?),
            DType::F32 => Tensor::F32(array_of(&column)?),
            DType::F64 => Tensor::F64(array_of(&column)?),
            _ => Tensor::I64(array_of(&column)?),
        })
    }

    fn tensor<E>(column: Tensor) -> Tensor {
        column
    }
}

/// An ndarray owns a `Vec`, so this copies. A library that can borrow would keep `column` instead.
fn array_of<E: Element>(column: &HostTensor<AnyElement>) -> Result<ArrayD<E>, BoxError> {
    let values = column.try_as_slice().ok_or("the column is of another type")?;
    Ok(ArrayD::from_shape_vec(column.shape(), values.to_vec())?)
}

#[cfg(test)]
mod tests {
    use backend_suite::Contents;

    use super::*;

    fn contents<E: Element>(array: &ArrayD<E>) -> Contents {
        let bytes = bytemuck::cast_slice(array.as_slice().unwrap()).to_vec();
        Contents { dtype: E::DTYPE, shape: array.shape().into(), bytes }
    }

    fn read(tensor: &Tensor) -> Contents {
        match tensor {
            Tensor::U8(array) => contents(array),
            Tensor::I64(array) => contents(array),
            Tensor::F32(array) => contents(array),
            Tensor::F64(array) => contents(array),
        }
    }

    #[test]
    fn it_passes_the_tests_of_all_backends() {
        backend_suite::check(Ndarray, read);
    }

    #[test]
    #[should_panic(expected = "the values are not the host's")]
    fn they_fail_on_a_wrong_value() {
        backend_suite::check(Ndarray, |tensor| {
            let mut contents = read(tensor);
            contents.bytes.reverse();
            contents
        });
    }
}
