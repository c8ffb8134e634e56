//! Where batches arrive: in ordinary memory, or with the `tch` feature in libtorch's tensors.

use anyhow::Result;
use clap::Args;
use pinfeed::{Backend, DType, Host, HostTensor, LaneLoader, Laned, Loader, LoaderBuilder, Sample};

#[derive(Args)]
pub struct DeviceOption {
    /// Deliver libtorch tensors on `cpu` or `cuda:N`; this needs a build with the `tch` feature
    #[arg(long, value_parser = libtorch::parse_device)]
    device: Option<libtorch::Device>,
}

/// What a subcommand does with its loader, on whichever backend.
pub trait Consumer<S: Sample> {
    type Output;

    fn consume<B: Destination>(self, loader: Loader<S, B>) -> Result<Self::Output>;
}

/// The same for a stream's loader.
pub trait LaneConsumer<S: Sample> {
    type Output;

    fn consume<B: Destination>(self, loader: LaneLoader<S, B>) -> Result<Self::Output>;
}

impl DeviceOption {
    /// Builds the loader for the chosen device, and hands it to `consumer`.
    pub fn run<S: Sample, C: Consumer<S>>(
        &self,
        builder: LoaderBuilder<S>,
        consumer: C,
    ) -> Result<C::Output> {
        // The program prints the report's warnings in its own form.
        let builder = builder.quiet(true);
        match self.device {
            None => consumer.consume(builder.build(Host)?),
            #[cfg(not(feature = "tch"))]
            Some(impossible) => match impossible {},
            #[cfg(feature = "tch")]
            Some(device) => consumer.consume(builder.build(pinfeed::Tch::new(device))?),
        }
    }

    /// The same for a stream.
    pub fn run_lanes<S: Sample, C: LaneConsumer<S>>(
        &self,
        builder: LoaderBuilder<S, Laned>,
        consumer: C,
    ) -> Result<C::Output> {
        let builder = builder.quiet(true);
        match self.device {
            None => consumer.consume(builder.build(Host)?),
            #[cfg(not(feature = "tch"))]
            Some(impossible) => match impossible {},
            #[cfg(feature = "tch")]
            Some(device) => consumer.consume(builder.build(pinfeed::Tch::new(device))?),
        }
    }

    /// Waits for the work that is queued on a GPU, so that a clock may be read.
    pub fn synchronize(&self) {
        #[cfg(feature = "tch")]
        if let Some(tch::Device::Cuda(number)) = self.device {
            tch::Cuda::synchronize(number as i64);
        }
    }
}

/// A tensor's values, back in ordinary memory, in row-major order and this machine's byte order.
pub struct Values {
    pub dtype: DType,
    pub shape: Vec<usize>,
    pub bytes: Vec<u8>,
}

/// A backend whose tensors this program can read.
pub trait Destination: Backend {
    fn read<E>(tensor: &Self::Tensor<E>) -> Result<Values>;
}

impl Destination for Host {
    fn read<E>(tensor: &HostTensor<E>) -> Result<Values> {
        Ok(Values { dtype: tensor.dtype(), shape: tensor.shape().into(), bytes: tensor.as_bytes().into() })
    }
}

#[cfg(not(feature = "tch"))]
mod libtorch {
    #[derive(Clone, Copy)]
    pub enum Device {}

    pub fn parse_device(_: &str) -> Result<Device, &'static str> {
        Err("this pinfeed was built without libtorch; leave out --device, or build it with `--features tch`")
    }
}

#[cfg(feature = "tch")]
mod libtorch {
    use anyhow::{Result, bail};
    use pinfeed::{DType, Tch};
    pub use tch::Device;
    use tch::{Kind, Tensor};

    use super::{Destination, Values};

    pub fn parse_device(text: &str) -> Result<Device, &'static str> {
        match text.to_ascii_lowercase().as_str() {
            "cpu" => Some(Device::Cpu),
            "cuda" => Some(Device::Cuda(0)),
            other => other.strip_prefix("cuda:").and_then(|number| number.parse().ok()).map(Device::Cuda),
        }
        .ok_or("give cpu, or cuda:N for the GPU numbered N")
    }

    impl Destination for Tch {
        fn read<E>(tensor: &Tensor) -> Result<Values> {
            let dtype = match tensor.kind() {
                Kind::Bool => DType::Bool,
                Kind::Uint8 => DType::U8,
                Kind::Int8 => DType::I8,
                Kind::Int16 => DType::I16,
                Kind::Int => DType::I32,
                Kind::Int64 => DType::I64,
                Kind::Half => DType::F16,
                Kind::BFloat16 => DType::BF16,
                Kind::Float => DType::F32,
                Kind::Double => DType::F64,
                other => bail!("cannot read a tensor of {other:?}"),
            };
            let mut bytes = vec![0; tensor.numel() * dtype.size()];
            tensor.f_copy_data_u8(&mut bytes, tensor.numel())?;
            Ok(Values { dtype, shape: tensor.size().into_iter().map(|len| len as usize).collect(), bytes })
        }
    }
}
