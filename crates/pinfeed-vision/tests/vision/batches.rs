//! Images in a loader's batches.

use pinfeed_core::{Context, Dataset, ErrorKind, Host, Loader, OnFault, Result, Rng, Sample, bf16, f16};
use pinfeed_files::Array;
use pinfeed_vision::{IMAGENET, Image, ImageOptions, IntoImages, MNIST, Normalization, PixelLayout};

use crate::fixtures::{noise, pixels};

fn batch_of<S: Sample + Clone + Sync>(sample: S) -> Result<S::Batch<Host>> {
    Loader::builder(vec![sample]).num_workers(0).build(Host)?.iter().next().unwrap()
}

fn two_pixels() -> Image {
    Image::from_pixels(vec![0, 51, 102, 153, 204, 255], 1, 2, PixelLayout::Rgb).unwrap()
}

#[test]
fn an_image_arrives_with_its_channels_first_unless_asked() {
    let (first, last) = batch_of((two_pixels(), two_pixels().channels_last())).unwrap();
    assert_eq!((first.shape(), first.as_slice()), (&[1, 3, 1, 2][..], &[0, 153, 51, 204, 102, 255][..]));
    assert_eq!((last.shape(), last.as_slice()), (&[1, 1, 2, 3][..], &[0, 51, 102, 153, 204, 255][..]));
}

#[test]
fn normalising_scales_to_one_and_then_standardises() {
    let (mean, std) = ([0.485, 0.456, 0.406], [0.229, 0.224, 0.225]);
    let expected = (0..6).map(|place| (0.2 * place as f32 - mean[place % 3]) / std[place % 3]);
    let (single, half, brain) = batch_of((
        two_pixels().normalize::<f32>(IMAGENET).channels_last(),
        two_pixels().normalize::<f16>(IMAGENET).channels_last(),
        two_pixels().normalize::<bf16>(IMAGENET).channels_last(),
    ))
    .unwrap();
    for (place, expected) in expected.enumerate() {
        let value = single.as_slice()[place];
        assert!((value - expected).abs() < 1e-6, "{value} is not {expected}");
        assert_eq!(
            (half.as_slice()[place], brain.as_slice()[place]),
            (f16::from_f32(value), bf16::from_f32(value))
        );
    }
}

#[test]
fn a_normalisation_that_cannot_work_is_an_error() {
    let grey = noise(2, 2, PixelLayout::Gray, &mut Rng::new(0));
    assert_eq!(batch_of(grey.clone().normalize::<f32>(MNIST)).unwrap().shape(), [1, 1, 2, 2]);
    assert!(batch_of(grey.normalize::<f32>(IMAGENET)).unwrap_err().to_string().contains("grey"));
    let flat = two_pixels().normalize::<f32>(Normalization::uniform(0.5, 0.0));
    assert!(batch_of(flat).unwrap_err().to_string().contains("other than 0"));
}

#[test]
fn the_limit_on_pixels_is_adjustable_and_comes_before_the_batch_is_allocated() {
    // No machine could allocate this batch, so any other order would give another error.
    let huge = Image::from_bytes(b"P6 16000000 16000000 255\n".to_vec()).unwrap();
    assert!(batch_of(huge).unwrap_err().to_string().contains("limit of 268435456 pixels"));
    let loads = |limit| {
        let loader = Loader::builder(vec![two_pixels().center_crop(1)]).max_pixels(limit).build(Host);
        loader.unwrap().iter().next().unwrap().is_ok()
    };
    assert!(loads(2) && !loads(1));
}

/// An array of two rows, whose values count from 0.
fn array(row_shape: &[usize]) -> Array<u8> {
    let axes: String = row_shape.iter().map(|axis| format!("{axis}, ")).collect();
    let header = format!("{{'descr': '|u1', 'fortran_order': False, 'shape': (2, {axes}), }}\n");
    let values: Vec<u8> = (0..2 * row_shape.iter().product::<usize>() as u8).collect();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        [b"\x93NUMPY\x01\x00", &[header.len() as u8, 0][..], header.as_bytes(), &values].concat(),
    )
    .unwrap();
    Array::open(&file).unwrap()
}

#[test]
fn rows_of_arrays_are_viewed_as_images() {
    for (shape, first_values) in [
        (&[2, 4][..], &[8][..]),
        (&[2, 4, 1], &[8]),
        (&[1, 2, 4], &[8]),
        (&[2, 4, 3], &[24, 25, 26]),
        (&[3, 2, 4], &[24, 32, 40]),
    ] {
        let image = array(shape).into_images().unwrap().get(1).unwrap();
        assert_eq!((image.height(), image.width()), (2, 4));
        assert_eq!(pixels(&image), pixels(&Image::from_row(array(shape).get(1).unwrap()).unwrap()));
        assert_eq!(pixels(&image.crop(0, 0, 1, 1)), first_values, "{shape:?}");
    }
}

#[test]
fn rows_of_other_shapes_are_refused() {
    for (shape, cause) in [
        (&[12][..], "shape [12] is not an image"),
        (&[2, 2, 4], "shape [2, 2, 4] is not an image"),
        (&[3, 5, 3], "channels first or last"),
        (&[0, 4], "0 high"),
    ] {
        let error = array(shape).into_images().err().unwrap().to_string();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn skipping_forgives_a_picture_that_is_too_small_and_never_a_wrong_argument() {
    type Transform = fn(Image, &mut Context) -> Image;
    let batch_with = |transform: Transform, computes_early: bool| {
        let loader = Loader::builder(vec![two_pixels(); 4]).try_map(move |image, ctx| {
            let image = if ctx.index() == 2 { transform(image, ctx) } else { image };
            if computes_early {
                image.to_pixels(ctx)?;
            }
            Ok(image)
        });
        loader.batch_size(4).on_fault(OnFault::Skip).build(Host).unwrap().iter().next().unwrap()
    };
    for computes_early in [false, true] {
        assert_eq!(
            batch_with(|image, ctx| image.random_crop(5, 0, ctx), computes_early).unwrap().shape()[0],
            3
        );
        let mistakes: [(Transform, &str); _] = [
            (|image, _| image.gaussian_blur(22, 1.0), "22"),
            (|image, _| image.posterize(9), "0 to 8 bits"),
            (|image, ctx| image.color_jitter(-0.4, 0.0, 0.0, 0.0, ctx), "0 or more"),
        ];
        for (mistake, cause) in mistakes {
            let error = batch_with(mistake, computes_early).unwrap_err();
            assert_eq!((error.kind(), error.sample_index()), (ErrorKind::Argument, Some(2)));
            assert!(error.to_string().contains(cause), "{error}");
        }
    }
}
