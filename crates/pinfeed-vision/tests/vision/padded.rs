//! Batches of pictures and masks of different sizes.

use pinfeed_core::{Host, Loader, Order, Padded, Ragged, Rng, Shaped};
use pinfeed_vision::{IMAGENET, Image, ImageTensor, Mask, MaskStack, PixelLayout};

use crate::fixtures::{batch_of, noise};

const SIZES: [(usize, usize); 3] = [(5, 30), (13, 7), (1, 1)];

/// `planes` of `(height, width)` pixels of `depth` values each, in the corner of planes of `(rows, columns)`.
fn framed<T: Copy>(
    planes: &[T],
    (height, width): (usize, usize),
    (rows, columns): (usize, usize),
    depth: usize,
    fill: T,
) -> Vec<T> {
    let mut framed = Vec::new();
    for plane in planes.chunks(height * width * depth) {
        for line in plane.chunks(width * depth) {
            framed.extend(line.iter().copied().chain(vec![fill; (columns - width) * depth]));
        }
        framed.extend(vec![fill; (rows - height) * columns * depth]);
    }
    framed
}

fn pictures(layout: PixelLayout) -> [Image; 3] {
    SIZES.map(|(height, width)| noise(height, width, layout, &mut Rng::new(width as u64)))
}

#[test]
fn pictures_are_padded_after_they_are_normalised() {
    for (is_channels_last, fill, multiple, padded) in [(false, 0.0, 1, (13, 30)), (true, -1.5, 8, (16, 32))] {
        let tensors = pictures(PixelLayout::Rgb).map(|image| image.normalize::<f32>(IMAGENET));
        let tensors = tensors.map(|tensor| if is_channels_last { tensor.channels_last() } else { tensor });
        let samples =
            tensors.clone().map(|tensor| Padded::new(tensor, fill).to_multiple_of(multiple).with_mask());
        let batch = batch_of(samples.into()).unwrap();
        let depth = if is_channels_last { 3 } else { 1 };
        let alone = |(tensor, size)| {
            framed(batch_of::<ImageTensor<f32>>(vec![tensor]).unwrap().as_slice(), size, padded, depth, fill)
        };
        assert_eq!(batch.values.to_vec(), Vec::from_iter(tensors.into_iter().zip(SIZES).flat_map(alone)));
        assert_eq!(
            (batch.lengths.shape(), batch.lengths.as_slice()),
            (&[3, 2][..], &[5, 30, 13, 7, 1, 1][..])
        );
        assert_eq!(batch.mask.shape(), [3, padded.0, padded.1]);
        let real = SIZES.map(|size| framed(&vec![true; size.0 * size.1], size, padded, 1, false));
        assert_eq!(batch.mask.to_vec(), real.concat());
    }
}

#[test]
fn grey_pictures_masks_and_arrays_are_padded_alike() {
    let greys = pictures(PixelLayout::Gray);
    let levels = greys.each_ref().map(crate::fixtures::pixels);
    let sample = |at: usize| {
        let (levels, (height, width)) = (levels[at].clone(), SIZES[at]);
        let mask = Mask::from_pixels(levels.clone(), height, width).unwrap();
        let array = Padded::new(Shaped::new(levels.repeat(2), [2, height, width]), 255).in_2d();
        let wide = Padded::new(mask.clone().wide(), 255).in_2d();
        (Padded::new(greys[at].clone(), 255), Padded::new(mask, 255).in_2d(), wide, array)
    };
    let (pictures, masks, wide, arrays) = batch_of((0..3).map(sample).collect()).unwrap();
    let expected = [0, 1, 2].map(|at| framed(&levels[at], SIZES[at], (13, 30), 1, 255));
    assert_eq!((pictures.values.shape(), masks.values.shape()), (&[3, 1, 13, 30][..], &[3, 13, 30][..]));
    assert_eq!([pictures.values.to_vec(), masks.values.to_vec()], [expected.concat(), expected.concat()]);
    assert!(wide.values.to_vec().into_iter().eq(expected.concat().into_iter().map(i32::from)));
    assert_eq!(arrays.values.to_vec(), expected.map(|plane| plane.repeat(2)).concat());
}

#[test]
fn stacks_of_masks_are_joined_or_stacked() {
    let counts = [2, 0, 1];
    let pixels = |at: usize| {
        Vec::from_iter((0..counts[at] * SIZES[at].0 * SIZES[at].1).map(|at| u8::from(at % 7 < 3)))
    };
    let stacks = [0, 1, 2].map(|at| MaskStack::from_pixels(&pixels(at), SIZES[at].0, SIZES[at].1).unwrap());
    let sample =
        |stack: MaskStack| (Ragged(stack.clone().to_multiple_of(8)), Padded::new(stack, 9).to_multiple_of(8));
    let (joined, stacked) = batch_of(stacks.map(sample).into()).unwrap();
    let planes = [0, 1, 2].map(|at| framed(&pixels(at), SIZES[at], (16, 32), 1, 0));
    assert_eq!((joined.values.shape(), joined.offsets.as_slice()), (&[3, 16, 32][..], &[0, 2, 2, 3][..]));
    assert_eq!(joined.values.to_vec(), planes.concat());
    assert_eq!((stacked.values.shape(), stacked.lengths.as_slice()), (&[3, 2, 16, 32][..], &[2, 0, 1][..]));
    assert_eq!(stacked.values.to_vec(), [&planes[0][..], &[9; 1024], &planes[2], &[9; 512]].concat());
}

#[test]
fn rows_with_no_pixels_can_be_padded() {
    let array =
        |height, width| Padded::new(Shaped::new(vec![1_i16; height * width], [height, width]), -2).in_2d();
    assert_eq!(
        batch_of(vec![array(0, 2), array(2, 0), array(1, 1)]).unwrap().values.to_vec()[7..],
        [-2, 1, -2, -2, -2]
    );
    assert_eq!(batch_of(vec![array(0, 2), array(0, 3)]).unwrap().values.shape(), [2, 0, 3]);
}

#[test]
fn what_cannot_be_padded_says_how_it_can() {
    let masks = [2, 3].map(|width| Padded::new(Mask::from_pixels(vec![0; width], 1, width).unwrap(), 0));
    let mixed =
        [PixelLayout::Rgb, PixelLayout::Gray].map(|layout| Padded::new(pictures(layout)[0].clone(), 0));
    for (error, cause) in [
        (batch_of(masks.into()).unwrap_err(), "`Padded::in_2d`"),
        (batch_of(mixed.into()).unwrap_err(), "only their heights and widths may differ"),
        (batch_of(vec![Padded::new(vec![1_u8], 0).in_2d()]).unwrap_err(), "pads two axes"),
        (batch_of(pictures(PixelLayout::Rgb).map(Ragged).into()).unwrap_err(), "wrap them in `Padded`"),
    ] {
        assert!(error.to_string().contains(cause), "{error}");
    }
}

#[test]
fn batches_are_grouped_by_aspect_ratio_and_not_by_size() {
    let size =
        |index: usize| [(3, 4), (4, 3), (1, 1)].map(|(h, w)| (h * (index + 1), w * (index + 1)))[index % 3];
    let order = Order::aspect_ratio_buckets((0..36).map(size), 100);
    let loader = Loader::builder(Vec::from_iter(0..36_i64)).order(order).batch_size(4).build(Host).unwrap();
    let batches: Vec<_> = loader.iter().map(|batch| batch.unwrap().to_vec()).collect();
    assert!(
        batches.len() == 9 && batches.iter().all(|batch| batch.iter().all(|index| index % 3 == batch[0] % 3))
    );
    assert!(!batches.iter().all(|batch| batch.is_sorted()));
}
