use pinfeed::{LoaderBuilder, Shaped};
use pinfeed_core::Moments;

use super::*;

#[track_caller]
fn assert_near(moments: &Moments, place: usize, values: impl Iterator<Item = f64>, tolerance: f64) {
    let values = Vec::from_iter(values);
    let mean = values.iter().sum::<f64>() / values.len() as f64;
    let std = (values.iter().map(|value| (value - mean).powi(2)).sum::<f64>() / values.len() as f64).sqrt();
    assert_eq!(moments.counts()[place], values.len() as u64);
    let errors = [moments.mean()[place] - mean, moments.std()[place] - std];
    assert!(errors.iter().all(|error| error.abs() < tolerance), "{moments:?} is not {mean}, {std}");
}

#[test]
fn pictures_of_any_size_count_by_the_pixel_and_normalise_to_zero_and_one() {
    let rng = &mut Rng::new(0);
    let images = Vec::from_iter((0..150).map(|index| noise(1 + index % 7, 2 + index % 5, rng)));
    let moments = Moments::per_channel(Loader::builder(images.clone())).unwrap();
    let levels = Vec::from_iter(images.iter().flat_map(pixels).map(f64::from));
    (0..3).for_each(|channel| {
        assert_near(&moments, channel, levels[channel..].iter().copied().step_by(3), 1e-9)
    });

    let own = Normalization::from_moments(&moments).unwrap();
    let after =
        Moments::per_channel(Loader::builder(images).map(move |image, _| image.normalize::<f32>(own)))
            .unwrap();
    assert!(
        (0..3).all(|channel| after.mean()[channel].abs() < 1e-5 && (after.std()[channel] - 1.0).abs() < 1e-5)
    );
    assert_fails(Normalization::from_moments(&after), &["before `normalize`"]);
}

#[test]
fn arrays_keep_a_small_spread_about_a_large_mean_on_any_workers() {
    let rng = &mut Rng::new(0);
    let values =
        Vec::from_iter((0..300 * 6).map(|_| if rng.chance(0.1) { f64::NAN } else { 1e9 + rng.normal() }));
    let rows = |workers| Loader::builder(doubles(&[300, 2, 3], values.clone())).num_workers(workers);
    let those = |keep: fn(usize) -> bool| {
        values
            .iter()
            .enumerate()
            .filter(move |(at, value)| keep(*at) && !value.is_nan())
            .map(|(_, &value)| value)
    };
    let columns = Moments::per_column(rows(0)).unwrap();
    assert_near(&columns, 2, those(|at| at % 3 == 2), 1e-4);
    assert_near(&Moments::per_channel(rows(2)).unwrap(), 1, those(|at| at % 6 >= 3), 1e-4);
    assert_near(&Moments::overall(rows(2)).unwrap(), 0, those(|_| true), 1e-4);
    for workers in [1, 5] {
        assert_eq!(Moments::per_column(rows(workers).batch_size(7).drop_last(true)).unwrap(), columns);
    }
}

#[test]
fn the_fault_policy_applies_and_errors_name_the_sample() {
    let rows = || -> LoaderBuilder<[f32; 2]> {
        Loader::builder(vec![[1.0, f32::NAN], [f32::INFINITY, 0.0], [3.0, f32::NAN]])
    };
    assert_fails(Moments::per_column(rows()), &["sample 1", "infinite"]);
    let moments = Moments::per_column(rows().on_fault(OnFault::Skip).quiet(true)).unwrap();
    assert!(moments.mean()[0] == 2.0 && moments.mean()[1].is_nan() && moments.counts() == [2, 0]);
    let all_bad = Loader::builder(vec![f32::INFINITY]).on_fault(OnFault::Skip).quiet(true);
    assert!(Moments::overall(all_bad).is_err());
    let uneven = || Loader::builder(vec![Shaped::new(vec![1.0; 2], [2]), Shaped::new(vec![6.0; 3], [3])]);
    assert_fails(Moments::per_column(uneven()), &["sample 1 has 3", "sample 0 has 2"]);
    assert_eq!(Moments::overall(uneven()).unwrap().mean(), [4.0]);
}
