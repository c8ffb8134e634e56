use pinfeed::{LaneLoader, Lanes, Mixture, WhenEmpty, from_fn};

use super::*;

#[test]
fn statistics_on_the_wrong_scale_are_warned_of_and_keep_their_values() {
    const LEVELS: Normalization = Normalization::from_levels([100.0; 3], [50.0; 3]);
    let run = |normalization| {
        let image = Image::from_pixels(vec![200], 1, 1, pinfeed::PixelLayout::Gray).unwrap();
        let loader =
            Loader::builder(vec![image.normalize::<f32>(normalization)]).quiet(true).build(Host).unwrap();
        let value = loader.iter().next().unwrap().unwrap().to_vec()[0];
        (value, loader.report().warnings.concat())
    };
    let (value, warning) = run(Normalization::uniform(100.0, 50.0));
    assert!((value - (200.0 / 255.0 - 100.0) / 50.0).abs() < 1e-6);
    assert_says(warning, &["`Normalization::from_levels`"]);
    assert_says(run(Normalization::from_levels([0.5; 3], [0.2; 3])).1, &["use `Normalization::new`"]);
    assert_eq!(run(LEVELS), (2.0, String::new()));
    assert_eq!([run(UNIT).1, run(MNIST).1].concat(), "");
}

#[test]
fn small_batches_count_in_the_ring_until_they_are_delivered() {
    use pinfeed_core::internal::ending_with;

    let builder = || Loader::builder(from_fn(64, |index| [index as f32; 16])).batch_size(4);
    let loader = ending_with(builder().num_workers(1).prefetch(3), 0).build(Host).unwrap();
    // The limit only turns a hang into a failure.
    let deadline = std::time::Instant::now() + std::time::Duration::from_secs(60);
    while loader.report().memory.ring_bytes != 3 * 256 {
        assert!(std::time::Instant::now() < deadline, "{}", loader.report());
        std::thread::yield_now();
    }
    assert_says(loader.report(), &["ring 768 B"]);
    let kept = Vec::from_iter(&loader);
    assert_eq!((kept.len(), loader.report().memory.ring_bytes), (16, 0));
    drop(kept);
    assert_says(loader.report(), &["loader: no batch in flight"]);
}

struct Doubtful(&'static str);

impl Dataset for Doubtful {
    type Item = i64;

    fn len(&self) -> usize {
        100
    }

    fn get(&self, index: usize) -> Result<i64, BoxError> {
        Ok(index as i64)
    }

    fn data_warnings(&self) -> Vec<String> {
        vec![self.0.into()]
    }
}

#[test]
fn a_stream_has_the_warnings_of_its_data_sets() {
    let [first, second] =
        ["one", "two"].map(|text| Lanes::from_dataset(Doubtful(text)).map(|index, _| index + 1));
    let mixed = Mixture::new(WhenEmpty::Drop).with("a", 1.0, first).with("b", 1.0, second).lanes();
    let loader = LaneLoader::builder(mixed.shuffle(10)).quiet(true).build(Host).unwrap();
    assert_eq!(loader.report().warnings, ["one", "two"]);
}
