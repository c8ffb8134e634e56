//! MixUp and CutMix, through a loader.

use pinfeed_core::{ErrorKind, Host, HostTensor, Loader, LoaderBuilder, OnFault, from_fn};
use pinfeed_vision::{Image, Mix, PixelLayout, SoftLabel};

use crate::fixtures;
use crate::recipes::{DRAWS, assert_distributed_as};

const PIXELS: usize = 22 * 29;

/// Pairs of a black picture of class 0 and a white one of class 1.
fn black_and_white(pairs: usize) -> LoaderBuilder<(Image, i64)> {
    let picture =
        |class: usize| Image::from_pixels(vec![255 * class as u8; PIXELS], 22, 29, PixelLayout::Gray);
    Loader::builder(from_fn(2 * pairs, move |index| (picture(index % 2).unwrap(), index as i64 % 2)))
        .batch_size(2)
}

/// For each batch, its first picture's own share in percent, and whether that picture is flat.
fn shares(builder: LoaderBuilder<(Image, SoftLabel)>) -> Vec<(f64, bool)> {
    let loader = builder.num_workers(0).build(Host).unwrap();
    let measure = |(images, labels): (&[u8], &[f32])| {
        for (levels, label) in images.chunks(PIXELS).zip(labels.chunks(2)) {
            let mean = levels.iter().map(|&level| f32::from(level)).sum::<f32>() / PIXELS as f32;
            assert!((mean - 255.0 * label[1]).abs() < 0.501 && (label[0] + label[1] - 1.0).abs() < 1e-6);
        }
        (100.0 * f64::from(labels[0]), images[..PIXELS].iter().all(|&level| level == images[0]))
    };
    loader
        .iter()
        .map(Result::unwrap)
        .map(|(images, labels)| measure((images.as_slice(), labels.as_slice())))
        .collect()
}

#[test]
fn labels_match_the_pixels_and_are_distributed_as_torchvisions() {
    for alpha in [0.2, 1.0, 4.0] {
        let mixed = [
            ("mixup", black_and_white(DRAWS).mixup(alpha, 2)),
            ("cutmix", black_and_white(DRAWS).cutmix(alpha, 2)),
        ];
        for (name, builder) in mixed {
            let shares: Vec<_> = shares(builder).into_iter().map(|(share, _)| share).collect();
            assert_distributed_as(&format!("{name} {alpha:?}"), &shares, 1e-4);
        }
    }
}

#[test]
fn half_of_the_batches_get_each_way() {
    let blended =
        shares(black_and_white(1000).mixup_or_cutmix(1.0, 50.0, 2)).iter().filter(|(_, flat)| *flat).count();
    assert!((450..550).contains(&blended), "{blended}");
}

#[test]
fn workers_change_no_bit_and_a_damaged_file_is_skipped_by_name() {
    let mut files = fixtures::files();
    files[2].truncate(900);
    let run = |workers| {
        let loader = fixtures::augmented(files.clone())
            .map(|image, ctx| (image.trivial_augment_wide(ctx), ctx.index() as i64))
            .mixup_or_cutmix(1.0, 1.0, 8)
            .on_fault(OnFault::Skip)
            .num_workers(workers)
            .build(Host)
            .unwrap();
        let batches = loader.epochs(3).flatten().map(Result::unwrap);
        let batches: Vec<_> = batches.map(|(images, labels)| (images.to_vec(), labels.to_vec())).collect();
        let report = loader.report();
        assert_eq!(report.faults.iter().map(|fault| fault.index).collect::<Vec<_>>(), [2; 3]);

        batches
    };
    assert!(run(0) == run(5));
}

#[test]
fn a_resumed_run_mixes_as_the_first_would_have() {
    let loader = |state| {
        black_and_white(8).mixup_or_cutmix(1.0, 1.0, 2).shuffle(true).resume(state).build(Host).unwrap()
    };
    let values = |(images, labels): (HostTensor<u8>, HostTensor<f32>)| (images.to_vec(), labels.to_vec());
    let first = loader(None);
    let mut batches = first.iter().map(Result::unwrap).map(values);
    batches.nth(2);
    let rest: Vec<_> = loader(Some(first.state())).iter().map(Result::unwrap).map(values).collect();
    assert!(rest.len() == 5 && batches.eq(rest));
}

#[test]
fn computing_pixels_before_the_barrier_counts_as_decoding() {
    let slow =
        |image: Image| image.edit_pixels(|_, _| std::thread::sleep(std::time::Duration::from_millis(20)));
    let builder = black_and_white(1).map(move |(image, class), _| (slow(image), class));
    let loader = builder.mixup(1.0, 2).num_workers(0).build(Host).unwrap();
    loader.iter().next().unwrap().unwrap();
    assert!(loader.report().stages.decode_s > 0.03, "{}", loader.report());
}

#[test]
fn a_mixed_picture_keeps_its_fill() {
    let mixed = black_and_white(1).map(|(image, class), _| (image.with_fill([200; 3]), class)).mixup(1.0, 2);
    let loader = mixed.map(|(image, _), _| image.pad(1)).build(Host).unwrap();
    assert_eq!(loader.iter().next().unwrap().unwrap().as_slice()[0], 200);
}

#[test]
fn mistakes_are_errors_that_name_their_cause() {
    let error_of = |builder: LoaderBuilder<(Image, SoftLabel)>| {
        builder.build(Host).unwrap().iter().next().unwrap().unwrap_err()
    };
    let error = error_of(black_and_white(1).mixup(1.0, 1));
    assert_eq!((error.kind(), error.sample_index()), (ErrorKind::Sample, Some(1)));
    assert!(error.to_string().contains("its class is 1, and mixing was told of 1 classes"), "{error}");

    let error = error_of(black_and_white(1).mixup_or_cutmix(1.0, 0.0, 2).on_fault(OnFault::Skip));
    assert!(error.to_string().contains("alpha must be above 0"), "{error}");

    let paths = ["vivid.png", "source.png"].map(|name| fixtures::path(&format!("torchvision/{name}")));
    let uneven = Loader::builder(paths.map(|path| (Image::open(path).unwrap(), 0)).to_vec()).batch_size(2);
    let error = error_of(uneven.cutmix(1.0, 2));
    for part in ["[3, 22, 29] (", "vivid.png) and [3, 47, 61] (", "source.png) cannot be mixed"] {
        assert!(error.to_string().contains(part), "{error}");
    }
}
