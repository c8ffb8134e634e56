//! The tests that every backend must pass: whatever the sample, its tensors hold what `Host`'s do.
//!
//! It is not published. A backend's own tests call [`check`].

use pinfeed_core::{
    AnyElement, Backend, DType, FieldBatch, Host, HostTensor, LoaderBuilder, OnFault, Padded, Ragged, Record,
    RecordBatch, Shaped, bf16, f16, from_fn, loader,
};
use pinfeed_files::array_in_memory;
use pinfeed_vision::{CIFAR10, Image, IntoImages};

const SAMPLES: usize = 23;

/// A tensor, read back.
#[derive(Debug, PartialEq)]
pub struct Contents {
    /// The element type.
    pub dtype: DType,
    /// In the order of memory.
    pub shape: Vec<usize>,
    /// The elements, in this machine's byte order.
    pub bytes: Vec<u8>,
}

impl Contents {
    /// Of a tensor of the `Host` backend.
    pub fn of(tensor: &HostTensor<AnyElement>) -> Self {
        Self { dtype: tensor.dtype(), shape: tensor.shape().into(), bytes: tensor.as_bytes().into() }
    }

    /// The bits of each element as an f64, which holds all the values that are used here.
    fn values(&self) -> Vec<u64> {
        macro_rules! as_f64 {
            ($($($dtype:ident)|+ => $ty:ty, $widen:expr;)*) => {
                match self.dtype {
                    $($(DType::$dtype)|+ => {
                        let elements = self.bytes.chunks(size_of::<$ty>()).map(bytemuck::pod_read_unaligned::<$ty>);
                        elements.map($widen).map(f64::to_bits).collect()
                    })*
                    other => panic!("the suite does not know {other}"),
                }
            };
        }
        as_f64! {
            Bool | U8 => u8, f64::from;
            I8 => i8, f64::from;
            U16 => u16, f64::from;
            I16 => i16, f64::from;
            U32 => u32, f64::from;
            I32 => i32, f64::from;
            U64 => u64, |value| value as f64;
            I64 => i64, |value| value as f64;
            F16 => f16, f64::from;
            BF16 => bf16, f64::from;
            F32 => f32, f64::from;
            F64 => f64, f64::from;
        }
    }
}

/// Panics unless `backend` delivers what `Host` does, in its own element types. It must have u8 and f32.
pub fn check<B: Backend>(backend: B, read: impl Fn(&B::Tensor<AnyElement>) -> Contents) {
    check_by_value(backend, |tensor| read(&tensor));
}

/// As [`check`], for tensors that reading uses up.
pub fn check_by_value<B: Backend>(backend: B, read: impl Fn(B::Tensor<AnyElement>) -> Contents) {
    let suite = Suite { backend, read: &read };
    suite.compare("every element type", || loader(from_fn(SAMPLES, numbers)));
    suite.compare("sequences", || loader(from_fn(SAMPLES, sequences)));
    suite.compare("skipped samples", || {
        let sample =
            |index: usize| if index % 4 == 1 { Err("a bad sample".into()) } else { Ok(numbers(index)) };
        loader(from_fn(SAMPLES, |index| index)).try_map(move |index, _| sample(index)).on_fault(OnFault::Skip)
    });
    suite.compare("pictures", pictures);
    suite.compare("padded pictures", padded_pictures);
    suite.compare("resident pictures", || pictures().resident(true));
}

struct Suite<'a, B: Backend> {
    backend: B,
    read: &'a dyn Fn(B::Tensor<AnyElement>) -> Contents,
}

impl<B: Backend> Suite<'_, B> {
    fn compare<const VARYING: bool>(&self, case: &str, builder: impl Fn() -> LoaderBuilder<Record<VARYING>>) {
        for (workers, devices) in [(0, 1), (3, 1), (3, 2)] {
            let builder = || builder().batch_size(5).shuffle(true).num_workers(workers).quiet(true);
            // All are read after their loader has gone, so none may have been overwritten or freed.
            let ours = tensors(builder(), vec![self.backend.clone(); devices]);
            let hosts = tensors(builder(), vec![Host; devices]);
            assert!(
                ours.len() == hosts.len() && !hosts.is_empty(),
                "{case}: {} tensors for {}",
                ours.len(),
                hosts.len()
            );
            for ((name, ours), (_, hosts)) in ours.into_iter().zip(&hosts) {
                let (ours, hosts) = ((self.read)(ours), Contents::of(hosts));
                let place = format!("{case}: {name}, with {workers} workers and {devices} devices");
                assert_eq!(
                    (ours.dtype, &ours.shape),
                    (self.backend.element_type(hosts.dtype), &hosts.shape),
                    "{place}"
                );
                assert!(ours.values() == hosts.values(), "{place}: the values are not the host's");
            }
        }
    }
}

/// Every tensor of two epochs, with the name of its field.
fn tensors<const VARYING: bool, B: Backend>(
    builder: LoaderBuilder<Record<VARYING>>,
    backends: Vec<B>,
) -> Vec<(String, B::Tensor<AnyElement>)> {
    let loader = builder.build(backends).expect("the backend opens");
    let batches: Vec<RecordBatch<B>> =
        loader.epochs(2).flatten().flat_map(|step| step.expect("a step arrives")).collect();
    let named = |(name, field): (String, FieldBatch<B>)| {
        let tensors = match field {
            FieldBatch::Tensor(values) => vec![values],
            FieldBatch::Padded(batch) => vec![batch.values],
            FieldBatch::Masked(batch) => vec![batch.values],
            FieldBatch::Ragged(batch) => vec![batch.values],
            FieldBatch::Optional(batch) => batch.values.into_iter().collect(),
            _ => Vec::new(),
        };
        tensors.into_iter().map(move |tensor| (name.clone(), tensor))
    };
    batches.into_iter().flatten().flat_map(named).collect()
}

fn numbers(index: usize) -> Record {
    let (small, real) = (index as i8, index as f32 / 8.0);
    Record::new()
        .with("bool", [index.is_multiple_of(3), true])
        .with("u8", [small as u8, u8::MAX])
        .with("i8", [-small, i8::MIN])
        .with("u16", [small as u16, u16::MAX])
        .with("i16", [-small as i16, i16::MIN])
        .with("u32", [small as u32, u32::MAX])
        .with("i32", [-small as i32, i32::MIN])
        .with("u64", [small as u64, 1 << 62])
        .with("i64", [-small as i64, i64::MIN])
        .with("f16", [f16::from_f32(real), f16::MIN])
        .with("bf16", [bf16::from_f32(real), bf16::MIN])
        .with("f32", [real, f32::NEG_INFINITY])
        .with("f64", [f64::from(real) / 3.0, -0.0])
        .with("scalar", index as i64)
        .with("empty", Vec::<f32>::new())
        .with("large", Shaped::new((0..21_000).map(|at| at as f32 + real).collect(), [100, 3, 70]))
}

fn sequences(index: usize) -> Record<true> {
    let tokens = || (0..index % 7).map(|at| (1_000 * index + at) as u16).collect::<Vec<_>>();
    Record::varying()
        .with("padded", Padded::new(tokens(), u16::MAX).to_multiple_of(4))
        .with("masked", Padded::new(tokens(), 0).with_mask())
        .with("ragged", Ragged(tokens()))
        .with("optional", index.is_multiple_of(5).then_some([index as f32; 3]))
}

fn images() -> LoaderBuilder<Image> {
    let pixels: Vec<_> = (0..SAMPLES * 9 * 11 * 3).map(|at| (at * 31 % 251) as u8).collect();
    let array = array_in_memory("pictures", pixels, DType::U8, vec![SAMPLES, 9, 11, 3]);
    let images = array.and_then(|array| array.typed::<u8>()?.into_images()).expect("they are pictures");
    loader(images)
}

fn padded_pictures() -> LoaderBuilder<Record<true>> {
    images().map(|image, ctx| {
        let image = image.crop(0, 0, 1 + ctx.index() % 9, 11 - ctx.index() % 7);
        let normalized = || image.clone().normalize::<f32>(CIFAR10);
        Record::varying()
            .with("u8", Padded::new(image.clone(), 7))
            .with("f32", Padded::new(normalized(), -1.5).to_multiple_of(4))
            .with("channels last", Padded::new(normalized().channels_last(), 0.0))
    })
}

fn pictures() -> LoaderBuilder<Record> {
    images().map(|image, ctx| {
        let image = image.random_crop((8, 10), 2, ctx).random_flip(ctx);
        Record::new()
            .with("u8", image.clone())
            .with("f32", image.clone().normalize::<f32>(CIFAR10))
            .with("channels last", image.normalize::<f32>(CIFAR10).channels_last())
    })
}
