//! Transforms as text, in the form in which torchvision's answers name them.

use pinfeed_core::Rng;
use pinfeed_vision::{Image, Interpolation};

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
        ("resize", &[height, width]) => image.resize((size(height), size(width))),
        ("center_crop", &[height, width]) => image.center_crop((size(height), size(width))),
        ("crop", &[top, left, height, width]) => {
            image.crop(top as i64, left as i64, size(height), size(width))
        }
        ("pad", &[left, top, right, bottom]) => image.pad((size(left), size(top), size(right), size(bottom))),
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
    match rng.below(9) {
        0 | 1 => format!("resize {a} {b}"),
        2 => format!("center_crop {a} {b}"),
        3 => format!("crop {} {} {c} {d}", a / 2 - 15, b / 2 - 15),
        4 => format!("pad {} {} {} {}", a / 9, b / 9, c / 9, d / 9),
        5 => format!("affine {} {} {} 0.9 {} 0", 5 * a, b / 7, -c / 7, d / 2),
        6 => format!("affine 0 {} {} 1 0 0", a / 7 - 5, b / 7 - 5),
        7 => "vertical_flip".into(),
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
    ];
    changes[rng.below(changes.len())].into()
}
