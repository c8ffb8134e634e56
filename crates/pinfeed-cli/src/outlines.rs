//! Boxes drawn on their picture, for `preview`.

use pinfeed::{Image, Targets};

/// A label takes one of these, in turn.
const COLOURS: [[u8; 3]; 6] =
    [[255, 48, 48], [32, 224, 32], [64, 128, 255], [255, 224, 0], [255, 64, 255], [0, 240, 240]];

/// `targets` have followed `image`, which has three channels.
pub fn outlined(image: Image, targets: &Targets) -> Image {
    let (boxes, labels) = (targets.boxes(), targets.labels());
    image.edit_pixels(move |pixels, [_, width, _]| {
        let pixels = pixels.as_chunks_mut::<3>().0;
        for (&[left, top, right, bottom], label) in boxes.as_slice().iter().zip(&labels) {
            let [left, top, right, bottom] =
                [left, top, right.ceil() - 1.0, bottom.ceil() - 1.0].map(|at| at as usize);
            let across = (left..=right).flat_map(|x| [(x, top), (x, bottom)]);
            for (x, y) in across.chain((top..=bottom).flat_map(|y| [(left, y), (right, y)])) {
                pixels[y * width + x] = COLOURS[label.rem_euclid(COLOURS.len() as i64) as usize];
            }
        }
    })
}
