//! Batches that the device makes from its own copy of the arrays are `Host`'s, to the bit.

use backend_suite::Contents;
use pinfeed_core::internal::Cast;
use pinfeed_core::{
    AnyElement, Backend, Context, DType, Dataset, Element, ErrorKind, FieldBatch, Host, LoaderBuilder,
    OnFault, Padded, Record, RecordBatch, Rng, bf16, f16, loader,
};
use pinfeed_files::{AnyArray, Array, Cifar, Tokens, array_in_memory};
use pinfeed_tch::Tch;
use pinfeed_vision::{CIFAR10, Image, IntoImages, MNIST, Normalization};
use tempfile::NamedTempFile;

use crate::backends::contents;
use crate::rig::Rig;

fn noise(len: usize) -> Vec<u8> {
    let mut rng = Rng::new(len as u64);
    (0..len).map(|_| rng.next_u64() as u8).collect()
}

fn file_of(bytes: &[u8]) -> NamedTempFile {
    let file = NamedTempFile::with_suffix(".bin").unwrap();
    std::fs::write(&file, bytes).unwrap();
    file
}

/// Records in CIFAR-10's format, each a label and then three planes.
fn cifar(samples: usize) -> (Cifar, NamedTempFile) {
    let mut bytes = noise(samples * 3_073);
    bytes.iter_mut().step_by(3_073).for_each(|label| *label %= 10);
    let file = file_of(&bytes);
    (Cifar::open(&[&file]).unwrap(), file)
}

fn training(cifar: &Cifar) -> LoaderBuilder<Record> {
    let augment = |(image, label): (Image, i64), ctx: &mut Context| {
        let image = image.random_crop(32, 4, ctx).random_flip(ctx).normalize::<f32>(CIFAR10);
        Record::new().with("image", image).with("label", label)
    };
    loader(cifar.clone().into_images().unwrap()).map(augment).shuffle(true).seed(5).num_workers(2)
}

fn read<B: Backend>(
    batch: RecordBatch<B>,
    read: fn(&B::Tensor<AnyElement>) -> Contents,
) -> Vec<(String, Contents)> {
    let field = |(name, field)| match field {
        FieldBatch::Tensor(tensor) => Some((name, read(&tensor))),
        FieldBatch::Optional(batch) => Some((name, read(&batch.values?))),
        _ => unreachable!("no other kind is resident"),
    };
    batch.into_iter().filter_map(field).collect()
}

/// Holds one resident epoch to that of an ordinary loader on the host, whose types tch must have.
#[track_caller]
fn compare<const VARYING: bool>(rig: &Rig, builder: impl Fn() -> LoaderBuilder<Record<VARYING>>) {
    let ours = builder().resident(true).build(Tch::new(rig.device)).unwrap();
    let ours: Vec<_> = ours.iter().flat_map(|batch| read(batch.unwrap(), contents)).collect();
    let hosts: Vec<_> =
        builder().build(Host).unwrap().iter().flat_map(|batch| read(batch.unwrap(), Contents::of)).collect();
    assert!(ours.len() == hosts.len() && !ours.is_empty());
    ours.iter().zip(&hosts).for_each(|(ours, hosts)| assert!(ours == hosts, "{} differs", hosts.0));
}

runs_on!([cpu, simulator, hardware]: ranks_and_a_resume_get_the_hosts_bytes);
fn ranks_and_a_resume_get_the_hosts_bytes(rig: &Rig) {
    let (cifar, _file) = cifar(100);
    for rank in 0..3 {
        let builder = || training(&cifar).batch_size(8).shard(rank, 3);
        compare(rig, builder);
        let first = builder().resident(true).build(Tch::new(rig.device)).unwrap();
        assert_eq!(first.epochs(2).flatten().take(7).map(Result::unwrap).count(), 7);
        compare(rig, || training(&cifar).batch_size(8).shard(rank % 2, 2).resume(first.state()));
    }
}

runs_on!([simulator]: under_64_bytes_a_sample_cross_the_bus);
fn under_64_bytes_a_sample_cross_the_bus(rig: &Rig) {
    let ((cifar, _file), sent) = (cifar(128), || rig.simulator().findings().bytes_to_device);
    for batch_size in [1, 32] {
        let before = sent();
        let loader = training(&cifar)
            .batch_size(batch_size)
            .num_workers(0)
            .resident(true)
            .build(Tch::new(rig.device))
            .unwrap();
        let uploaded = sent();
        assert!(
            (128 * 3_072..=128 * 3_073).contains(&(uploaded - before)),
            "{} bytes were uploaded",
            uploaded - before
        );
        loader.epochs(2).flatten().for_each(|batch| drop(batch.unwrap()));
        let for_each_sample = (sent() - uploaded) as f64 / 256.0;
        println!("{for_each_sample} bytes a sample in batches of {batch_size}");
        assert!((1.0..64.0).contains(&for_each_sample));
        assert!(loader.report().memory.device_bytes >= 128 * 3_072);
    }
}

runs_on!([simulator, hardware]: pictures_of_every_layout_are_padded_cropped_flipped_and_normalised);
fn pictures_of_every_layout_are_padded_cropped_flipped_and_normalised(rig: &Rig) {
    let augment = |image: Image, ctx: &mut Context| {
        // Some crops miss the picture altogether.
        let [top, left] = [(); 2].map(|()| ctx.rng().below(60) as i64 - 30);
        let image =
            image.random_flip(ctx).pad(3).random_vertical_flip(ctx).crop(top, left, 35, 33).random_flip(ctx);
        // These make the smallest floats of 16 bits, and infinite ones.
        let [tiny, huge] = [2e4, 1e-5].map(|deviation| Normalization::new([0.4; 3], [deviation; 3]));
        Record::varying()
            .with("u8", image.clone())
            .with("u8, channels last", image.clone().channels_last())
            .with("f32", image.clone().normalize::<f32>(CIFAR10))
            .with("bf16, channels last", image.clone().normalize::<bf16>(CIFAR10).channels_last())
            .with("f16", image.clone().normalize::<f16>(CIFAR10))
            .with("tiny f16", image.clone().normalize::<f16>(tiny))
            .with("huge f16", image.clone().normalize::<f16>(huge))
            .with("optional", (top > 0).then(|| image.normalize::<f32>(CIFAR10)))
    };
    let images = |shape: &[usize]| {
        let array =
            array_in_memory("pictures", noise(shape.iter().product()), DType::U8, shape.into()).unwrap();
        loader(array.typed::<u8>().unwrap().into_images().unwrap()).batch_size(16)
    };
    compare(rig, || images(&[40, 20, 17, 3]).map(augment));
    compare(rig, || images(&[40, 3, 20, 17]).map(augment));
    let grey = |image: Image, ctx: &mut Context| {
        image.random_crop(19, 4, ctx).random_flip(ctx).normalize::<f16>(MNIST)
    };
    compare(rig, || images(&[40, 20, 17]).map(grey).map(|image, _| Record::new().with("grey", image)));
}

/// All the values that both types hold, among many of `from`.
fn shared_values(from: DType, to: DType) -> AnyArray {
    let mut values = noise(3_000 * from.size());
    for source in [DType::U8, DType::I8, DType::I32, DType::U64, DType::F16, DType::BF16, DType::F32] {
        // Small numbers, zeros, infinities and NaNs are rare in noise.
        let edges = (0..=255).flat_map(|top| {
            [0, 1].map(|low| {
                (top << (8 * source.size() - 8) | low as u64).to_le_bytes()[..source.size()].to_vec()
            })
        });
        for value in noise(500 * source.size()).chunks(source.size()).map(<[u8]>::to_vec).chain(edges) {
            let mut cast = vec![0; from.size()];
            if (Cast { from: source, to: from }).apply(&value, &mut cast).is_ok() {
                values.extend(cast);
            }
        }
    }
    let mut shared: Vec<u8> = values
        .chunks(from.size())
        .filter(|value| Cast { from, to }.check(value).is_ok())
        .flatten()
        .copied()
        .collect();
    shared.truncate(shared.len() / (3 * from.size()) * 3 * from.size());
    let rows = shared.len() / from.size() / 3;
    array_in_memory("values", shared, from, vec![rows, 3]).unwrap()
}

runs_on!([simulator, hardware]: every_type_is_gathered_as_every_other);
fn every_type_is_gathered_as_every_other(rig: &Rig) {
    fn gather_as<E: Element>(rig: &Rig) {
        use DType::*;
        for from in [Bool, U8, I8, U16, I16, U32, I32, U64, I64, F16, BF16, F32, F64] {
            let (array, name) =
                (shared_values(from, E::DTYPE).cast::<E>(), format!("{from} as {}", E::DTYPE));
            compare(rig, || {
                let name = name.clone();
                loader(array.clone())
                    .map(move |row, _| Record::new().with(name.clone(), row))
                    .batch_size(1_000)
                    .shuffle(true)
                    .num_workers(1)
            });
        }
    }
    let each = [
        gather_as::<bool>,
        gather_as::<u8>,
        gather_as::<i8>,
        gather_as::<i16>,
        gather_as::<i32>,
        gather_as::<i64>,
    ];
    let floats = [gather_as::<f16>, gather_as::<bf16>, gather_as::<f32>, gather_as::<f64>];
    each.into_iter().chain(floats).for_each(|gather| gather(rig));
}

runs_on!([simulator, hardware]: tokens_unaligned_rows_and_skipped_samples_are_gathered);
fn tokens_unaligned_rows_and_skipped_samples_are_gathered(rig: &Rig) {
    let files = [20_000, 9_000].map(|bytes| file_of(&noise(bytes)));
    let windows = Tokens::raw::<u16>(&files).unwrap().random_windows(1_100, 50, 0).unwrap();
    compare(rig, || {
        let pair = |(inputs, targets), ctx: &mut Context| match ctx.rng().below(5) {
            0 => Err("a bad sample".into()),
            _ => Ok(Record::new().with("inputs", inputs).with("targets", targets)),
        };
        loader(windows.clone().with_targets())
            .try_map(pair)
            .on_fault(OnFault::Skip)
            .batch_size(16)
            .quiet(true)
    });

    // Each row of eight bytes follows a label of one.
    let file = file_of(&noise(90));
    let rows = pinfeed_files::Records::new()
        .padding(1)
        .field::<i64>("value", &[])
        .open(&file)
        .unwrap()
        .array::<i64>("value")
        .unwrap();
    compare(rig, || loader(rows.clone()).map(|row, _| Record::new().with("unaligned", row)).batch_size(4));
}

runs_on!([simulator, hardware]: data_too_large_for_the_device_is_refused_at_build);
fn data_too_large_for_the_device_is_refused_at_build(rig: &Rig) {
    // A hole of 1 TiB, which takes no room.
    let file = file_of(&[]);
    file.as_file().set_len(1 << 40).unwrap();
    let windows = Tokens::raw::<u16>(&[&file]).unwrap().windows(1 << 20, 1 << 20).unwrap();
    let error = loader(windows).resident(true).build(Tch::new(rig.device)).unwrap_err().to_string();
    assert!(
        error.contains("needs 1099511627776 bytes") && error.contains(file.path().to_str().unwrap()),
        "{error}"
    );
}

runs_on!([cpu, simulator]: what_the_device_cannot_make_is_an_error_that_names_it);
fn what_the_device_cannot_make_is_an_error_that_names_it(rig: &Rig) {
    let (cifar, _file) = cifar(12);
    type Transform = fn(Image) -> Image;
    let transforms: [(Transform, &str); 4] = [
        (|image| image.resize(40).center_crop(32), "`resize`"),
        (|image| image.rotate(10.0), "`rotate`"),
        (|image| image.adjust_brightness(0.5), "`adjust_brightness`"),
        (|image| image.with_fill([9; 3]).pad(1).center_crop(34).crop(0, 0, 32, 32), "`with_fill`"),
    ];
    for (transform, name) in transforms {
        let images = cifar.images().into_images().unwrap().zip((0..12).collect::<Vec<i64>>()).unwrap();
        let builder =
            loader(images).map(move |(image, index), _| if index == 9 { transform(image) } else { image });
        // No fault policy forgives it.
        let loader =
            builder.batch_size(4).on_fault(OnFault::Skip).resident(true).build(Tch::new(rig.device)).unwrap();
        let error = loader.iter().nth(2).unwrap().unwrap_err();
        assert!(error.to_string().contains(name) && error.sample_index() == Some(9), "{error}");
    }

    let rows: Array<u8> = cifar.images();
    let first_error = |builder: LoaderBuilder<Record<true>>| {
        builder
            .resident(true)
            .build(Tch::new(rig.device))
            .unwrap()
            .iter()
            .next()
            .unwrap()
            .unwrap_err()
            .to_string()
    };
    assert!(
        first_error(loader(rows.clone()).map(|row, _| Record::varying().with("row", Padded::new(row, 0))))
            .contains("`Padded`")
    );
    assert!(
        first_error(loader(rows).map(|row, _| Record::varying().with("row", row.values().to_vec())))
            .contains("none of its fields")
    );
    let error = loader(vec![1_u8; 4]).resident(true).build(Tch::new(rig.device)).unwrap_err();
    assert!(
        error.kind() == ErrorKind::Argument && error.to_string().contains("a data set of arrays"),
        "{error}"
    );
}
