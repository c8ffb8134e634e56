"""Sounds, their features and their sources."""

import io
import json
import subprocess
import sys
import tarfile
import wave
from datetime import timedelta

import numpy as np
import pytest
from support import CHECKOUT, assert_same, programs, run_python
from transformers import WhisperFeatureExtractor

import pinfeed
from pinfeed import Mel, Padded, Sound
from pinfeed.torch import DataLoader

RATE = 16_000


def levels(number):
    """A low or a high tone in noise, of 0.5 s and more."""
    times = np.arange(8_000 + 800 * number) / RATE
    noise = np.random.default_rng(number).normal(size=len(times))
    return (8_000 * np.sin(2 * np.pi * (300, 2_000)[number % 2] * times) + 500 * noise).astype(np.int16)


def wav(number):
    with wave.open(content := io.BytesIO(), "wb") as file:
        file.setparams((1, 2, RATE, 0, "NONE", ""))
        file.writeframes(levels(number).tobytes())
    return content.getvalue()


@pytest.fixture
def root(tmp_path):
    rows = []
    for number in range(6):
        path = tmp_path / "sounds" / ("low", "high")[number % 2] / f"{number}.wav"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(wav(number))
        rows.append({"audio_filepath": str(path), "offset": 0.1, "duration": 0.2 + number / 100, "text": f"é {number}"})
    (tmp_path / "train.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    return tmp_path


def test_a_sound_has_its_files_samples():
    sound = Sound.from_bytes(wav(0))
    assert (sound.format, sound.sample_rate, sound.shape, sound.duration) == ("WAV", RATE, (8_000,), timedelta(0, 0.5))
    assert np.asarray(sound.crop(timedelta(seconds=0.25), 100)).tolist() == (levels(0)[4_000:4_100] / 32_768).tolist()
    stereo = Sound.from_samples([[0.5, 0.25], [0.0, 1.0]], RATE)
    assert np.asarray(stereo.mono().gain(2).pad(1, 0)).tolist() == [0, 0.75, 1]
    assert np.asarray(stereo.time_last()).tolist() == [[0.5, 0], [0.25, 1]]
    with pytest.raises(TypeError, match="timedelta"):
        sound.random_crop(0.25)
    with pytest.raises(pinfeed.ArgumentError, match="floats"):
        Sound.from_samples(levels(0), RATE)
    with pytest.raises(pinfeed.Error, match="the sound has 8000"):
        np.asarray(sound.crop(7_000, 2_000))


@pytest.mark.parametrize("bins", [80, 128])
def test_features_are_whispers(bins):
    ours = Sound.from_bytes(wav(1)).pad_or_trim(timedelta(seconds=30)).log_mel(Mel.whisper(bins), time_last=True)
    theirs = WhisperFeatureExtractor(feature_size=bins)(levels(1) / 32_768, sampling_rate=RATE).input_features[0]
    np.testing.assert_allclose(np.asarray(ours), theirs, atol=1e-3)


def test_a_misspelt_option_lists_the_right_ones():
    with pytest.raises(pinfeed.ArgumentError, match=r'`norm` is one of \[None,"slaney"\], not "Slaney"'):
        Mel(RATE, norm="Slaney")


def test_random_crops_are_spans_and_repeat_for_any_workers(root):
    folder = pinfeed.sound_folder(root / "sounds")
    assert (folder.classes, folder.labels.tolist()) == (["high", "low"], [0, 0, 0, 1, 1, 1])
    crops = folder.map(lambda sample: (sample[0].random_crop(100), sample[1]))
    runs = [list(pinfeed.Loader(crops, batch_size=6, num_workers=n, output="torch")) for n in (0, 3)]
    assert_same(*runs)
    for crop, number in zip(runs[0][0][0].numpy(), [1, 3, 5, 0, 2, 4], strict=True):
        assert (crop * 32_768).astype(np.int16).tobytes() in levels(number)[1:].tobytes()
    assert next(iter(DataLoader(crops, batch_size=6, num_workers=2)))[0].shape == (6, 100)


def test_a_manifests_spans_are_bucketed_and_padded_beside_their_texts(root):
    rows = pinfeed.sound_manifest(root / "train.jsonl", path_column="audio_filepath", columns=["text"], spans=True)
    assert rows.concat(rows).subset([1, 6]).durations_ms().tolist() == [210, 200]
    order = pinfeed.Order.length_buckets(rows.durations_ms())
    batches = pinfeed.Loader(rows.map(lambda pair: (Padded(pair[0]), pair[1]["text"])), batch_size=2, order=order)
    seen = {}
    for sounds, texts in batches:
        seen |= dict(zip(texts, sounds.values, strict=True))
        assert np.ptp(sounds.lengths) == 160
    assert seen["é 0"].tolist() == [*(levels(0)[1_600:4_800] / 32_768), *[0] * 160]


def test_a_csv_gives_rows_or_labels(root):
    (root / "list.csv").write_text('path;word;age;said\nlow/0;yes;31; yes\nhigh/1;no;4;" no"\n')
    place = {"folder": "sounds", "suffix": ".wav"}
    assert pinfeed.sound_manifest(root / "list.csv", **place)[1].shape == (8_800,)
    assert pinfeed.sound_manifest(root / "list.csv", columns=["age", "word"], **place)[1][1] == {
        "age": "4",
        "word": "no",
    }
    said = pinfeed.sound_manifest(root / "list.csv", columns=["said"], **place)
    assert [row["said"] for _, row in said] == ["yes", " no"]
    labelled = pinfeed.sound_manifest(root / "list.csv", label_column="word", classes=["maybe", "no", "yes"], **place)
    assert (labelled.labels.tolist(), labelled[0][1], labelled[0][0].shape) == ([2, 1], 2, (8_000,))
    with pytest.raises(pinfeed.Error, match="transcript"):
        pinfeed.sound_manifest(root / "list.csv", columns=["transcript"], **place)


def test_a_folders_doubts_reach_the_report(root):
    (root / "sounds/low").rename(root / "sounds/train")
    (root / "sounds/high").rename(root / "sounds/test")
    loader = pinfeed.Loader(pinfeed.sound_folder(root / "sounds"), quiet=True)
    assert any("train" in warning for warning in loader.report().warnings)


def test_shards_give_sounds_by_index_and_as_a_stream(tmp_path):
    with tarfile.open(tmp_path / "0.tar", "w") as shard:
        for number in range(2):
            for ending, content in {"wav": wav(number), "txt": b"hello"}.items():
                member = tarfile.TarInfo(f"{number}.{ending}")
                member.size = len(content)
                shard.addfile(member, io.BytesIO(content))
    sound, members = pinfeed.sound_shards(tmp_path / "0.tar")[1]
    assert (sound.shape, members) == ((8_800,), {"__key__": "1", "txt": b"hello"})
    stream = pinfeed.read_shards(tmp_path / "0.tar").map(lambda record: Padded(Sound.from_bytes(record["wav"])))
    (batch,) = pinfeed.StreamLoader(stream, batch_size=2, lanes=1)
    assert (batch.values.shape, batch.lengths.tolist()) == ((2, 8_800), [8_000, 8_800])


def test_a_table_gives_sounds_with_its_other_columns():
    path = CHECKOUT / "crates/pinfeed-audio/tests/fixtures/sounds.parquet"
    (sound, row), stored = pinfeed.sound_table(path)[0], pinfeed.Table(path)[0]
    np.testing.assert_equal(np.asarray(sound), np.asarray(Sound.from_bytes(stored.pop("audio"))))
    assert row == stored != {}


def test_a_cut_file_is_named_and_follows_the_policy(root):
    (root / "sounds/low/2.wav").write_bytes(wav(2)[:5_000])
    crops = pinfeed.sound_files(root / "sounds").map(lambda sound: sound.trim(10))
    with pytest.raises(pinfeed.Error, match=r"2\.wav"):
        list(pinfeed.Loader(crops, batch_size=6))
    assert next(iter(pinfeed.Loader(crops, batch_size=6, on_fault="skip", quiet=True))).shape == (5, 10)


def test_the_manuals_program_runs(root):
    (program,) = programs("docs/sound.md")
    run_python(program, cwd=root)


def test_the_example_learns(tmp_path):
    for number in range(40):
        (tmp_path / f"{number % 2}_{number}.wav").write_bytes(wav(number))
    command = [sys.executable, CHECKOUT / "examples/spoken_digits.py", tmp_path, "--epochs=15"]
    assert subprocess.run(command, check=True, capture_output=True, text=True).stdout.endswith("accuracy 100.00%\n")
