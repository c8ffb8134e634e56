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
