//! What users may count on of the public types: they print, cross threads and, as data sets, are cloned.

use std::fmt::Debug;

use pinfeed::*;

/// Neither `Clone` nor `Debug`, which no type should need of its samples.
struct Opaque;

fn prints<T: Debug + Send>() {}
fn is_shared<T: Debug + Send + Sync>() {}
fn is_source<T: Dataset + Clone + Debug>() {}

/// It is enough that this compiles.
const _: fn() = || {
    is_shared::<(Loader<i64, Host>, Loader<i64, Vec<Host>>, StreamLoader<i64, Host>)>();
    is_shared::<(Error, State, Report, Order, Launch, Rng, HostTensor<f32>)>();
    is_shared::<(PaddedBatch<Host, u8>, MaskedBatch<Host, u8>, RaggedBatch<Host, u8>, OptionalBatch<Host, u8>)>(
    );
    prints::<(LoaderBuilder<Opaque>, LoaderBuilder<Opaque, Streamed>, Indexed, Streamed, Stream<Opaque>)>();
    prints::<(Epoch<'_, i64, Host>, Epochs<'_, i64, Host>, StreamBatches<'_, i64, Host>, Context, Scratch)>();
    is_source::<FromFn<Opaque>>();
    is_source::<Adapted<Zip<Opaque, Opaque>, Opaque>>();
    is_source::<Concat<Opaque>>();
    is_source::<Subset<Opaque>>();
};

#[cfg(feature = "vision")]
const _: fn() = || {
    #[derive(serde::Deserialize)]
    struct Line {}

    is_source::<Manifest<Line>>();
    is_source::<ImageRows<Line>>();
    is_source::<ImageFolder>();
    is_source::<ImageFiles>();
    is_source::<ImageManifest>();
    is_source::<ImageShards>();
    is_source::<TarShards>();
    is_source::<TokenPairs>();
    is_source::<Array<u8>>();
    is_source::<ArrayFiles<u8>>();
    is_source::<ArrayFolder<u8>>();
    is_source::<Cifar>();
};

#[cfg(feature = "replay")]
const _: fn() = || {
    is_shared::<(Replay<Opaque>, ReplayWriter<Opaque>, ReplayBuilder<Opaque>, SampledBatch<Host, i64>)>();
};

#[test]
fn a_derived_batch_prints_unless_a_field_cannot() {
    #[derive(Sample)]
    struct Pet {
        age: f32,
        name: String,
    }
    #[derive(Clone)]
    struct Secret;
    #[derive(Sample)]
    struct Kept(OnHost<Secret>);

    let pets = from_fn(2, |_| (Pet { age: 1.0, name: "Rex".into() }, Kept(OnHost(Secret))));
    let (pets, _) = Loader::builder(pets).build(Host).unwrap().iter().next().unwrap().unwrap();
    assert_eq!(format!("{pets:?}"), r#"PetBatch { age: HostTensor(f32 [1]), name: ["Rex"] }"#);
}

#[cfg(feature = "vision")]
const _: fn() = || {
    fn outlives_a_panic<T: std::panic::UnwindSafe + std::panic::RefUnwindSafe>() {}
    outlives_a_panic::<(AnyArray, Array<u8>, Cifar, Tokens, TokenWindows, TokenPairs)>();
    outlives_a_panic::<(Manifest<Opaque>, ImageRows<Opaque>, TarShards, TarSample, ImageShards)>();
};
