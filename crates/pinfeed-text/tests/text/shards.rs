//! Tar shards in sequence.

use pinfeed_files::TarRecord;

use super::*;

fn tar(members: impl IntoIterator<Item = (String, String)>) -> Vec<u8> {
    let mut builder = tar::Builder::new(Vec::new());
    for (name, data) in members {
        let mut header = tar::Header::new_gnu();
        header.set_size(data.len() as u64);
        builder.append_data(&mut header, name, data.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap()
}

/// Its keys are too long for a plain header.
fn shard(texts: &[String]) -> Vec<u8> {
    tar(texts.iter().flat_map(|text| {
        let key = format!("{}/{}", "folder".repeat(20), text.split(' ').next().unwrap());
        [
            (format!("{key}.cls"), "1".into()),
            ("README".into(), String::new()),
            (format!("{key}.TXT"), text.clone()),
        ]
    }))
}

fn read(path: impl AsRef<Path>) -> Result<Lanes<String>> {
    Ok(TarRecord::lanes(path)?.try_map(|record, _| {
        assert_eq!(Vec::from_iter(record.extensions()), ["cls", "txt"]);
        Ok(String::from_utf8(record.read("txt")?.to_vec())?)
    }))
}

#[test]
fn shards_plain_joined_and_compressed_give_each_sample_once() {
    let (folder, texts) = (tempdir().unwrap(), texts(400));
    write(&folder, "a.tar", [shard(&texts[..50]), shard(&texts[50..100])].concat());
    write(&folder, "b.tar.gz", gzip(&shard(&texts[100..200])));
    write(&folder, "c.tar.zst", zstd(&shard(&texts[200..])));
    assert_eq!(in_order(read(folder.path())).unwrap(), texts);
    assert_whole(read(folder.path()).unwrap(), &texts);
}

#[test]
fn a_damaged_shard_is_an_error_under_any_policy() {
    let (folder, whole) = (tempdir().unwrap(), shard(&texts(3)));
    let cut = (0..whole.len() - 512).step_by(256).map(|len| whole[..len].to_vec());
    let zeroed = [&whole[..2048], &[0; 512], &whole[2560..]].concat();
    let twice = tar([("a.txt".into(), "1".into()), ("a.txt".into(), "2".into())]);
    for bytes in cut.chain([zeroed, twice, vec![b'x'; 4000]]) {
        let path = write(&folder, "a.tar", &bytes);
        let error = TarRecord::lanes(&path).and_then(|lanes| run(lanes, 2, OnFault::Skip)).unwrap_err();
        assert_eq!(error.path(), Some(&*path), "{} bytes: {error}", bytes.len());
    }
}
