//! Objects, stacks of masks, wide masks and keypoints, and the transforms of detection.

use pinfeed_core::{Context, Rng};
use pinfeed_vision::{BoxFormat, Image, IouCrop, Mask, MaskStack, Objects, PixelLayout, WideMask};
use png::{BitDepth, ColorType};

use crate::annotations::{png, turned_files};
use crate::fixtures::{batch_of, detection_cases, error_of, noise, pixels};
use crate::recipes::source;
use crate::steps::{apply, random_move};

fn blank(height: usize, width: usize) -> Image {
    Image::from_pixels(vec![0; height * width], height, width, PixelLayout::Gray).unwrap()
}

#[test]
fn stacks_and_wide_masks_move_as_a_mask_does() {
    let rng = &mut Rng::new(0);
    for picture in turned_files().chain([source()]).cycle().take(400) {
        let (height, width) = (picture.height(), picture.width());
        // Each class keeps to a part of the picture, as an object does.
        let (split, mut classes) = (rng.below(width), pixels(&noise(height, width, PixelLayout::Gray, rng)));
        for (at, class) in classes.iter_mut().enumerate() {
            *class = *class % 2 * if at % width < split { 1 } else { 2 * u8::from(at / width > split) };
        }
        let steps = Vec::from_iter((0..rng.below(5)).map(|_| random_move(rng)));
        let picture = apply(picture, ["bicubic", "nearest"][rng.below(2)]);
        let picture = steps.iter().fold(picture, |picture, step| apply(picture, step));

        let planes = |classes: &[u8]| {
            [1, 3, 2].map(|id| Vec::from_iter(classes.iter().map(|&class| u8::from(class == id)))).concat()
        };
        let ids =
            |classes: &[u8]| Vec::from_iter(classes.iter().map(|&class| 100_000 * i32::from(class as i8)));
        let (mask, stack, wide) = batch_of(vec![(
            Mask::from_pixels(classes.clone(), height, width)
                .unwrap()
                .with_fill(255)
                .follow(&picture)
                .unwrap(),
            MaskStack::from_pixels(&planes(&classes), height, width).unwrap().follow(&picture).unwrap(),
            WideMask::from_pixels(ids(&classes), height, width)
                .unwrap()
                .with_fill(-100_000)
                .follow(&picture)
                .unwrap(),
        )])
        .unwrap();
        assert!(
            stack.to_vec() == planes(mask.as_slice()) && wide.to_vec() == ids(mask.as_slice()),
            "{steps:?}"
        );
    }
}

#[test]
fn ids_above_255_come_from_deep_and_from_coloured_files() {
    let deep = Mask::from_bytes(png(ColorType::Grayscale, BitDepth::Sixteen, &[1, 2].repeat(6))).unwrap();
    let coloured = Mask::from_bytes(png(ColorType::Rgb, BitDepth::Eight, &[1, 2, 3].repeat(6))).unwrap();
    assert_eq!(batch_of(vec![deep.wide()]).unwrap().to_vec(), [0x0102; 6]);
    assert_eq!(batch_of(vec![coloured.clone().panoptic()]).unwrap().to_vec(), [0x03_0201; 6]);
    assert!(batch_of(vec![coloured.wide()]).unwrap_err().to_string().contains("`Mask::panoptic`"));
}

#[test]
fn every_format_names_the_same_box_and_a_malformed_one_is_reported() {
    let image = blank(50, 100).crop(0, 0, 40, 80).flip();
    for (format, before, after) in [
        (BoxFormat::Xyxy, [25.0, 25.0, 75.0, 50.0], [5.0, 25.0, 55.0, 40.0]),
        (BoxFormat::Xywh, [25.0, 25.0, 50.0, 25.0], [5.0, 25.0, 50.0, 15.0]),
        (BoxFormat::Cxcywh, [50.0, 37.5, 50.0, 25.0], [30.0, 32.5, 50.0, 15.0]),
        (BoxFormat::NormalizedCxcywh, [0.5, 0.75, 0.5, 0.5], [0.375, 0.8125, 0.625, 0.375]),
    ] {
        assert_eq!(image.locate_box(format, before).unwrap(), Some(after));
        let targets = Objects::new(&image, format, [(before, 0)]).unwrap().follow(&image).unwrap();
        assert_eq!(targets.boxes_as(format).as_slice(), [after]);
    }
    assert_eq!(image.locate_box(BoxFormat::Xywh, [90.0, 0.0, 5.0, 5.0]).unwrap(), None);
    for (values, cause) in [
        ([60.0, 10.0, 30.0, 20.0], "`BoxFormat::Xywh`"),
        ([0.0, f32::NAN, 5.0, 5.0], "not finite"),
        ([100.0, 0.0, 105.0, 5.0], "outside its picture"),
    ] {
        let error = Objects::new(&image, BoxFormat::Xyxy, [([0.0, 0.0, 1.0, 1.0], 0), (values, 0)])
            .unwrap_err()
            .to_string();
        assert!(error.starts_with("object 1: ") && error.contains(cause), "{error}");
    }
}

#[test]
fn a_lost_object_leaves_every_field() {
    let image = blank(2, 6);
    let objects =
        Objects::new(&image, BoxFormat::Xywh, [0.0, 2.0, 4.0].map(|x| ([x, 0.0, 2.0, 2.0], 10 + x as i64)));
    let planes = [[1, 1, 0, 0, 0, 0], [0, 0, 1, 1, 0, 0], [0, 0, 0, 0, 0, 1]].map(|line| [line; 2]);
    let objects = objects
        .unwrap()
        .with_masks(MaskStack::from_pixels(planes.as_flattened().as_flattened(), 2, 6).unwrap());
    let objects = objects
        .unwrap()
        .with_keypoints(&[[1.0, 1.0, 2.0], [2.5, 1.0, 2.0], [5.0, 1.0, 1.0]], &["eye"])
        .unwrap();
    let targets = objects.follow(&image.crop(0, 3, 1, 3)).unwrap();
    assert_eq!(targets.boxes().as_slice(), [[0.0, 0.0, 1.0, 1.0], [1.0, 0.0, 3.0, 1.0]]);
    assert_eq!((targets.labels(), targets.ids(), targets.areas()), (vec![12, 14], vec![1, 2], vec![4.0; 2]));
    assert_eq!(targets.keypoints().as_slice(), [[0.0; 3], [2.0, 1.0, 1.0]]);
    assert_eq!(batch_of(vec![targets.masks().unwrap()]).unwrap().to_vec(), [1, 0, 0, 0, 0, 1]);
    assert!(objects.follow(&blank(2, 7)).unwrap_err().to_string().contains("6 pixels wide"));
    assert!(
        objects.with_keypoints(&[], &["eye"]).unwrap_err().to_string().contains("0 keypoints for 3 objects")
    );
}

#[test]
fn left_and_right_change_places_in_a_mirror_image() {
    let image = blank(10, 10);
    let points = [[2.0, 3.0, 2.0], [7.0, 3.0, 1.0], [4.0, 4.0, 0.0]];
    let objects = Objects::new(&image, BoxFormat::Xyxy, [([0.0, 0.0, 10.0, 10.0], 0)]).unwrap();
    let objects = objects.with_keypoints(&points, &["left_eye", "right_eye", "nose"]).unwrap();
    for (steps, [left, right]) in [
        ("flip", [[3.0, 3.0, 1.0], [8.0, 3.0, 2.0]]),
        ("flip, resize 20 20, vertical_flip", [[16.0, 14.0, 2.0], [6.0, 14.0, 1.0]]),
        ("affine 90 0 0 1 0 0", [[7.0, 2.0, 2.0], [7.0, 7.0, 1.0]]),
        ("perspective 0 0 10 0 10 10 0 10 10 0 0 0 0 10 10 10", [[3.0, 3.0, 1.0], [8.0, 3.0, 2.0]]),
    ] {
        let targets = objects.follow(&apply(image.clone(), steps)).unwrap();
        assert_eq!(targets.keypoints().as_slice(), [left, right, [0.0; 3]], "{steps}");
    }
}

#[test]
fn objects_of_the_stored_picture_follow_it_upright() {
    for turn in 2..=8 {
        let stored = Image::open(crate::fixtures::path(&format!("awkward/images/exif_{turn}.jpg"))).unwrap();
        let (height, width) = (stored.height(), stored.width());
        let mut plane = vec![0; height * width];
        plane[5 * width + 2] = 1;
        let objects = Objects::new(&stored, BoxFormat::Xywh, [([2.0, 5.0, 1.0, 1.0], 0)]).unwrap();
        let objects = objects.with_masks(MaskStack::from_pixels(&plane, height, width).unwrap()).unwrap();
        let upright = stored.clone().upright();
        let targets = objects.with_keypoints(&[[2.5, 5.5, 2.0]], &["dot"]).unwrap().follow(&upright).unwrap();
        let [x, y, ..] = targets.boxes().as_slice()[0];
        assert_eq!(targets.keypoints().as_slice(), [[x + 0.5, y + 0.5, 2.0]]);
        assert_eq!(
            batch_of(vec![targets.masks().unwrap()]).unwrap().to_vec()
                [y as usize * upright.width() + x as usize],
            1
        );
        assert_eq!(pixels(&upright.crop(y as i64, x as i64, 1, 1)), pixels(&stored.crop(5, 2, 1, 1)));
    }
}

#[test]
fn sizes_are_torchvisions() {
    for [height, width, shorter, most, rows, columns] in detection_cases::<Vec<[usize; 6]>>("max_size") {
        let image = blank(height, width).resize_with_max(shorter, most);
        assert_eq!((image.height(), image.width()), (rows, columns));
    }
    let longest = blank(30, 70).resize_with_max(50, 50);
    assert_eq!((longest.height(), longest.width()), (21, 50));
    let padded = blank(4, 20).pad_if_needed(10);
    assert_eq!((padded.height(), padded.width(), padded.locate_point([0.0; 2])), (16, 20, Some([0.0, 6.0])));
}

fn assert_distributed_as(kind: &str, mut draw: impl FnMut(&mut Context) -> [usize; 3]) {
    let ctx = &mut Context::new(0);
    let draws = Vec::from_iter((0..6000).map(|_| draw(ctx)));
    for (column, quartiles) in detection_cases::<Vec<Vec<(usize, f64)>>>(kind).into_iter().enumerate() {
        for (value, theirs) in quartiles {
            let ours = draws.iter().filter(|draw| draw[column] <= value).count() as f64 / draws.len() as f64;
            // Three and a half standard errors of the two samples together.
            assert!((ours - theirs).abs() < 0.032, "{kind}, column {column} at {value}: {ours} for {theirs}");
        }
    }
}

#[test]
fn iou_crops_and_zooms_are_distributed_as_torchvisions() {
    let image = blank(200, 300);
    let boxes = [[20.0, 30.0, 180.0, 140.0], [250.0, 10.0, 290.0, 60.0], [100.0, 100.0, 130.0, 190.0]];
    let objects = Objects::new(&image, BoxFormat::Xyxy, boxes.map(|corners| (corners, 0))).unwrap();
    assert_distributed_as("iou_crop", |ctx| {
        let mut objects = objects.clone();
        let crop = image.clone().random_iou_crop(&mut objects, ctx);
        [crop.height(), crop.width(), objects.follow(&crop).unwrap().len()]
    });
    assert_distributed_as("zoom_out", |ctx| {
        let canvas = image.clone().random_zoom_out_with(1.0..=4.0, 1.0, ctx);
        let [left, top] = canvas.locate_point([0.0; 2]).unwrap();
        [left as usize, top as usize, canvas.width()]
    });
}

#[test]
fn an_iou_crop_that_cannot_be_found_ends_and_bad_settings_are_errors() {
    let (image, ctx) = (blank(50, 50), &mut Context::new(0));
    let objects = &mut Objects::new(&image, BoxFormat::Xyxy, [([0.0, 0.0, 1.0, 1.0], 0)]).unwrap();
    let crop = image.clone().random_iou_crop_with(objects, &IouCrop::default().overlaps([0.9]), ctx);
    assert_eq!((crop.height(), crop.width(), objects.len()), (50, 50, 1));
    let unsound = IouCrop::default().scale(0.5..=2.0);
    assert!(
        error_of(&image.clone().random_iou_crop_with(objects, &unsound, ctx)).contains("a scale from 0 to 1")
    );
    assert!(error_of(&image.random_zoom_out_with(0.5..=2.0, 0.0, ctx)).contains("factor must be from 1"));
}
