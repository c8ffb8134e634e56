//! COCO's files, as tools write them.

use std::fs;
use std::io::Write;

use pinfeed_core::{Dataset, Host, Loader, OnFault, Padded, Ragged, Result};
use pinfeed_vision::{Coco, CocoOptions, Image, Targets};
use serde_json::{Value, json};
use tempfile::TempDir;

use crate::fixtures::{self, batch_of, detection_cases};

const CLEAN: &str = r#"{"info": {"note": "a ] in \"text\" \\"},
"images": [{"id": 9, "file_name": "sub/a.ppm", "height": 17, "width": 23}, {"id": 4, "file_name": "sub/a.ppm"}],
"annotations": [
{"id": 1, "image_id": 9, "category_id": 7, "bbox": [1, 2, 3, 4], "area": 12, "iscrowd": 0, "segmentation": [[1, 2, 4, 2, 4, 6, 1, 6]]},
{"id": 2, "image_id": 9, "category_id": 3, "bbox": [0, 0, 1, 5], "iscrowd": 1, "segmentation": {"size": [17, 23], "counts": [0, 5, 386]}}],
"categories": [{"id": 7, "name": "cat"}, {"id": 3, "name": "dog"}]}"#;

fn open_with(options: CocoOptions, file: impl AsRef<[u8]>) -> (TempDir, Result<Coco>) {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("sub")).unwrap();
    fs::write(folder.path().join("sub/a.ppm"), [&b"P5 23 17 255\n"[..], &[0; 17 * 23]].concat()).unwrap();
    fs::write(folder.path().join("coco.json"), file).unwrap();
    let coco = options.open(folder.path().join("coco.json"), folder.path());
    (folder, coco)
}

fn open(file: impl AsRef<[u8]>) -> (TempDir, Result<Coco>) {
    open_with(Coco::options(), file)
}

fn changed(from: &str, to: &str) -> String {
    assert!(CLEAN.contains(from), "{from}");
    CLEAN.replace(from, to)
}

fn targets(coco: &Coco, index: usize) -> Result<Targets> {
    let (image, objects) = coco.load(index)?;
    objects.follow(&image)
}

/// All fields of all samples, as text.
fn contents(file: impl AsRef<[u8]>) -> Result<String> {
    let (_folder, coco) = open(file);
    let coco = coco?;
    let fields = |index| {
        let targets = targets(&coco, index)?;
        let masks = batch_of(vec![targets.masks()?])?.to_vec();
        Ok(format!("{targets:?} {:?} {:?} {:?} {masks:?}", targets.ids(), targets.areas(), targets.crowds()))
    };
    (0..coco.len()).map(fields).collect()
}

#[test]
fn samples_come_by_id_with_all_their_fields() {
    let (_folder, coco) = open(CLEAN);
    let coco = coco.unwrap();
    assert_eq!((coco.image_ids(), coco.sizes()), (vec!["4".into(), "9".into()], vec![(0, 0), (17, 23)]));
    assert_eq!(coco.labels(), [vec![], vec![7]]);
    assert!(
        coco.categories()
            .iter()
            .map(|category| (category.label(), category.name()))
            .eq([(3, "dog"), (7, "cat")])
    );
    let loader = Loader::builder(coco).try_map(|(image, objects), _| {
        let targets = objects.follow(&image)?;
        let numbers =
            (Ragged(targets.labels()), Ragged(targets.areas()), Ragged(targets.crowds()), objects.image_id());
        Ok((Ragged(targets.boxes()), Padded::new(targets.masks()?, 0), numbers))
    });
    let (boxes, masks, (labels, areas, crowds, ids)) =
        loader.batch_size(2).build(Host).unwrap().iter().next().unwrap().unwrap();
    assert_eq!(
        (boxes.values.to_vec(), boxes.offsets.to_vec()),
        (vec![1.0, 2.0, 4.0, 6.0, 0.0, 0.0, 1.0, 5.0], vec![0, 0, 2])
    );
    assert_eq!((labels.values.to_vec(), ids.to_vec()), (vec![7, 3], vec![4, 9]));
    assert_eq!((areas.values.to_vec(), crowds.values.to_vec()), (vec![12.0, 5.0], vec![false, true]));
    let set = |plane: &[u8]| plane.iter().map(|&pixel| usize::from(pixel)).sum::<usize>();
    assert_eq!(Vec::from_iter(masks.values.as_slice().chunks(17 * 23).map(set)), [0, 0, 12, 5]);
}

#[test]
fn polygons_and_run_lengths_give_pycocotools_pixels() {
    let shapes: Vec<Value> = detection_cases("shapes");
    let entry = |shape| json!({"image_id": 1, "category_id": 1, "bbox": [0, 0, 5, 5], "segmentation": shape});
    let entries =
        shapes.iter().flat_map(|shape| [shape["polygons"].clone(), json!({"counts": shape["compressed"]})]);
    let file = json!({"annotations": Vec::from_iter(entries.map(entry)), "images": [{"id": 1, "file_name": "sub/a.ppm"}]});
    let (_folder, coco) = open(file.to_string());
    let masks = batch_of(vec![targets(&coco.unwrap(), 0).unwrap().masks().unwrap()]).unwrap();
    assert_eq!(masks.shape(), [1, 2 * shapes.len(), 17, 23]);
    for (number, mask) in masks.as_slice().chunks(17 * 23).enumerate() {
        let packed = |bits: &[u8]| {
            format!("{:02x}", bits.iter().zip(0..).map(|(bit, at)| bit << (7 - at)).sum::<u8>())
        };
        assert_eq!(
            String::from_iter(mask.chunks(8).map(packed)),
            shapes[number / 2]["pixels"],
            "mask {number}"
        );
    }
}

#[test]
fn files_as_tools_export_them_give_the_clean_files_samples() {
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(CLEAN.as_bytes()).unwrap();
    let clean = contents(CLEAN).unwrap();
    assert_eq!(contents(gzip.finish().unwrap()).unwrap(), clean);
    for file in [
        format!("\u{feff}{}\r\n", CLEAN.replace('\n', "\r\n\t")),
        format!("{:#}", serde_json::from_str::<Value>(CLEAN).unwrap()),
        changed(r#""image_id": 9"#, r#""image_id": "9""#),
        changed(r#"id": 9"#, r#"id": "frame 9""#),
        changed(r#""category_id": 7"#, r#""category_id": 7.0"#),
        changed(r#""height": 17, "width": 23"#, r#""height": 17.0, "width": "23""#),
        changed(r#""height": 17, "width": 23"#, r#""height": null, "width": 0"#),
        changed(r#""area": 12"#, r#""area": NaN, "score": -Infinity, "attributes": {"bbox": [{}]}"#),
        changed(r#""iscrowd": 0, "#, ""),
        changed(r#""iscrowd": 1"#, r#""iscrowd": true"#),
        changed("sub/", r"sub\\"),
        changed("sub/", r"s\u0075b\/"),
        changed(r#""file_name": ""#, r#""coco_url": "http://localhost/"#),
        changed("[1, 2, 3, 4]", r#"["1", 2.0, 3e0, 4]"#),
        changed("[1, 2, 3, 4]", "[]"),
        changed("[[1, 2, 4, 2, 4, 6, 1, 6]]", "[1, 2, 4, 2, 4, 6, 1, 6]"),
        changed(r#""categories""#, r#""unused""#),
        changed(r#"{"id": 3,"#, r#"{"id": 7, "name": "cat"}, {"id": 3,"#),
    ] {
        assert_eq!(contents(&file).unwrap(), clean, "{file}");
    }
}

#[test]
fn a_bad_file_or_entry_is_named_with_its_cause() {
    let polygon = "[[1, 2, 4, 2, 4, 6, 1, 6]]";
    for (file, cause) in [
        (String::new(), "the file is empty"),
        (r#"[{"image_id": 9, "score": 0.5}]"#.into(), "a model's results"),
        (r#"{"path": "a.jpg"}"#.into(), "no list called `images`"),
        (CLEAN.chars().flat_map(|c| [c, '\0']).collect(), "UTF-16"),
        (CLEAN[..CLEAN.len() - 90].into(), "annotations[1]: the file is cut short"),
        (CLEAN.repeat(2), "more follows the end"),
        (
            changed(r#""area": 12,"#, r#""area": 12"#),
            "line 4, byte 247 of the file: annotations[0]: there is `\\\"` where a comma",
        ),
        (changed(r#""area""#, r#""segments_info""#), "`Mask::panoptic`"),
        (
            changed(r#""id": 4, "file_name": "sub"#, r#""id": 9, "file_name": "b"#),
            "images[0] and images[1] differ",
        ),
        (changed(r#""id": 4, "#, ""), "images[1] has no `id`"),
        (
            changed("sub/a.ppm\"}", "b.jpg\"}"),
            "b.jpg): No such file or directory (os error 2); it is images[1] of",
        ),
        (changed(r#", "file_name": "sub/a.ppm"}"#, "}"), "images[1] (id 4): it has no `file_name`"),
        (
            changed(r#""width": 23"#, r#""width": 46"#),
            "images[0] (id 9): it is said to be 46 pixels wide and 17 high, and its file is 23",
        ),
        (
            changed(r#"1, "image_id": 9"#, r#"1, "image_id": 5"#),
            "annotations[0] is of the picture with the id 5",
        ),
        (changed(r#"2, "image_id": 9"#, "2"), "annotations[1] has no `image_id`"),
        (
            changed(r#""category_id": 3"#, r#""category_id": 8"#),
            "annotations[1] (id 2): its category 8 is not among",
        ),
        (
            changed("[1, 2, 3, 4]", "[1, 2, 3, 0]"),
            "annotations[0] (id 1): the box [1.0, 2.0, 3.0, 0.0] is empty",
        ),
        (changed("[1, 2, 3, 4]", "[1, NaN, 3, 4]"), "is not finite"),
        (changed("[1, 2, 3, 4]", "[1, null, 3, 4]"), "its `bbox`: null is not a number"),
        (changed("[1, 2, 3, 4]", "[1, 2, 3, 4, 90]"), "5 numbers, and not 4"),
        (changed("[1, 2, 3, 4]", "[30, 2, 3, 4]"), "outside its picture"),
        (changed(polygon, "[]"), "annotations[0] (id 1): it has no `segmentation`"),
        (changed(polygon, "[[1, 2, 3, 4, 5, 6, 7]]"), "7 numbers"),
        (changed(polygon, "[[1, 2], [4, 2], [4, 6]]"), "no polygon has three points"),
        (changed(polygon, "[[1, 2, 4, 2, 4, 1e30]]"), "within 1e8"),
        (changed(polygon, &"[".repeat(100_000)), "not closed"),
        (changed("[17, 23]", "[23, 17]"), "its `size` is [23, 17]"),
        (changed("386", "4294967295"), "add up to 4294967300 pixels, and the mask has 391"),
        (changed("[0, 5, 386]", r#""0oooooooooooooooo""#), "are damaged"),
    ] {
        let error = contents(&file).unwrap_err().to_string();
        assert!(error.contains("coco.json") && error.contains(cause), "no {cause:?} in {error}");
    }
}

#[test]
fn bad_annotations_follow_the_fault_policy_or_are_dropped() {
    let file = changed("[1, 2, 3, 4]", "[1, 2, 0, 4]").replace(r#"2, "image_id": 9"#, r#"2, "image_id": 5"#);
    for (drops, ids, faults) in [(false, vec![4], 2), (true, vec![4, 9], 0)] {
        let (_folder, coco) = open_with(Coco::options().drop_bad_objects(drops), &file);
        let builder = Loader::builder(coco.unwrap()).map(|(_, objects), _| objects.image_id());
        let loader = builder.on_fault(OnFault::Skip).quiet(true).batch_size(3).build(Host).unwrap();
        assert_eq!(Vec::from_iter(loader.iter().flat_map(|batch| batch.unwrap().to_vec())), ids);
        assert_eq!(loader.report().fault_count, faults);
    }
}

#[test]
fn categories_are_counted_on_request_and_when_their_ids_are_text() {
    for (is_asked, file) in [(true, CLEAN.into()), (false, changed(r#"id": 7"#, r#"id": "seven""#))] {
        let (_folder, coco) = open_with(Coco::options().contiguous_labels(is_asked), file);
        assert_eq!(targets(&coco.unwrap(), 1).unwrap().labels(), [1, 0]);
    }
}

#[test]
fn keypoints_and_captions_are_read() {
    let file = changed(r#""name": "cat""#, r#""name": "cat", "keypoints": ["left_ear", "right_ear"]"#)
        .replace(r#""area": 12"#, r#""keypoints": [2, 3, 2, 0, 0, 0]"#)
        .replace("\"annotations\": [", r#""annotations": [{"image_id": 9, "caption": "a caf\u00e9"},"#);
    let (_folder, coco) = open(&file);
    let coco = coco.unwrap();
    let (image, objects) = coco.load(1).unwrap();
    assert_eq!(objects.captions(), ["a café"]);
    let samples = [targets(&coco, 0), objects.follow(&image.flip())]
        .map(|targets| Ragged(targets.unwrap().keypoints()));
    let points = batch_of(samples.into()).unwrap().values;
    assert_eq!(points.shape(), [2, 2, 3]);
    assert_eq!(points.as_slice(), [[0.0; 3], [21.0, 3.0, 2.0], [0.0; 3], [0.0; 3]].as_flattened());
    assert!(contents(file.replace("2, 3, 2, 0", "2")).unwrap_err().to_string().contains("each of 2 points"));
}

#[test]
fn a_picture_is_turned_if_its_stated_size_is_the_upright_one() {
    let path = fixtures::path("awkward/images/exif_6.jpg");
    let stored = Image::open(&path).unwrap();
    for expected in [stored.clone(), stored.upright()] {
        let entry =
            json!({"id": 1, "file_name": path, "height": expected.height(), "width": expected.width()});
        let (_folder, coco) = open(json!({"images": [entry]}).to_string());
        assert!(fixtures::pixels(&coco.unwrap().load(0).unwrap().0) == fixtures::pixels(&expected));
    }
}

#[test]
fn a_file_that_is_exported_again_is_an_error() {
    let (folder, coco) = open(CLEAN);
    fs::write(folder.path().join("coco.json"), "{}").unwrap();
    assert!(coco.unwrap().load(1).unwrap_err().to_string().contains("since it was opened"));
}
