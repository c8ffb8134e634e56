use std::io::Read;
use std::process::Command;

use pinfeed_core::{Dataset, Result, Rng};
use pinfeed_files::TarShards;
use tar::{Builder, EntryType, Header};

use crate::{STORAGES, assert_fails, file_with, random_bytes};

fn add(builder: &mut Builder<Vec<u8>>, name: &str, data: &[u8]) {
    let mut header = Header::new_gnu();
    header.set_size(data.len() as u64);
    builder.append_data(&mut header, name, data).unwrap();
}

pub fn tar_of(members: impl IntoIterator<Item = (impl AsRef<str>, impl AsRef<[u8]>)>) -> Vec<u8> {
    let mut builder = Builder::new(Vec::new());
    members.into_iter().for_each(|(name, data)| add(&mut builder, name.as_ref(), data.as_ref()));
    builder.into_inner().unwrap()
}

/// Every member's name and data, sample by sample.
fn members_of(archive: &[u8]) -> Result<Vec<(String, Vec<u8>)>> {
    let (_folder, path) = file_with("shard.tar", archive);
    let mut members = Vec::new();
    for sample in TarShards::open(path)?.samples() {
        for extension in sample.extensions() {
            members.push((format!("{}.{extension}", sample.key()), sample.read(extension)?.to_vec()));
        }
    }
    Ok(members)
}

fn random_members(rng: &mut Rng) -> Vec<(String, Vec<u8>)> {
    let mut members = Vec::new();
    for number in 0..1 + rng.below(6) {
        let key = format!("v1.0/{}{number}", "k".repeat(rng.below(200)));
        for extension in &["cls", "jpg", "seg.png"][..1 + rng.below(3)] {
            members.push((format!("{key}.{extension}"), random_bytes(rng.below(1100), rng)));
        }
    }
    members
}

#[test]
fn members_in_any_order_are_grouped_by_key() {
    for seed in 0..50 {
        let rng = &mut Rng::new(seed);
        let mut members = random_members(rng);
        rng.shuffle(&mut members);
        let read = members_of(&tar_of(members.clone())).unwrap();
        let key = |name: &str| name.split('.').nth(1).unwrap().to_owned();
        let first_seen: Vec<_> = members.iter().map(|(name, _)| key(name)).collect();
        members.sort_by_key(|(name, _)| first_seen.iter().position(|seen| *seen == key(name)));
        assert_eq!(read, members, "seed {seed}");
    }
}

#[test]
fn a_shard_cut_anywhere_is_an_error() {
    let archive = tar_of(random_members(&mut Rng::new(3)));
    for len in (0..archive.len() - 512).step_by(128) {
        assert_fails(members_of(&archive[..len]), &["shard.tar"]);
    }
}

#[test]
fn a_damaged_shard_is_an_error_or_keeps_its_members() {
    for seed in 0..200 {
        let rng = &mut Rng::new(seed);
        let members = random_members(rng);
        let mut archive = tar_of(members.clone());
        let at = rng.below(archive.len());
        archive[at] ^= 0x80;
        match members_of(&archive) {
            Ok(read) => assert_eq!(read.len(), members.len(), "seed {seed}"),
            Err(error) => assert!(error.to_string().contains("shard.tar")),
        }
    }
}

#[test]
fn joined_archives_are_read_to_the_end() {
    let joined = [tar_of([("a.cls", "1")]), tar_of([("b.cls", "2")])].concat();
    assert_eq!(members_of(&joined).unwrap(), [("a.cls".into(), b"1".into()), ("b.cls".into(), b"2".into())]);
}

#[test]
fn joined_archives_may_each_be_padded_to_whole_records() {
    let archive = |key: &str, len| {
        let mut archive = tar_of([(format!("{}.cls", key.repeat(200)), "1")]);
        archive.resize(archive.len().max(len), 0);
        archive
    };
    let joined = [archive("a", 10_240), archive("b", 0), archive("c", 10_240), archive("d", 0)].concat();
    assert_eq!(members_of(&joined).unwrap().len(), 4);
}

#[test]
fn a_zeroed_stretch_is_damage() {
    let whole = tar_of((0..30).map(|key| (format!("{key}.jpg"), [1; 600])));
    for lost in [0..1, 1..2, 3..9, 1..20] {
        let mut archive = whole.clone();
        archive[lost.start * 1536..lost.end * 1536].fill(0);
        assert_fails(members_of(&archive), &["shard.tar", &format!("zeroed at byte {}", lost.start * 1536)]);
    }
}

#[test]
fn hidden_folders_and_metadata_hold_no_samples() {
    let names = ["__meta__/a.json", ".git/b.jpg", "x/.cache/c.jpg", "x/__background__/d.jpg", "__e.jpg"];
    let members = members_of(&tar_of(names.map(|name| (name, "1")))).unwrap();
    assert_eq!(Vec::from_iter(members.iter().map(|(name, _)| name.as_str())), names[3..]);
}

#[test]
fn hard_links_are_followed_and_symbolic_ones_refused() {
    let with_link = |kind, target| {
        let mut builder = Builder::new(Vec::new());
        add(&mut builder, "a.cls", b"7");
        let mut header = Header::new_gnu();
        header.set_entry_type(kind);
        header.set_size(0);
        builder.append_link(&mut header, "b.cls", target).unwrap();
        members_of(&builder.into_inner().unwrap())
    };
    assert_eq!(with_link(EntryType::Link, "a.cls").unwrap()[1], ("b.cls".into(), b"7".into()));
    assert_fails(with_link(EntryType::Link, "c.cls"), &["b.cls", "c.cls"]);
    assert_fails(with_link(EntryType::Symlink, "a.cls"), &["b.cls", "symbolic link"]);
}

#[test]
fn what_is_no_shard_is_named() {
    assert_fails(members_of(b""), &["empty"]);
    assert_fails(members_of(b"version https://git-lfs.github.com/spec/v1\n"), &["Git LFS"]);
    assert_fails(members_of(&[b'x'; 2000]), &["not a tar file"]);
    assert_fails(members_of(&tar_of([("n".repeat(5 << 20), "")])), &["4 MiB"]);
}

#[test]
fn a_folder_a_pattern_and_a_list_give_the_same_samples() {
    let (folder, first) = file_with("s-09.tar", tar_of([("b.cls", "1")]));
    let second = folder.path().join("s-10.tar");
    std::fs::write(&second, tar_of([("a.cls", "2")])).unwrap();
    std::fs::write(folder.path().join("._s-10.tar"), "not a shard").unwrap();
    let list = TarShards::from_paths([&first, &second], STORAGES[1]).unwrap();
    for shards in [folder.path().into(), folder.path().join("s-{09..10}.tar")].map(TarShards::open) {
        let shards = shards.unwrap();
        assert_eq!([0, 1].map(|index| shards.name(index).unwrap()), ["b", "a"]);
        assert_eq!(shards.fingerprint(), list.fingerprint());
    }
    assert_ne!(
        TarShards::from_paths([second, first], STORAGES[0]).unwrap().fingerprint(),
        list.fingerprint()
    );
    assert_fails(TarShards::open(folder.path().join("s-{09..99}.tar")), &["s-11.tar", "No such file"]);
    assert_fails(list.get(0).unwrap().read("jpg"), &["s-09.tar", "\"b\" has no \"jpg\""]);
}

#[test]
fn twenty_thousand_shards_need_few_descriptors_and_mappings() {
    // The limit would starve the other tests, so this one runs again in a process of its own.
    if std::env::var_os("PINFEED_TEST_LIMITED").is_none() {
        let output = Command::new("sh")
            .args(["-c", "ulimit -n 256 && exec \"$0\" twenty_thousand_shards"])
            .arg(std::env::current_exe().unwrap())
            .env("PINFEED_TEST_LIMITED", "1")
            .output()
            .unwrap();
        let report = String::from_utf8_lossy(&output.stdout);
        return assert!(report.contains("ok. 1 passed"), "{report}");
    }
    let (_folder, path) = file_with("shard.tar", tar_of([("a.cls", "5")]));
    let shards = TarShards::from_paths(vec![path; 20_000], STORAGES[0]).unwrap();
    shards.will_need(&Vec::from_iter(0..20_000));
    assert_eq!(shards.samples().filter(|sample| *sample.read("cls").unwrap() == *b"5").count(), 20_000);
    if let Ok(maps) = std::fs::read_to_string("/proc/self/maps") {
        assert_eq!(maps.matches("shard.tar").count(), 16_384);
    }
}

fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut packed = Vec::new();
    flate2::read::GzEncoder::new(bytes, flate2::Compression::fast()).read_to_end(&mut packed).unwrap();
    packed
}

#[test]
fn a_compressed_shard_gives_its_members_in_one_piece_or_two_and_is_an_error_if_cut() {
    let members = random_members(&mut Rng::new(1));
    let archive = tar_of(members.clone());
    type Pack = fn(&[u8]) -> Vec<u8>;
    let packers: &[Pack] = &[
        gzip,
        #[cfg(feature = "zstd")]
        |bytes| zstd::encode_all(bytes, 1).unwrap(),
    ];
    for pack in packers {
        let (whole, (start, end)) = (pack(&archive), archive.split_at(700));
        assert_eq!(members_of(&whole).unwrap(), members);
        assert_eq!(members_of(&[pack(start), pack(end)].concat()).unwrap(), members);
        assert_fails(members_of(&whole[..whole.len() - 9]), &["shard.tar", "damaged or cut short"]);
    }
}

#[test]
#[cfg(feature = "zstd")]
fn a_shard_that_says_it_is_past_the_limit_is_not_inflated() {
    let frame = [&b"\x28\xb5\x2f\xfd\xc0\x00"[..], &(5_u64 << 30).to_le_bytes(), &[0; 9]].concat();
    assert_fails(members_of(&frame), &["shard.tar", "5120 MiB", "the limit is 4 GiB"]);
}

#[test]
fn a_shard_beside_its_compressed_copy_is_refused() {
    let archive = tar_of([("a.txt", "text")]);
    let (folder, _) = file_with("0.tar", &archive);
    std::fs::write(folder.path().join("0.tgz"), gzip(&archive)).unwrap();
    assert_fails(TarShards::open(folder.path()), &["\"0.tar\" and \"0.tgz\" seem to be one shard"]);
}
