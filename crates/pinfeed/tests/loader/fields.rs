use pinfeed::{DType, Field, OnHost, Ragged, Scratch, Shaped};

use super::*;

/// The one batch of `len` samples.
fn batch_of<S: Sample>(len: usize, sample: fn(i64) -> S) -> S::Batch<Host> {
    numbers(len)
        .batch_size(len)
        .map(move |index, _| sample(index))
        .build(Host)
        .unwrap()
        .iter()
        .next()
        .unwrap()
        .unwrap()
}

#[test]
fn numbers_arrays_and_vecs_stack_along_a_new_first_axis() {
    let (flags, (halves, rows), empty) =
        batch_of(2, |n| (n == 1, ([bf16::from_f32(n as f32); 3], vec![n as u16; 2]), Vec::<f64>::new()));
    assert_eq!((flags.shape(), flags.as_slice()), (&[2][..], &[false, true][..]));
    assert_eq!((halves.shape(), halves.dtype(), halves.as_slice()[5]), (&[2, 3][..], DType::BF16, bf16::ONE));
    assert_eq!((rows.try_as_slice::<u16>(), rows.try_as_slice::<i16>()), (Some(&[0, 0, 1, 1][..]), None));
    assert_eq!((empty.shape(), empty.as_slice().len()), (&[2, 0][..], 0));
}

#[test]
fn shapes_may_differ_from_batch_to_batch() {
    let loader = numbers(40)
        .batch_size(2)
        .map(|n, _| vec![n; 1000 * (n as usize / 2 % 7 + 1).pow(2)])
        .build(Host)
        .unwrap();
    for (step, batch) in loader.iter().enumerate() {
        let width = 1000 * (step % 7 + 1).pow(2);
        assert_eq!(
            batch.unwrap().to_vec(),
            [vec![2 * step as i64; width], vec![2 * step as i64 + 1; width]].concat()
        );
    }
}

#[test]
fn a_shaped_vec_keeps_its_axes_and_must_fill_them() {
    let clips =
        batch_of(2, |n| Padded::new(Shaped::new(vec![n + 1; 2 * n as usize + 2], [n as usize + 1, 2]), 0));
    assert_eq!((clips.values.shape(), clips.values.to_vec()), (&[2, 2, 2][..], vec![1, 1, 0, 0, 2, 2, 2, 2]));
    for shape in [[2, 2], [usize::MAX, 3]] {
        let error = first_error(numbers(1).map(move |n, _| Shaped::new(vec![n; 3], shape)));
        assert_says(&error, &["sample 0", "3 values do not have the shape"]);
    }
}

#[derive(Sample)]
struct Pet {
    /// Documented fields keep their docs.
    weight: f32,
    name: String,
    views: Vec<Pair<u8>>,
    tokens: Padded<Vec<i32>>,
}

#[derive(Sample)]
struct Pair<T>(T, T)
where
    T: Copy;

#[test]
fn a_derived_batch_has_the_samples_field_names() {
    let PetBatch { weight, name, views, tokens } = batch_of(2, |n| Pet {
        weight: n as f32,
        name: format!("pet {n}"),
        views: (0..3).map(|view| Pair(view, n as u8)).collect(),
        tokens: Padded::new(vec![7; n as usize + 1], 0),
    });
    assert_eq!((weight.to_vec(), name), (vec![0.0, 1.0], vec!["pet 0".to_string(), "pet 1".into()]));
    assert_eq!((views.len(), views[2].0.to_vec(), views[2].1.to_vec()), (3, vec![2, 2], vec![0, 1]));
    assert_eq!(tokens.values.to_vec(), [7, 0, 7, 7]);
}

#[test]
fn lists_of_views_must_be_as_long_in_every_sample() {
    let builder = numbers(3).batch_size(3).map(|n, _| vec![[n]; if n == 1 { 3 } else { 2 }]);
    assert_says(&first_error(builder), &["sample 1", "lists of [3] views, where others have [2]"]);
}

/// `rows` rows of two, of which only the first element is written.
struct Corner {
    rows: usize,
    value: i16,
}

impl Field for Corner {
    type Element = i16;

    fn shape(&self) -> impl AsRef<[usize]> {
        [self.rows, 2]
    }

    fn write(&self, row: &mut [i16], scratch: &mut Scratch) -> Result<(), BoxError> {
        *scratch.get::<i16>() = self.value;
        row.iter_mut().take(1).for_each(|first| *first = *scratch.get());
        Ok(())
    }
}

#[test]
fn a_users_field_starts_from_zeros_in_a_reused_slot() {
    let loader =
        numbers(12).prefetch(1).map(|n, _| Corner { rows: 50_000, value: n as i16 }).build(Host).unwrap();
    for (step, batch) in loader.iter().enumerate() {
        let mut batch = batch.unwrap();
        assert_eq!(batch.as_slice().iter().map(|&value| value as usize).sum::<usize>(), step);
        batch.as_mut_slice().fill(99);
    }
}

#[test]
fn padded_sequences_come_with_lengths_and_a_mask() {
    let batch = batch_of(3, |n| Padded::new(vec![n as f32; n as usize], -1.0).to_multiple_of(4).with_mask());
    assert_eq!(batch.values.shape(), [3, 4]);
    assert_eq!(batch.values.to_vec(), [-1., -1., -1., -1., 1., -1., -1., -1., 2., 2., -1., -1.]);
    assert_eq!(batch.lengths.to_vec(), [0, 1, 2]);
    assert_eq!(
        batch.mask.to_vec(),
        Vec::from_iter(batch.values.as_slice().iter().map(|&value| value >= 0.0))
    );

    let frames = batch_of(2, |n| Padded::new(Corner { rows: 2 - n as usize, value: 5 }, 9));
    assert_eq!(
        (frames.values.shape(), frames.values.to_vec()),
        (&[2, 2, 2][..], vec![5, 0, 0, 0, 5, 0, 9, 9])
    );
    assert_eq!(batch_of(2, |_| Padded::new(Vec::<u8>::new(), 0)).values.shape(), [2, 0]);
}

#[test]
fn ragged_sequences_come_with_offsets() {
    let batch = batch_of(4, |n| Ragged(Corner { rows: [2, 0, 1, 0][n as usize], value: n as i16 + 1 }));
    assert_eq!((batch.values.shape(), batch.values.to_vec()), (&[3, 2][..], vec![1, 0, 0, 0, 3, 0]));
    assert_eq!(batch.offsets.to_vec(), [0, 2, 2, 3, 3]);
    assert_says(&first_error(numbers(1).map(|n, _| Ragged(n))), &["a single number has no length"]);
}

#[test]
fn optional_fields_say_which_samples_have_them() {
    let (some, none) = batch_of(3, |n| ((n == 1).then_some([n, 7]), None::<f32>));
    assert_eq!(
        (some.values.unwrap().to_vec(), some.present.to_vec()),
        (vec![0, 0, 1, 7, 0, 0], vec![false, true, false])
    );
    assert_eq!((none.values.is_none(), none.present.to_vec()), (true, vec![false; 3]));
}

#[test]
fn host_values_arrive_in_their_samples_order() {
    let (pairs, names) = batch_of(300, |n| (OnHost((n, 'x')), n.to_string()));
    assert_eq!(pairs, Vec::from_iter((0..300).map(|n| (n, 'x'))));
    assert_eq!(names, Vec::from_iter((0..300).map(|n| n.to_string())));
}

#[test]
fn map_batch_sees_the_whole_batch_and_may_change_its_size() {
    let builder = numbers(5)
        .batch_size(3)
        .map_batch(|all, _| all.repeat(2))
        .map(|n, _| 10 * n)
        .map_batch(|all, _| all[1..].to_vec());
    assert_eq!(run(builder), [vec![10, 20, 0, 10, 20], vec![40, 30, 40]]);
}
