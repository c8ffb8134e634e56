//! Transforms as text, in the form in which torchvision's answers name them.

use pinfeed_core::{Context, Rng};
use pinfeed_vision::{Image, Interpolation, PadMode};

pub fn numbers(text: &str) -> Vec<f64> {
    text.split_whitespace().map(|word| word.parse().unwrap()).collect()
}

/// Applies steps that are separated by commas.
pub fn apply(image: Image, steps: &str) -> Image {
    steps.split(", ").fold(image, apply_one)
}

fn apply_one(image: Image, step: &str) -> Image {
    let (name, arguments) = step.split_once(' ').unwrap_or((step, ""));
    let size = |number: f64| number as usize;
    match (name, &numbers(arguments)[..]) {
        ("nearest", []) => image.with_interpolation(Interpolation::Nearest),
        ("nearest-exact", []) => image.with_interpolation(Interpolation::NearestExact),
        ("bilinear", []) => image.with_interpolation(Interpolation::Bilinear),
        ("bicubic", []) => image.with_interpolation(Interpolation::Bicubic),
        ("fill", &[level]) => image.with_fill([level as u8; 3]),
        ("resize", &[side]) => image.resize(size(side)),
        ("resize" | "pillow_resize", &[height, width]) => image.resize((size(height), size(width))),
        ("center_crop", &[height, width]) => image.center_crop((size(height), size(width))),
        ("crop", &[top, left, height, width]) => {
            image.crop(top as i64, left as i64, size(height), size(width))
        }
        ("pad", &[left, top, right, bottom]) => image.pad((size(left), size(top), size(right), size(bottom))),
        ("pad_edge" | "pad_reflect" | "pad_symmetric", &[left, top, right, bottom]) => {
            let mode = match name {
                "pad_edge" => PadMode::Edge,
                "pad_reflect" => PadMode::Reflect,
                _ => PadMode::Symmetric,
            };
            image.pad_with((size(left), size(top), size(right), size(bottom)), mode)
        }
        ("perspective", places) => {
            let (from, to) = places.as_chunks().0.split_at(4);
            image.perspective(from.try_into().unwrap(), to.try_into().unwrap())
        }
        ("aug_mix", &[seed]) => image.aug_mix(10, 2, None, 1.0, true, &mut Context::new(seed as u64)),
        ("flip", []) => image.flip(),
        ("vertical_flip", []) => image.vertical_flip(),
        ("rotate", &[degrees]) => image.rotate(degrees),
        ("affine", &[degrees, right, down, scale, x, y]) => {
            image.affine(degrees, (right, down), scale, (x, y))
        }
        ("adjust_brightness", &[factor]) => image.adjust_brightness(factor),
        ("adjust_contrast", &[factor]) => image.adjust_contrast(factor),
        ("adjust_saturation", &[factor]) => image.adjust_saturation(factor),
        ("adjust_sharpness", &[factor]) => image.adjust_sharpness(factor),
        ("adjust_hue", &[turn]) => image.adjust_hue(turn),
        ("grayscale", &[channels]) => image.grayscale(size(channels)),
        ("posterize", &[bits]) => image.posterize(bits as u32),
        ("solarize", &[threshold]) => image.solarize(threshold as u8),
        ("invert", []) => image.invert(),
        ("autocontrast", []) => image.autocontrast(),
        ("equalize", []) => image.equalize(),
        ("gaussian_blur", &[kernel, sigma]) => image.gaussian_blur(size(kernel), sigma),
        ("largest_blur", []) => {
            let kernel = 2 * image.height().min(image.width()) - 1;
            image.gaussian_blur(kernel, 1.5)
        }
        _ => panic!("{step}"),
    }
}

/// A step that moves pixels.
pub fn random_move(rng: &mut Rng) -> String {
    let [a, b, c, d] = [(); 4].map(|()| 1 + rng.below(70) as i64);
    match rng.below(11) {
        0 | 1 => format!("resize {a} {b}"),
        2 => format!("center_crop {a} {b}"),
        3 => format!("crop {} {} {c} {d}", a / 2 - 15, b / 2 - 15),
        4 => format!("pad {} {} {} {}", a / 9, b / 9, c / 9, d / 9),
        5 => format!("affine {} {} {} 0.9 {} 0", 5 * a, b / 7, -c / 7, d / 2),
        6 => format!("affine 0 {} {} 1 0 0", a / 7 - 5, b / 7 - 5),
        7 => "vertical_flip".into(),
        8 => {
            let mode = ["edge", "reflect", "symmetric"][rng.below(3)];
            format!("pad_{mode} {} {} {} {}", a / 4, b / 4, c / 4, d / 4)
        }
        9 => format!(
            "perspective 0 0 40 0 40 40 0 40 {} {} 45 {} {} 38 -3 44",
            a / 7,
            b / 7,
            c / 7,
            30 + d / 4
        ),
        _ => "flip".into(),
    }
}

/// A step that changes levels.
pub fn random_change(rng: &mut Rng) -> String {
    let changes = [
        "adjust_brightness 1.3",
        "adjust_contrast 0.6",
        "adjust_saturation 1.5",
        "adjust_sharpness 1.9",
        "adjust_hue 0.2",
        "grayscale 1",
        "grayscale 3",
        "posterize 4",
        "invert",
        "autocontrast",
        "equalize",
        "largest_blur",
        "aug_mix 1",
        "aug_mix 2",
    ];
    changes[rng.below(changes.len())].into()
}
