//! Whole files and their crops, as they are really saved.

use pinfeed_audio::Sound;

use crate::*;

#[test]
fn wav_and_flac_have_the_samples_of_libsndfile() {
    let encodings =
        ["pcm_u8", "pcm_16", "pcm_24", "pcm_32", "float", "double", "alaw", "ulaw", "extensible", "rf64"];
    for name in encodings
        .map(|name| format!("{name}.wav"))
        .iter()
        .map(String::as_str)
        .chain(COMPRESSED.into_iter().take(2))
    {
        assert_expected(name, &samples(&open(name)), 0.0);
    }
    let sound = open("stereo.flac");
    assert_eq!((sound.format(), sound.sample_rate(), sound.shape()), ("FLAC", 11_025, vec![5000, 2]));
}

#[test]
fn mp3_and_vorbis_have_the_length_that_was_encoded_and_the_samples_of_libsndfile() {
    // Not `thin.mp3`: symphonia and libsndfile's mpg123 disagree on one of its frames of 20 bits.
    for name in ["variable.mp3", "constant.mp3", "stereo.ogg", "short.ogg"] {
        assert_expected(name, &samples(&open(name)), 2e-5);
    }
    assert_eq!((open("variable.mp3").len(), open("stereo.ogg").len()), (60_000, 120_000));
}

#[test]
fn a_crop_has_the_bits_of_the_whole() {
    for name in COMPRESSED.into_iter().chain(["pcm_24.wav"]) {
        assert_crops_match(&open(name), 120);
        assert_crops_match(&open(name).resample(12_345).mono().pad(100, 100).resample(32_000), 10);
    }
}

#[test]
fn a_wav_that_was_written_to_a_pipe_runs_to_the_end() {
    let (clean, expected) = (wav(&[1, -2, 3]), [1.0, -2.0, 3.0].map(|value| value / 32768.0));
    for (riff, data) in
        [(0_u32, 0_u32), (36, 0), (u32::MAX, u32::MAX), (0x7fff_f024, 0x7fff_f000), (0x8000_0024, 1 << 31)]
    {
        let mut bytes = clean.clone();
        bytes[4..8].copy_from_slice(&riff.to_le_bytes());
        bytes[40..44].copy_from_slice(&data.to_le_bytes());
        assert_eq!(decode(&bytes).unwrap(), expected, "{data:#x}");
    }
}

#[test]
fn other_chunks_of_a_wav_are_not_samples() {
    let clean = wav(&[1, -2, 3]);
    for chunk in [&b"LIST\x03\0\0\0abc\0"[..], b"LIST\x03\0\0\0abc"] {
        assert_eq!(
            decode(&[&clean[..36], chunk, &clean[36..], chunk].concat()).unwrap(),
            decode(&clean).unwrap()
        );
    }
    let mut empty = [&wav(&[])[..], b"LIST\x04\0\0\0abcd"].concat();
    empty[4] += 12;
    assert!(decode(&empty).unwrap().is_empty());
}

#[test]
fn a_flac_with_no_length_has_that_of_its_frames() {
    let mut bytes = bytes_of("mono.flac");
    bytes[22..26].fill(0);
    assert_eq!(decode(&bytes).unwrap(), samples(&open("mono.flac")));
    assert_fails(decode(&bytes[..bytes.len() - 100]), "cut short");
}

#[test]
fn tags_at_either_end_change_nothing() {
    let id3v2 = [&b"ID3\x04\0\0\0\0\x01\0"[..], &[0xff; 128]].concat();
    let id3v1 = [&b"TAG"[..], &[b'x'; 125]].concat();
    let ape = [&b"some itemsAPETAGEX\xd0\x07\0\0\x2a\0\0\0"[..], &[0; 16]].concat();
    for name in COMPRESSED {
        for tail in [&id3v1[..], &[&ape[..], &id3v1].concat(), &[0; 3000], b"\n"] {
            let tagged = [&id3v2[..], &bytes_of(name), tail].concat();
            assert!(same_bits(&decode(&tagged).unwrap(), &samples(&open(name))), "{name}");
        }
    }
}

#[test]
fn an_mp3_with_no_tag_keeps_its_delay() {
    let (bytes, trimmed) = (bytes_of("variable.mp3"), samples(&open("variable.mp3")));
    let sound = Sound::from_bytes(bytes[after_tag(&bytes)..].to_vec()).unwrap();
    assert_eq!(sound.len(), 54 * 1152);
    assert_eq!(samples(&sound.clone().crop(1105, 60_000)), trimmed);
    assert_crops_match(&sound, 20);
}

#[test]
fn nothing_of_joined_mp3s_is_lost() {
    let bytes = bytes_of("variable.mp3");
    let sound = Sound::from_bytes([&bytes[..], b"stray bytes", &bytes].concat()).unwrap();
    assert_eq!(
        samples(&sound.clone().crop(55 * 1152, 60_000))[2000..],
        samples(&open("variable.mp3"))[2000..]
    );
    assert_crops_match(&sound, 40);
    assert_fails(decode(&[bytes, bytes_of("constant.mp3")].concat()), "changes its sample rate");
}

/// The file with `change` applied to each page, whose checksum is then mended.
fn with_pages(mut ogg: Vec<u8>, change: impl Fn(&mut [u8])) -> Vec<u8> {
    let mut rest = &mut ogg[..];
    while let Some(&segments) = rest.get(26) {
        let body: usize = rest[27..][..segments.into()].iter().map(|&size| usize::from(size)).sum();
        let page = rest.split_off_mut(..27 + usize::from(segments) + body).unwrap();
        change(page);
        page[22..26].fill(0);
        let sum = checksum(page, 32, 0x04c1_1db7);
        page[22..26].copy_from_slice(&sum.to_le_bytes());
    }
    ogg
}

#[test]
fn an_ogg_may_start_late_or_early() {
    let whole = samples(&open("stereo.ogg"));
    for (shift, dropped) in [(1_000_000, 0), (-100, 200)] {
        let shifted = with_pages(bytes_of("stereo.ogg"), |page| {
            let granule = i64::from_le_bytes(page[6..14].try_into().unwrap());
            page[6..14].copy_from_slice(&(granule + if granule > 0 { shift } else { 0 }).to_le_bytes());
        });
        let sound = Sound::from_bytes(shifted).unwrap();
        assert!(same_bits(&samples(&sound), &whole[dropped..]));
        assert_crops_match(&sound, 20);
    }
}

#[test]
fn what_is_not_read_is_named() {
    assert_fails(Sound::open(fixture("refused.opus")), "refused.opus: the file is Opus, which is not read");
    assert_fails(Sound::open(fixture("adpcm.wav")), "WAV in ADPCM");
    assert_fails(decode(b"\0\0\0\x20ftypM4A "), "MP4 or M4A");
    assert_fails(decode(b"NIST_1A\n   1024\n"), "SPHERE");
    assert_fails(decode(b"version https://git-lfs.github.com/spec/v1"), "Git LFS");
    assert_fails(decode(b""), "empty");
    assert_fails(decode(b"no sound at all"), "not WAV, FLAC, MP3 or Ogg");
    let other = with_pages(bytes_of("short.ogg"), |page| page[14] ^= 1);
    assert_fails(decode(&[bytes_of("short.ogg"), other].concat()), "several Ogg streams");
    assert_fails(decode(&bytes_of("short.ogg").repeat(2)), "several Ogg streams");
}
