use pinfeed_core::Dataset;
use pinfeed_files::{TarSample, TarShards};
use pinfeed_vision::ImageShards;
use serde_json::{Map, Value, json};

use crate::{STORAGES, answer, assert_fails, fixture};

pub fn describe(sample: TarSample) -> Value {
    let field = |extension: &str| {
        let data = sample.read(extension).unwrap();
        (extension.into(), json!({"size": data.len(), "crc32": crc32fast::hash(&data)}))
    };
    json!({"key": sample.key(), "fields": sample.extensions().map(field).collect::<Map<_, _>>()})
}

#[test]
fn shards_hold_what_python_wrote() {
    let names = "ustar pax long_ustar long_gnu long_pax dotted folders macos sizes empty scattered";
    for name in
        names.split(' ').map(|name| format!("shards/{name}.tar")).chain(["shards/gzipped.tar.gz".into()])
    {
        for storage in STORAGES {
            let shards = TarShards::open_with(fixture(&name), storage).unwrap();
            let samples: Value = shards.samples().map(describe).collect();
            assert_eq!(samples, answer(&name)["samples"], "{name}");
        }
    }
}

#[test]
fn pictures_come_with_their_labels_across_shards() {
    let shards = ImageShards::open(fixture("shards/{ustar,empty,folders,dotted}.tar")).unwrap();
    let labels = [0, 7, 4, 0, 7, 0, 7, 4];
    assert_eq!(shards.labels().unwrap(), labels);
    for (index, label) in labels.into_iter().enumerate() {
        assert_eq!(shards.get(index).map(|(image, label)| (image.format(), label)).unwrap(), ("JPEG", label));
    }
    assert_eq!(shards.name(3).unwrap(), "./a");
}

#[test]
fn broken_shards_name_the_file_and_the_member() {
    let open = |name: &str| ImageShards::open(fixture("shards").join(name));
    assert_fails(open("duplicate.tar"), &["duplicate.tar", "\"0002.cls\" appears twice"]);
    assert_fails(open("cut.tar"), &["cut.tar", "ends inside the member \"0000.jpg\""]);
    assert_fails(
        open("missing_field.tar").unwrap().get(1),
        &["missing_field.tar", "\"0000\" has no picture"],
    );
}

#[test]
fn a_label_is_one_integer_and_has_no_decimal_comma() {
    let root = crate::folder();
    let labels = |text: &str| {
        let (mut archive, mut header) = (tar::Builder::new(Vec::new()), tar::Header::new_gnu());
        header.set_size(text.len() as u64);
        archive.append_data(&mut header, "0.cls", text.as_bytes()).unwrap();
        std::fs::write(root.path().join("a.tar"), archive.into_inner().unwrap()).unwrap();
        ImageShards::open(&root).unwrap().labels()
    };
    for two in ["2\n", "2.0", "(2,)", "tensor(2, device='cuda:0')"] {
        assert_eq!(labels(two).unwrap(), [2], "{two}");
    }
    for list in ["2,0", "[2, 0]", "2 0"] {
        assert_fails(labels(list), &["a.tar", "0.cls", "must be an integer"]);
    }
}
