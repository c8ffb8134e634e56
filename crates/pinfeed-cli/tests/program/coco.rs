//! COCO files, in every command.

use serde_json::{Value, json};

use crate::fixtures::{level, png};
use crate::sandbox::Sandbox;

/// Three pictures, of which the last has no objects.
fn with_coco(change: impl FnOnce(&mut Value)) -> Sandbox {
    let mut file = json!({
        "images": [
            {"id": 1, "file_name": "a.png", "width": 24, "height": 16},
            {"id": 2, "file_name": "b.png", "width": 12, "height": 20},
            {"id": 3, "file_name": "a.png", "width": 24, "height": 16},
        ],
        "categories": [{"id": 5, "name": "ant"}, {"id": 90, "name": "bee"}],
        "annotations": [
            {"id": 11, "image_id": 1, "category_id": 90, "bbox": [2, 3, 10, 5.5], "segmentation": [[2, 3, 12, 3, 2, 8]]},
            {"id": 12, "image_id": 2, "category_id": 5, "bbox": [1, 1, 4, 4], "segmentation": []},
            {"id": 13, "image_id": 1, "category_id": 5, "bbox": [0, 0, 24, 16], "iscrowd": 1},
            {"id": 14, "image_id": 1, "category_id": 5, "bbox": [14, 8, 6, 6]},
        ],
    });
    change(&mut file);
    let sandbox = Sandbox::new();
    sandbox.write("coco.json", file.to_string());
    sandbox.write("pictures/a.png", png(0, 24, 16));
    sandbox.write("pictures/b.png", png(1, 12, 20));
    sandbox
}

#[test]
fn export_writes_corners_and_category_ids_without_crowds() {
    let sandbox = with_coco(|_| {});
    sandbox.run("export coco.json --images pictures --out out --batch-size 2");
    let (boxes, labels) = (sandbox.npy("out/000000.boxes.npy"), sandbox.npy("out/000000.labels.npy"));
    assert!(boxes.header.contains("f4") && boxes.header.contains("(2, 2, 4)"), "{}", boxes.header);
    let corners = [[2.0, 3.0, 12.0, 8.5], [14.0, 8.0, 20.0, 14.0], [1.0, 1.0, 5.0, 5.0], [0.0_f32; 4]];
    assert_eq!(
        boxes.bytes,
        corners.map(|corners| corners.map(f32::to_ne_bytes)).as_flattened().as_flattened()
    );
    assert_eq!(labels.bytes, [90_i64, 5, 5, -1].map(i64::to_ne_bytes).as_flattened());
    assert!(sandbox.npy("out/000000.image.npy").header.contains("(2, 3, 20, 24)"));
    assert!(sandbox.npy("out/000001.boxes.npy").header.contains("(1, 0, 4)"));
    assert_eq!(sandbox.listing("out")[1].source, "pictures/b.png");
}

#[test]
fn check_lists_each_bad_entry_and_counts_the_objects() {
    let counts = with_coco(|_| {}).run("check coco.json --images pictures").stdout;
    assert!(counts.contains("objects by class\n        3  ant\n        1  bee"), "{counts}");
    let sandbox = with_coco(|file| {
        file["annotations"][0]["segmentation"] = json!([[1, 2, 3]]);
        file["annotations"][1]["category_id"] = json!(6);
        file["annotations"][3]["image_id"] = json!(77);
    });
    let lines = sandbox.exits(1, "check coco.json --images pictures").stdout;
    for cause in [
        "annotations[0] (id 11): its `segmentation`",
        "(id 12): its category 6",
        "the id 77",
        "1 good, 3 bad",
    ] {
        assert!(lines.contains(cause), "no {cause:?} in {lines}");
    }
    sandbox.run("export coco.json --images pictures --out out --drop-bad-objects");
    assert_eq!(sandbox.indices("out"), [0, 1, 2]);
}

#[test]
fn preview_draws_the_boxes() {
    let sandbox = with_coco(|_| {});
    sandbox.run("preview coco.json --images pictures --out sheet.png --transform none --batch-size 1");
    let sheet = image::load_from_memory(&sandbox.read("sheet.png")).unwrap().into_rgb8();
    let at = |x: u32, y: u32| sheet.get_pixel(x + 4, y + 4).0;
    assert_eq!([at(2, 3), at(11, 8)], [[255, 48, 48]; 2]);
    assert_eq!(at(5, 5), [0, 1, 2].map(|channel| level(0, 5, 5, channel)));
}

#[test]
fn bench_times_the_detection_workloads_and_the_plain_ones() {
    let sandbox = with_coco(|_| {});
    for workload in ["detection", "instances", "eval"] {
        let line = format!(
            "bench --workload {workload} --data coco.json --images pictures --batch-size 3 --epochs 1 --json"
        );
        let figures: Value = serde_json::from_str(&sandbox.run(&line).stdout).unwrap();
        assert_eq!((&figures["workload"], &figures["epoch_size"]), (&json!(workload), &json!(3)));
    }
    sandbox.refuses(2, "bench --workload detection --data pictures", "--images");
}

#[test]
fn a_missing_or_wrong_folder_of_pictures_is_named() {
    let sandbox = with_coco(|_| {});
    sandbox.refuses(2, "check coco.json", "--images");
    sandbox.refuses(1, "check coco.json --images nowhere", "nowhere: No such file");
    sandbox.refuses(2, "check coco.json --images pictures --label-column x", "COCO");
}
