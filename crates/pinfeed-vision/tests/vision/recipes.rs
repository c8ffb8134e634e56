//! The transforms of classification recipes, against torchvision's v2 transforms on u8 tensors.

use std::collections::HashSet;

use pinfeed_core::{Context, Host, Loader};
use pinfeed_vision::{IMAGENET, Image, PixelLayout};

use crate::fixtures::{self, difference, pixels};
use crate::steps::{apply, numbers};

pub const DRAWS: usize = 4000;

pub fn source() -> Image {
    let file = Image::open(fixtures::path("torchvision/vivid.png")).unwrap();
    Image::from_pixels(pixels(&file), file.height(), file.width(), PixelLayout::Rgb).unwrap()
}

/// The share of levels that differ by more than `tolerance`.
fn share_beyond(ours: &[u8], theirs: &[u8], tolerance: u8) -> f64 {
    let beyond = ours.iter().zip(theirs).filter(|(ours, theirs)| ours.abs_diff(**theirs) > tolerance);
    beyond.count() as f64 / ours.len() as f64
}

#[test]
fn fixed_parameters_give_torchvisions_pixels() {
    let rgb = source();
    let red: Vec<u8> = pixels(&rgb).into_iter().step_by(3).collect();
    let grey = Image::from_pixels(red, rgb.height(), rgb.width(), PixelLayout::Gray).unwrap();
    let answers = fixtures::read("torchvision/fixed.bin");
    let mut answers = &answers[..];
    for line in fixtures::text("torchvision/fixed.txt").lines() {
        let [kind, shape, steps] = line.splitn(3, ", ").collect::<Vec<_>>()[..] else { panic!("{line}") };
        let image = apply(if kind == "rgb" { &rgb } else { &grey }.clone(), steps);
        assert_eq!(format!("{} {} {}", image.channels(), image.height(), image.width()), shape, "{line}");
        let ours = pixels(&image);
        let (max, mean) = difference(&ours, answers.split_off(..ours.len()).unwrap());

        // What is rounded may be rounded the other way, and nothing else may differ.
        let rounding = ["adjust", "grayscale", "autocontrast", "blur", "bilinear", "bicubic"];
        let tolerance = u8::from(rounding.iter().any(|name| steps.contains(name)));
        assert!(max <= tolerance && mean < 0.35, "{line}: {max}, {mean}");
    }
    assert!(answers.is_empty());
}

#[test]
fn automatic_augmentations_reach_each_of_torchvisions_operations() {
    let (source, ctx) = (source(), &mut Context::new(0));
    let mut results_of = |draws, augment: &dyn Fn(Image, &mut Context) -> Image| -> HashSet<_> {
        (0..draws).map(|_| augment(source.clone(), ctx).to_pixels(ctx).unwrap()).collect()
    };
    let wide = results_of(8000, &Image::trivial_augment_wide);
    let [weak, strong] =
        [9, 23].map(|magnitude| results_of(300, &|image, ctx| image.rand_augment(1, magnitude, ctx)));
    // Nine of the fourteen operations have two signs.
    assert_eq!((weak.len(), strong.len()), (23, 23));

    let (lines, answers) =
        (fixtures::text("torchvision/policies.txt"), fixtures::read("torchvision/policies.bin"));
    assert_eq!(lines.lines().count(), 2 * 2 * 14);
    for (line, theirs) in lines.lines().zip(answers.chunks(pixels(&source).len())) {
        let results = match line.strip_prefix("rand_augment ") {
            Some(rest) => [&strong, &weak][usize::from(rest.starts_with("9 "))],
            None => &wide,
        };
        // A place on the boundary of two pixels may take either.
        let ties = if line.contains("Shear") || line.contains("Rotate") { 0.03 } else { 0.0 };
        let nearest = results.iter().map(|ours| share_beyond(ours, theirs, 1)).fold(1.0, f64::min);

        assert!(nearest <= ties, "{line}: {nearest}");
    }
}

/// Checks `values` against the line of `draws.txt` with this title. They may be off by `slack`.
pub fn assert_distributed_as(title: &str, values: &[f64], slack: f64) {
    let text = fixtures::text("torchvision/draws.txt");
    let deciles = text.lines().find_map(|line| line.strip_prefix(&format!("{title}, "))).unwrap();
    let share_up_to = |mark: f64| values.iter().filter(|&&value| value <= mark).count() as f64 / DRAWS as f64;
    for decile in deciles.split(", ").map(numbers) {
        let [least, most] = [-slack, slack].map(|slack| share_up_to(decile[0] + slack));
        // Three and a half standard errors of the two samples together.
        assert!(
            (least - 0.033..most + 0.033).contains(&decile[1]),
            "{title}: {least} to {most} at {decile:?}"
        );
    }
}

#[test]
fn random_transforms_are_distributed_as_torchvisions() {
    type Transform = fn(Image, &mut Context) -> Image;
    let transforms: [(&str, Transform); _] = [
        ("color_jitter", |image, ctx| image.color_jitter(0.4, 0.2..=1.1, 1.5, 0.1, ctx)),
        ("random_grayscale", |image, ctx| image.random_grayscale(0.25, ctx)),
        ("random_gaussian_blur", |image, ctx| image.random_gaussian_blur(7, 0.1..=2.0, ctx)),
        ("random_vertical_flip", Image::random_vertical_flip),
        ("random_rotation", |image, ctx| image.random_rotation(-10.0..=40.0, ctx)),
        ("random_affine", |image, ctx| image.random_affine(15.0, (0.3, 0.1), 0.7..=1.2, (20.0, 30.0), ctx)),
        ("rand_augment", |image, ctx| image.rand_augment(2, 9, ctx)),
        ("trivial_augment_wide", Image::trivial_augment_wide),
        ("random_erasing", |image, ctx| image.random_erasing(0.7, ctx)),
    ];
    let (source, ctx) = (source(), &mut Context::new(0));
    let (before, height, width) = (pixels(&source), source.height(), source.width());
    for (name, transform) in transforms {
        let mut measures = [("change", Vec::new()), ("gain", Vec::new()), ("corner", Vec::new())];
        for _ in 0..DRAWS {
            let after = transform(source.clone(), ctx).to_pixels(ctx).unwrap();
            let changes: Vec<_> =
                after.iter().zip(&before).map(|(&a, &b)| i32::from(a) - i32::from(b)).collect();
            let corner = changes.chunks(3 * width).take(height / 2).flat_map(|row| &row[..3 * (width / 3)]);
            let means = [
                mean(changes.iter().map(|change| change.abs())),
                mean(changes.iter().copied()),
                mean(corner.map(|change| change.abs())),
            ];
            measures.iter_mut().zip(means).for_each(|((_, values), mean)| values.push(mean));
        }
        measures
            .iter()
            .for_each(|(measure, values)| assert_distributed_as(&format!("{name} {measure}"), values, 0.1));
    }
}

fn mean(values: impl Iterator<Item = i32>) -> f64 {
    let (sum, count) = values.fold((0, 0), |(sum, count), value| (sum + value, count + 1));
    f64::from(sum) / f64::from(count)
}

#[test]
fn erasing_a_normalised_image_leaves_the_level_nearest_to_0() {
    let white = Image::from_pixels(vec![255; 20 * 20 * 3], 20, 20, PixelLayout::Rgb).unwrap();
    let loader = Loader::builder(vec![white])
        .map(|image, ctx| {
            image.normalize::<f32>(IMAGENET).random_erasing_with(1.0, 0.25..=0.25, 1.0..=1.0, ctx)
        })
        .build(Host)
        .unwrap();
    let batch = loader.iter().next().unwrap().unwrap();
    for (plane, std) in batch.as_slice().chunks(20 * 20).zip([0.229, 0.224, 0.225]) {
        assert_eq!(plane.iter().filter(|value| value.abs() <= 0.5 / 255.0 / std).count(), 100);
        assert_eq!(plane.iter().filter(|&&value| value > 2.0).count(), 300);
    }
}
