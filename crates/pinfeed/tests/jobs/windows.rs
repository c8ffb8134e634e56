use pinfeed::Storage;

use super::*;

fn series(rows: usize) -> Array<f32> {
    doubles(&[rows, 2], (0..rows * 2).map(|value| value as f64 + 0.1)).cast_rounded()
}

fn rows(range: std::ops::Range<usize>) -> Vec<f32> {
    (range.start * 2..range.end * 2).map(|value| (value as f64 + 0.1) as f32).collect()
}

#[test]
fn targets_follow_their_windows_inside_a_slice() {
    for (stride, count) in [(1, 11), (3, 4), (5, 3), (usize::MAX, 1)] {
        let (inputs, targets) = series(30).slice(5..21).unwrap().windows_with_targets(4, 2, stride).unwrap();
        assert_eq!((inputs.shape(), targets.shape()), (&[count, 4, 2][..], &[count, 2, 2][..]));
        for (index, start) in (0..count).map(|index| (index, 5 + index * stride)) {
            assert_eq!(*inputs.load(index).unwrap().values(), rows(start..start + 4));
            assert_eq!(*targets.load(index).unwrap().values(), rows(start + 4..start + 6));
            assert_eq!(targets.name(index).unwrap(), format!("made[{}]", start + 4));
        }
    }
}

#[test]
fn every_layout_and_storage_gives_the_same_windows() {
    let plain = npy(
        "{'descr': '<i2', 'fortran_order': False, 'shape': (5, 2), }\n",
        (0..10).flat_map(i16::to_le_bytes),
    );
    let by_column = [0, 2, 4, 6, 8, 1, 3, 5, 7, 9].into_iter().flat_map(i16::to_be_bytes);
    for file in [plain, npy("{'descr': '>i2', 'fortran_order': True, 'shape': (5, 2), }\n", by_column)] {
        let (_folder, path) = file_with("series.npy", file);
        for (storage, resident) in
            [(Storage::Mapped, false), (Storage::Uncached, false), (Storage::Uncached, true)]
        {
            let series = Array::<i16>::open_with(&path, storage).unwrap().slice(1..).unwrap();
            let (inputs, targets) = series.windows_with_targets(2, 1, 1).unwrap();
            let loader = Loader::builder(inputs.zip(targets).unwrap()).batch_size(9).resident(resident);
            let (inputs, targets) = loader.build(Host).unwrap().iter().next().unwrap().unwrap();
            assert_eq!((inputs.to_vec(), targets.to_vec()), (vec![2, 3, 4, 5, 4, 5, 6, 7], vec![6, 7, 8, 9]));
        }
    }
}

#[test]
fn windows_take_no_more_room_than_their_series() {
    let windows = doubles(&[1000], (0..1000).map(f64::from)).windows(100, 1).unwrap();
    assert_eq!((windows.shape(), windows.stored_arrays()[0].bytes), (&[901, 100][..], 8000));
}

#[test]
fn slices_of_one_length_have_their_own_fingerprints() {
    assert_ne!(series(8).slice(..4).unwrap().fingerprint(), series(8).slice(4..=7).unwrap().fingerprint());
}

#[test]
fn mistakes_are_named() {
    assert_fails(series(5).windows(6, 1), &["needs 6 rows", "has 5"]);
    assert_fails(series(5).windows_with_targets(usize::MAX, 2, 1), &["needs"]);
    assert_fails(series(5).windows_with_targets(2, 0, 1), &["above 0"]);
    assert_fails(series(5).windows(2, 0), &["above 0"]);
    assert_fails(series(5).slice(3..6), &["3..6", "5 rows"]);
    assert_fails(series(5).slice(5..), &["empty"]);
}
