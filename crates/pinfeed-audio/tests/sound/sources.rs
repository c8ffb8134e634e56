//! Folders, manifests, shards and tables.

use std::fs;

use pinfeed_audio::{SoundFolder, SoundManifest, SoundShards};
use pinfeed_core::Dataset;

use crate::*;

/// With a second of sound in `a.wav`, whose samples count up.
fn folder_with(name: &str, text: &str) -> (tempfile::TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let manifest = folder.path().join(name);
    fs::write(folder.path().join("a.wav"), wav(&Vec::from_iter(0..8000))).unwrap();
    fs::write(&manifest, text).unwrap();
    (folder, manifest)
}

#[test]
fn class_folders_are_numbered_by_name_and_leave_out_no_sound() {
    let root = tempfile::tempdir().unwrap();
    for (path, name) in [
        ("yes/1.FLAC", "mono.flac"),
        ("no/2.ogg", "short.ogg"),
        ("yes/3.opus", "refused.opus"),
        ("no/notes.txt", "write.py"),
    ] {
        fs::create_dir_all(root.path().join(path).parent().unwrap()).unwrap();
        fs::copy(fixture(name), root.path().join(path)).unwrap();
    }
    let folder = SoundFolder::open(&root).unwrap();
    assert_eq!((folder.classes().join(" "), folder.labels()), ("no yes".into(), vec![0, 1, 1]));
    assert_eq!(folder.durations_ms().unwrap(), [87, 3007, 0]);
    assert_eq!(samples(&folder.load(1).unwrap().0), samples(&open("mono.flac")));
    assert_fails(folder.load(2), "3.opus): the file is Opus");
    folder.will_need(&[0, 1, 99]);
    fs::remove_file(root.path().join("yes/3.opus")).unwrap();
    assert_ne!(SoundFolder::open(&root).unwrap().fingerprint(), folder.fingerprint());
}

#[test]
fn a_manifest_gives_labels_and_names_the_line_of_a_missing_file() {
    let (folder, path) = folder_with("m.csv", "path,label,duration\na.wav,dog,0.5\nb.wav,cat,2\n");
    let manifest = SoundManifest::open(&path).unwrap();
    let (sound, label) = manifest.load(0).unwrap();
    assert_eq!((sound.len(), label, manifest.classes().join(" ")), (8000, 1, "cat dog".into()));
    assert_fails(manifest.load(1), "listed on line 3 of");
    fs::write(folder.path().join("b.wav"), &wav(&[0; 100])[..144]).unwrap();
    assert_fails(manifest.load(1), "that its header declares; it is row 2 of");
    let with_spans = SoundManifest::options().spans(true).open(&path).unwrap();
    assert_eq!(
        (with_spans.load(0).unwrap().0.len(), with_spans.durations_ms().unwrap()),
        (4000, vec![500, 2000])
    );
    assert_ne!(with_spans.fingerprint(), manifest.fingerprint());
    assert_eq!(SoundManifest::options().open_files(&path).unwrap().durations_ms().unwrap(), [1000, 0]);
}

#[test]
fn rows_of_nemo_are_spans_of_their_files() {
    #[derive(serde::Deserialize)]
    struct Transcript {
        text: String,
    }
    let spans = [
        r#""offset":0.25,"duration":0.5"#,
        r#""duration":0.97"#,
        r#""offset":0.5,"duration":0.55"#,
        r#""offset":0.75"#,
        r#""offset":null"#,
        r#""duration":1.2"#,
    ];
    let line = |span| format!(r#"{{"audio_filepath":"a.wav","text":"hello",{span}}}"#);
    let (_folder, path) = folder_with("m.json", &spans.map(line).join("\n"));
    let rows = SoundManifest::nemo().open_rows::<Transcript>(&path).unwrap();
    for (index, (first, len)) in
        [(2000, 4000), (0, 8000), (4000, 4000), (6000, 2000), (0, 8000)].into_iter().enumerate()
    {
        let (sound, row) = rows.load(index).unwrap();
        assert_eq!((samples(&sound)[0] * 32768.0, sound.len(), &*row.text), (first as f32, len, "hello"));
    }
    assert_fails(rows.load(5), "lasts 1.00 s, and the span from 0.00 to 1.20 s is wanted; it is row 6 of");
    assert_eq!(rows.durations_ms().unwrap(), [500, 970, 550, 250, 1000, 1200]);
    fs::write(&path, line(r#""offset":-1"#)).unwrap();
    assert_fails(SoundManifest::nemo().open_files(&path), "line 1");
}

#[test]
fn shards_give_the_other_members_and_name_a_bad_one() {
    let (file, flac) = (tempfile::NamedTempFile::with_suffix(".tar").unwrap(), bytes_of("stereo.flac"));
    let mut damaged = flac.clone();
    damaged[1000] ^= 1;
    let mut tar = tar::Builder::new(&file);
    for (name, bytes) in [
        ("a.txt", &b"hello"[..]),
        ("a.flac", &flac),
        ("b.flac", &flac[..5000]),
        ("c.txt", b""),
        ("d.flac", &damaged),
    ] {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        tar.append_data(&mut header, name, bytes).unwrap();
    }
    tar.finish().unwrap();
    let shards = SoundShards::open(file.path()).unwrap();
    let (sound, members) = shards.load(0).unwrap();
    assert_eq!((samples(&sound), &*members.read("txt").unwrap()), (decode(&flac).unwrap(), &b"hello"[..]));
    assert_fails(shards.load(1), "the member \"b.flac\": the FLAC file is cut short");
    assert_fails(shards.load(2), "has no sound member");
    assert_fails(
        shards.load(3).unwrap().0.to_samples(&mut Context::new(0)),
        "\"d.flac\": the FLAC file is damaged",
    );
    assert_eq!(shards.durations_ms().unwrap(), [453, 0, 0, 453]);
}

#[test]
#[cfg(feature = "table")]
fn tables_hold_sounds_as_hugging_face_saves_them() {
    let table = pinfeed_audio::SoundTable::open(fixture("sounds.parquet")).unwrap();
    let (sound, row) = table.load(1).unwrap();
    assert_eq!((samples(&sound), row.text("text").unwrap()), (samples(&open("short.ogg")), "tone"));
    assert_fails(table.load(2), "sounds.parquet");
    assert_fails(table.load(2), "cut short");
    assert_fails(table.load(3), "only the path of one");
    assert_eq!(table.durations_ms().unwrap(), [41, 87, 0, 0]);
}
