//! Tensors hold what the `Host` backend gives, in the types and shapes that libtorch expects.

use pinfeed_core::internal::Conversion;
use pinfeed_core::{DType, Element, Host, Loader, Sample, bf16, f16, from_fn};
use pinfeed_tch::Tch;
use tch::{Kind, Tensor};

use crate::rig::Rig;
use crate::samples::{Picture, bytes_of, integers_of, normalized};

fn conversions() -> impl Iterator<Item = (Conversion, Kind)> {
    let floats = [(DType::F16, Kind::Half), (DType::BF16, Kind::BFloat16), (DType::F32, Kind::Float)];
    [1, 3].into_iter().flat_map(move |channels| {
        let floats = floats.map(|(dtype, kind)| (normalized(dtype, channels), kind));
        let all = floats.into_iter().chain([(Conversion::identity(channels).unwrap(), Kind::Uint8)]);
        all.flat_map(|(conversion, kind)| [(conversion, kind), (conversion.channels_last(true), kind)])
    })
}

/// Loads `count` pictures in batches of `batch_size`, and holds each batch to the host's.
fn compare_with_host(
    rig: &Rig,
    (conversion, kind): (Conversion, Kind),
    [height, width]: [usize; 2],
    count: usize,
    batch_size: usize,
) {
    let builder = || {
        let pictures = from_fn(count, move |index| Picture { index, height, width, conversion });
        Loader::builder(pictures).batch_size(batch_size).num_workers(1)
    };
    let (ours, hosts) = (builder().build(Tch::new(rig.device)).unwrap(), builder().build(Host).unwrap());
    let mut seen = 0;
    for (tensor, expected) in (&ours).into_iter().zip(&hosts) {
        let (tensor, expected) = (tensor.unwrap(), expected.unwrap());
        let size = [expected.shape()[0], conversion.channels(), height, width].map(|size| size as i64);
        assert_eq!((tensor.size(), tensor.kind(), tensor.device()), (size.to_vec(), kind, rig.device));
        let in_memory = if conversion.is_channels_last() { tensor.permute([0, 2, 3, 1]) } else { tensor };
        assert!(bytes_of(&in_memory) == expected.as_bytes(), "{conversion:?} at {height}x{width}");
        seen += expected.shape()[0];
    }
    assert_eq!(seen, count);
}

runs_on!([cpu, simulator, hardware]: every_conversion_gives_the_hosts_bytes);
fn every_conversion_gives_the_hosts_bytes(rig: &Rig) {
    for conversion in conversions() {
        // One pixel, less than a block of the kernel, and several blocks with a remainder.
        for size in [[1, 1], [5, 7], [61, 67]] {
            compare_with_host(rig, conversion, size, 7, 3);
        }
    }
}

runs_on!([simulator, hardware]: a_batch_may_have_more_pictures_than_a_grid_has_rows);
fn a_batch_may_have_more_pictures_than_a_grid_has_rows(rig: &Rig) {
    compare_with_host(rig, (normalized(DType::F16, 3), Kind::Half), [1, 2], 66_000, 66_000);
}

/// All of `samples` as one batch.
fn one_batch<S: Sample + Clone + Sync>(rig: &Rig, samples: Vec<S>) -> pinfeed_core::Result<S::Batch<Tch>> {
    let rows = samples.len();
    let loader = Loader::builder(samples).batch_size(rows).num_workers(1).build(Tch::new(rig.device))?;
    (&loader).into_iter().next().unwrap()
}

runs_on!([cpu, simulator, hardware]: every_type_that_tch_has_keeps_its_bits);
fn every_type_that_tch_has_keeps_its_bits(rig: &Rig) {
    fn check<E: Element>(rig: &Rig, kind: Kind, row: [E; 3]) {
        let tensor: Tensor = one_batch(rig, vec![row; 2]).unwrap();
        assert_eq!((tensor.kind(), tensor.size()), (kind, vec![2, 3]));
        assert_eq!(bytes_of(&tensor), bytemuck::cast_slice::<E, u8>(&row).repeat(2));
    }
    check(rig, Kind::Bool, [true, false, true]);
    check(rig, Kind::Uint8, [0, 1, u8::MAX]);
    check(rig, Kind::Int8, [i8::MIN, -1, i8::MAX]);
    check(rig, Kind::Int16, [i16::MIN, -1, i16::MAX]);
    check(rig, Kind::Int, [i32::MIN, -1, i32::MAX]);
    check(rig, Kind::Int64, [i64::MIN, -1, i64::MAX]);
    check(rig, Kind::Half, [f16::MIN, f16::PI, f16::NAN]);
    check(rig, Kind::BFloat16, [bf16::MIN, bf16::PI, bf16::NAN]);
    check(rig, Kind::Float, [f32::MIN, 0.1, f32::NAN]);
    check(rig, Kind::Double, [f64::MIN, 0.1, f64::NAN]);
}

runs_on!([cpu, simulator, hardware]: unsigned_integers_arrive_as_i64);
fn unsigned_integers_arrive_as_i64(rig: &Rig) {
    for len in [0, 1, 512, 1_301] {
        let tokens: Vec<u16> = (0..len).map(|at| u16::MAX - at * 7).collect();
        let sample = (tokens.clone(), u32::MAX, i64::MAX as u64, 9_u8);
        let (short, medium, long, after) = one_batch(rig, vec![sample; 3]).unwrap();
        assert_eq!(short.size(), [3, i64::from(len)]);
        assert_eq!(integers_of(&short), tokens.repeat(3).into_iter().map(i64::from).collect::<Vec<_>>());
        assert_eq!((integers_of(&medium), integers_of(&long)), (vec![4_294_967_295; 3], vec![i64::MAX; 3]));
        assert_eq!(bytes_of(&after), [9; 3]);
    }
}

runs_on!([cpu, simulator, hardware]: a_u64_too_large_for_i64_is_an_error_that_names_the_cure);
fn a_u64_too_large_for_i64_is_an_error_that_names_the_cure(rig: &Rig) {
    let error = one_batch(rig, vec![(0_i64, 1_u64), (0, 1 << 63)]).unwrap_err();
    assert_eq!(error.kind(), pinfeed_core::ErrorKind::Sample);
    let message = error.to_string();
    assert!(
        message.contains("field 1 holds the u64 9223372036854775808") && message.contains("as i64"),
        "{message}"
    );
}

runs_on!([cpu, simulator, hardware]: empty_tensors_keep_their_shape);
fn empty_tensors_keep_their_shape(rig: &Rig) {
    let alone = one_batch(rig, vec![Vec::<f32>::new(); 2]).unwrap();
    assert_eq!((alone.size(), alone.kind(), alone.device()), (vec![2, 0], Kind::Float, rig.device));

    let (empty, label) = one_batch(rig, vec![(Vec::<f32>::new(), 5_i64); 2]).unwrap();
    assert_eq!((empty.size(), integers_of(&label)), (vec![2, 0], vec![5, 5]));

    for conversion in conversions() {
        compare_with_host(rig, conversion, [0, 4], 2, 2);
    }
}

runs_on!([cpu, simulator, hardware]: channels_last_is_libtorchs_memory_format);
fn channels_last_is_libtorchs_memory_format(rig: &Rig) {
    let conversion = normalized(DType::BF16, 3).channels_last(true);
    let pictures = from_fn(2, move |index| Picture { index, height: 5, width: 7, conversion });
    let loader = Loader::builder(pictures).batch_size(2).build(Tch::new(rig.device)).unwrap();
    let tensor = (&loader).into_iter().next().unwrap().unwrap();
    assert_eq!((tensor.size(), tensor.stride()), (vec![2, 3, 5, 7], vec![105, 1, 21, 3]));
}
