//! The transforms of classification recipes, against torchvision's v2 transforms on u8 tensors.

use std::collections::{HashMap, HashSet};

use pinfeed_core::{Context, Host, Loader};
use pinfeed_vision::{AutoAugmentPolicy, IMAGENET, Image, Interpolation, PixelLayout, TimmRandAugment};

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

fn timm(image: Image, config: &str, ctx: &mut Context) -> Image {
    image.with_fill([124, 116, 104]).timm_rand_augment(&config.parse().unwrap(), ctx)
}

/// Applies what a line of `outcomes.txt` names.
fn augment(image: Image, line: &str, ctx: &mut Context) -> Image {
    match line.split(' ').collect::<Vec<_>>()[..] {
        ["auto_augment", "imagenet"] => image.auto_augment(AutoAugmentPolicy::ImageNet, ctx),
        ["auto_augment", "cifar10"] => image.auto_augment(AutoAugmentPolicy::Cifar10, ctx),
        ["auto_augment", "svhn"] => image.auto_augment(AutoAugmentPolicy::Svhn, ctx),
        ["aug_mix", severity, width] => {
            image.aug_mix(severity.parse().unwrap(), width.parse().unwrap(), Some(1), 1e12, true, ctx)
        }
        ["timm", config, mode] => {
            let mode = if mode == "bicubic" { Interpolation::Bicubic } else { Interpolation::Bilinear };
            let config = config.parse::<TimmRandAugment>().unwrap().with_interpolation(mode);
            image.with_fill([124, 116, 104]).timm_rand_augment(&config, ctx)
        }
        _ => panic!("{line}"),
    }
}

#[test]
fn each_outcome_of_torchvision_and_timm_is_one_of_ours() {
    let (source, ctx) = (source().crop(0, 0, 17, 20), &mut Context::new(0));
    let (lines, answers) =
        (fixtures::text("torchvision/outcomes.txt"), fixtures::read("torchvision/outcomes.bin"));
    let mut outcomes: HashMap<_, HashSet<_>> = HashMap::new();
    for (number, (line, theirs)) in lines.lines().zip(answers.chunks(17 * 20 * 3)).enumerate() {
        let draw = |_| augment(source.clone(), line, ctx).to_pixels(ctx).unwrap();
        let ours = outcomes.entry(line).or_insert_with(|| (0..2 * DRAWS).map(draw).collect());
        let nearest = ours.iter().map(|ours| share_beyond(ours, theirs, 1)).fold(1.0, f64::min);

        // Only AutoAugment takes the nearest pixel, of which there may be two.
        let ties = if line.starts_with("auto_augment") { 0.03 } else { 0.0 };
        assert!(nearest <= ties, "line {}, {line}: {nearest}", number + 1);
    }
}

#[test]
fn a_string_that_is_not_timms_is_refused_with_the_reason() {
    for (text, reason) in [
        ("augmix-m3", "must start with `rand`"),
        ("rand-m9-tweights", "`tweights` is not one of"),
        ("rand-w0", "`w0` is not one of"),
        ("rand-m9-m7", "`m` is given twice"),
        ("rand-mstd", "`mstd` needs a number"),
        ("rand-m1e999", "`m` must be a finite number"),
        ("rand-n101", "`n` needs a whole number up to 100"),
        ("rand-p2", "`p` must be from 0 to 1"),
    ] {
        let error = text.parse::<TimmRandAugment>().unwrap_err().to_string();
        assert!(error.contains(text) && error.contains(reason), "{error}");
    }
}

#[test]
fn the_strongest_settings_work_on_the_smallest_pictures() {
    let ctx = &mut Context::new(0);
    for _ in 0..500 {
        let (height, width) = (1 + ctx.rng().below(4), 1 + ctx.rng().below(4));
        let layout = [PixelLayout::Gray, PixelLayout::Rgb][ctx.rng().below(2)];
        let image = fixtures::noise(height, width, layout, ctx.rng()).random_perspective(1.0, 1.0, ctx);
        let image = timm(image, "rand-m40-mmax40-mstd101-p1", ctx).aug_mix(10, 2, Some(4), 1e-300, true, ctx);
        image.auto_augment(AutoAugmentPolicy::Svhn, ctx).to_pixels(ctx).unwrap();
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
        ("random_perspective", |image, ctx| image.random_perspective(0.6, 0.8, ctx)),
        ("auto_augment_imagenet", |image, ctx| image.auto_augment(AutoAugmentPolicy::ImageNet, ctx)),
        ("auto_augment_cifar10", |image, ctx| image.auto_augment(AutoAugmentPolicy::Cifar10, ctx)),
        ("auto_augment_svhn", |image, ctx| image.auto_augment(AutoAugmentPolicy::Svhn, ctx)),
        ("aug_mix", |image, ctx| image.aug_mix(3, 3, None, 1.0, true, ctx)),
        ("aug_mix_strong", |image, ctx| image.aug_mix(9, 4, Some(2), 0.3, false, ctx)),
        ("rand-m9-mstd0.5-inc1", |image, ctx| timm(image, "rand-m9-mstd0.5-inc1", ctx)),
        ("rand-m8-n3-mstd101-p0.8", |image, ctx| timm(image, "rand-m8-n3-mstd101-p0.8", ctx)),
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
