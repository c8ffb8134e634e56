use pinfeed::{ArrayFiles, ChannelAxis, Raster};

use super::*;

fn rounded<E: Element>(values: &[f64]) -> pinfeed::Result<Vec<E>> {
    doubles(&[values.len()], values.iter().copied()).cast_rounded().to_vec()
}

#[test]
fn the_errors_for_f64_recommend_what_works() {
    let array = doubles(&[2, 1], [0.1, 0.2]);
    assert_fails(array.clone().typed::<f32>(), &["`.cast_rounded::<f32>()`"]);
    assert_fails(array.clone().cast::<f32>().load(0), &["0.1", "`cast_rounded`"]);
    for resident in [false, true] {
        let labels = doubles(&[2], [0.0, 1.0]).cast::<i64>();
        let both = array.clone().cast_rounded::<f32>().zip(labels).unwrap();
        let loader = Loader::builder(both).batch_size(2).resident(resident).build(Host).unwrap();
        assert_eq!(loader.iter().next().unwrap().unwrap().0.to_vec(), [0.1, 0.2]);
    }
    let row = array.typed::<f64>().unwrap().load(1).unwrap();
    assert_fails(row.clone().cast::<f32>(), &["`cast_rounded`"]);
    assert_eq!(row.cast_rounded::<f32>().unwrap().item(), Some(0.2));

    let header = "{'descr': '<f8', 'fortran_order': False, 'shape': (1,), }\n";
    let (folder, _) = file_with("a.npy", npy(header, 0.1_f64.to_le_bytes()));
    let files = ArrayFiles::<f32>::open(folder.path()).unwrap();
    assert_fails(files.load(0), &["`cast_rounded`"]);
    assert_eq!(files.cast_rounded::<f32>().select("data").load(0).unwrap().item(), Some(0.1));
}

#[test]
fn ties_go_to_even_and_nothing_is_rounded_twice() {
    assert_eq!(rounded::<i8>(&[0.5, 1.5, -2.5, 127.4]).unwrap(), [0, 2, -2, 127]);
    let (tiny, halves, brains) = (2f64.powi(-40), 1.0 + 2f64.powi(-11), 1.0 + 2f64.powi(-8));
    let above = f16::ONE + f16::EPSILON;
    assert_eq!(rounded::<f16>(&[halves, halves + tiny, -halves - tiny]).unwrap(), [f16::ONE, above, -above]);
    assert_eq!(rounded::<bf16>(&[brains, brains + tiny]).unwrap(), [bf16::ONE, bf16::ONE + bf16::EPSILON]);
    assert_eq!(
        rounded::<f16>(&[1e-300, 65519.0, f64::INFINITY]).unwrap(),
        [f16::ZERO, f16::MAX, f16::INFINITY]
    );
    assert!(rounded::<bf16>(&[f64::NAN]).unwrap()[0].is_nan());
    let whole = array_of(i64::DTYPE, &[1], ((1_i64 << 60) + (1 << 52) + 1).to_ne_bytes());
    assert_eq!(whole.cast_rounded::<bf16>().to_vec().unwrap()[0].to_f64(), 2f64.powi(60) + 2f64.powi(53));
}

#[test]
fn a_value_out_of_range_is_still_an_error() {
    assert_fails(rounded::<f32>(&[1.0, 1e39]), &["row 1", "1e39", "outside the range of f32"]);
    assert_fails(rounded::<f16>(&[65520.0]), &["range of f16"]);
    assert_fails(rounded::<u8>(&[255.5]), &["range of u8"]);
    assert_fails(rounded::<i64>(&[f64::NAN]), &["NaN"]);
    assert_fails(doubles(&[1], [0.5]).cast_rounded::<f32>().cast::<u8>().to_vec(), &["does not fit"]);
}

#[test]
fn a_raster_rounds_what_shows_and_its_fill() {
    let row = doubles(&[1, 2, 3, 4], (0..24).map(|value| f64::from(value) + 0.1)).load(0).unwrap();
    for (axis, is_last) in
        [ChannelAxis::First, ChannelAxis::Last].into_iter().flat_map(|a| [(a, false), (a, true)])
    {
        let raster = Raster::from_any_row(row.clone(), axis).unwrap().with_fill(0.3).crop(1, -1, 3, 3).flip();
        let (raster, ctx) = (if is_last { raster.channels_last() } else { raster }, &mut Context::new(0));
        let exact = raster.clone().cast::<f64>().to_values(ctx).unwrap();
        assert_fails(raster.clone().cast::<f32>().to_values(ctx), &["`cast_rounded`"]);
        let nearest = Vec::from_iter(exact.into_iter().map(f16::from_f64));
        assert_eq!(raster.cast_rounded::<f16>().to_values(ctx).unwrap(), nearest);
    }
}
