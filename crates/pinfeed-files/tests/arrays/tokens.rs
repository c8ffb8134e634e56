//! Windows of tokens.

use std::fs::File;
use std::io::{Seek, SeekFrom, Write};

use pinfeed_core::{Dataset, Rng};
use pinfeed_files::{Storage, TokenWindows, Tokens};

use crate::answers::{STORAGES, assert_fails, fixture};
use crate::writers::{gzip, npy, write};

fn raw(ids: impl IntoIterator<Item = u16>) -> Vec<u8> {
    ids.into_iter().flat_map(u16::to_le_bytes).collect()
}

fn all(windows: &TokenWindows) -> Vec<Vec<i64>> {
    (0..windows.len()).map(|index| windows.get(index).unwrap().values().into_owned()).collect()
}

#[test]
fn windows_follow_the_stride_and_never_cross_files() {
    let (folder, mut rng) = (tempfile::tempdir().unwrap(), Rng::new(2));
    for round in 0..60 {
        let file = |rng: &mut Rng| Vec::from_iter((0..rng.below(90)).map(|_| rng.next_u64() as u16));
        let files: Vec<_> = (0..1 + rng.below(4)).map(|_| file(&mut rng)).collect();
        let save = |(number, ids): (usize, &Vec<u16>)| {
            write(&folder, &format!("{round}-{number}"), &raw(ids.clone()))
        };
        let paths: Vec<_> = files.iter().enumerate().map(save).collect();
        let (length, stride) = (1 + rng.below(40), 1 + rng.below(9));
        let expected = |length| {
            let windows = files.iter().flat_map(|ids| ids.windows(length).step_by(stride));
            Vec::from_iter(windows.map(|ids| Vec::from_iter(ids.iter().map(|&id| i64::from(id)))))
        };

        let windows =
            Tokens::raw_with::<u16>(&paths, STORAGES[round % 3]).unwrap().windows(length, stride).unwrap();
        assert_eq!(all(&windows), expected(length));
        let (pairs, spans) = (windows.with_targets(), expected(length + 1));
        assert_eq!(pairs.len(), spans.len());
        for (index, span) in spans.iter().enumerate() {
            let (inputs, targets) = pairs.get(index).unwrap();
            assert_eq!((&*inputs.values(), &*targets.values()), (&span[..length], &span[1..]));
        }
    }
}

#[test]
fn random_windows_depend_on_the_seed_and_cover_all_offsets_evenly() {
    let folder = tempfile::tempdir().unwrap();
    let tokens =
        Tokens::raw::<u16>(&[write(&folder, "a", &raw(0..4)), write(&folder, "b", &raw(10..16))]).unwrap();
    let draw = |seed| tokens.random_windows(3, 6000, seed).unwrap();
    assert_eq!(all(&draw(1)), all(&draw(1)));
    assert_ne!(all(&draw(1)), all(&draw(2)));
    assert_ne!(draw(1).fingerprint(), draw(2).fingerprint());

    let windows = all(&draw(1));
    let counts =
        [0, 1, 10, 11, 12, 13].map(|start| windows.iter().filter(|window| window[0] == start).count());
    assert_eq!(counts.iter().sum::<usize>(), 6000);
    assert!(counts.iter().all(|count| (880..1120).contains(count)), "{counts:?}");
}

#[test]
fn npy_tokens_may_be_any_integers_in_either_byte_order() {
    let folder = tempfile::tempdir().unwrap();
    let big = write(&folder, "big.npy", &npy(">u2", &[3], &[0xFF, 0, 0, 1, 0, 2]));
    let long = write(&folder, "long.npy", &npy("<i4", &[2], bytemuck::cast_slice(&[150_000, -100])));
    let windows = Tokens::open(&[&big, &long]).unwrap().windows(2, 1).unwrap();
    assert_eq!(all(&windows), [[0xFF00, 1], [1, 2], [150_000, -100]]);
    assert!(windows.name(1).unwrap().ends_with("big.npy[1]"));
    assert_eq!(Tokens::raw::<u16>(&[&big]).unwrap().count(), 3);
    assert_fails(Tokens::raw::<u32>(&[&big]), &["big.npy", "u16 tokens, not u32"]);
}

#[test]
fn what_is_not_tokens_is_refused() {
    let folder = tempfile::tempdir().unwrap();
    let as_raw = |path| Tokens::raw::<u16>(&[path]);
    assert_fails(as_raw(fixture("arrays/lfs_pointer.npy")), &["lfs_pointer.npy", "Git LFS"]);
    assert_fails(as_raw(fixture("arrays/stored.npz")), &["has a header"]);
    assert_fails(as_raw(write(&folder, "ids.gz", &gzip(&raw(0..100)))), &["gzip"]);
    assert_fails(Tokens::open(&[fixture("arrays/uint16.npy")]), &["[5, 3]", "one axis"]);
    assert_fails(Tokens::open(&[write(&folder, "real.npy", &npy("<f4", &[1], &[0; 4]))]), &["integers"]);
    assert_fails(Tokens::open(&[""; 0]), &["no token file"]);
    let tokens = as_raw(fixture("records/tokens_uint16.bin")).unwrap();
    assert_fails(tokens.windows(0, 1), &["above 0"]);
    assert_fails(tokens.windows(1, 0), &["above 0"]);
}

#[test]
fn tokens_may_begin_like_a_signature() {
    let folder = tempfile::tempdir().unwrap();
    for start in [[0x0280, 7], [0x8B1F, 8], [0, 0x0108], [0x4B50, 0x0403]] {
        let path = write(&folder, "ids", &raw(start.into_iter().chain(300..400)));
        assert_eq!(Tokens::raw::<u16>(&[path]).unwrap().count(), 102, "{start:x?}");
    }
}

#[test]
fn windows_reach_past_four_billion_tokens() {
    let (folder, start) = (tempfile::tempdir().unwrap(), (1 << 32) + 5);
    let path = folder.path().join("sparse.bin");
    let mut file = File::create(&path).unwrap();
    file.seek(SeekFrom::Start(2 * start as u64)).unwrap();
    file.write_all(&raw([1, 2, 65_535])).unwrap();
    for storage in [Storage::Mapped, Storage::Uncached] {
        let windows = Tokens::raw_with::<u16>(&[&path], storage).unwrap().windows(3, 1).unwrap();
        assert_eq!(windows.len(), start + 1);
        assert_eq!(*windows.get(start).unwrap().values(), [1, 2, 65_535]);
    }
}
