"""`pinfeed.Loader`, its sources, and the replay buffer."""

import json
import subprocess
import sys
import threading

import jax
import numpy as np
import pytest
import torch
from support import Own, assert_same, cropping, numbered, run_python

import pinfeed
from pinfeed import Loader, Order, Transform

CROP = Transform().center_crop(32)


def numbers(count):
    return pinfeed.from_array(np.arange(count))


def values(loader):
    return np.concatenate(list(loader)).tolist()


def test_each_output_has_the_same_values(folder):
    def first(output):
        transform = CROP.normalize(*pinfeed.IMAGENET, dtype="bfloat16")
        return next(iter(Loader(pinfeed.open(folder), transform=transform, batch_size=9, output=output)))

    arrays, tensors, jaxs = first("numpy"), first("torch"), first("jax")
    assert (arrays[0].dtype.name, tensors[0].dtype, jaxs[0].dtype.name) == ("bfloat16", torch.bfloat16, "bfloat16")
    assert isinstance(jaxs[0], jax.Array) and jaxs[1].dtype == np.int32 and arrays[0].flags.writeable
    assert arrays[0].tobytes() == np.asarray(jaxs[0]).tobytes() == tensors[0].view(torch.int16).numpy().tobytes()
    assert arrays[1].tolist() == tensors[1].tolist() == jaxs[1].tolist() == [0] * 8 + [1]


def test_jax_never_wraps_an_integer():
    with pytest.raises(pinfeed.Error, match="1099511627776"):
        list(Loader(pinfeed.from_array([2**40]), output="jax"))
    with pytest.raises(OverflowError):
        list(Loader([2**40], output="jax"))


def test_a_compose_and_a_python_data_set_serve_too(folder):
    expected = torch.stack([image for image, _ in numbered(folder, cropping())])
    for dataset, transform in [(pinfeed.image_folder(folder), cropping()), (Own(folder, None), CROP)]:
        assert_same(next(iter(Loader(dataset, transform=transform, batch_size=24, output="torch")))[0], expected)
    (batch,) = Loader([{"x": np.ones(2), "n": 1, "s": "a"}, {"x": np.zeros(2), "n": 2.5, "s": "b"}], batch_size=2)
    assert (batch["x"].tolist(), batch["n"].tolist(), batch["s"]) == ([[1, 1], [0, 0]], [1, 2.5], ["a", "b"])


def test_the_batches_are_those_of_the_program(folder, tmp_path):
    export = ["export", folder, "--out", tmp_path, "--transform", "train", "--batch-size", "24", "--shuffle", "4"]
    subprocess.run([sys.executable, "-m", "pinfeed", *export], check=True)
    transform = Transform().random_resized_crop(224).random_flip()
    ((images, _),) = Loader(pinfeed.open(folder), transform=transform, batch_size=24, shuffle=True, seed=4)
    assert np.array_equal(images, np.load(tmp_path / "000000.image.npy"))


def test_open_takes_manifests_and_array_files(folder, tmp_path):
    rows = [f"{path}:{path.parent.name}" for path in sorted(folder.glob("*/*"))]
    (tmp_path / "list.csv").write_text("\n".join(["A title", "file:kind", *rows]))
    listed = pinfeed.open(tmp_path / "list.csv", delimiter=":", header_row=2, path_column="file", label_column="kind")
    assert (len(listed), listed.classes, listed[-1][1], listed[0][0].size) == (
        24,
        ["class 0", "class 1", "class 2"],
        2,
        (50, 110),
    )

    np.savez(tmp_path / "both.npz", x=np.ones((5, 4, 4), np.uint8), y=np.arange(5))
    (batch,) = Loader(pinfeed.open(tmp_path / "both.npz"), batch_size=5)
    assert (batch["x"].shape, batch["y"].tolist()) == ((5, 4, 4), [0, 1, 2, 3, 4])
    np.savez(tmp_path / "swapped.npz", y=[7], x=np.zeros((1, 4, 4), np.uint8))
    (batch,) = Loader(pinfeed.open(tmp_path / "swapped.npz").concat(pinfeed.open(tmp_path / "both.npz")), batch_size=6)
    assert (list(batch), batch["y"].tolist(), batch["x"].sum()) == (["y", "x"], [7, 0, 1, 2, 3, 4], 80)
    assert pinfeed.open(tmp_path / "both.npz", array="x").as_images()[0].size == (4, 4)
    with pytest.raises(pinfeed.Error, match=r"absent\.npy"):
        pinfeed.open(tmp_path / "absent.npy")


def test_tokens_and_cifar(tmp_path):
    np.arange(100, dtype=np.uint16).tofile(tmp_path / "tokens.bin")
    inputs, targets = pinfeed.tokens(tmp_path / "tokens.bin", 3, dtype="uint16", targets=True)[1]
    assert (inputs.tolist(), targets.tolist(), inputs.dtype) == ([3, 4, 5], [4, 5, 6], np.int64)
    (tmp_path / "test_batch.bin").write_bytes(b"".join(bytes([label]) + b"\xff" * 3072 for label in (7, 2, 9)))
    cifar = pinfeed.cifar(tmp_path, train=False)
    assert (cifar.labels.tolist(), cifar[1][0].size, cifar[1][1]) == ([7, 2, 9], (32, 32), 2)


def test_combinators_keep_samples_together(folder):
    pictures = pinfeed.image_folder(folder)
    train, valid = pictures.zip(numbers(24)).stratified_split(pictures.labels, [0.75, 0.25], seed=1)
    assert np.bincount(valid.labels).tolist() == [2, 2, 2]
    (((_, labels), indices),) = Loader(valid.concat(train), transform=CROP, batch_size=24)
    assert sorted(indices) == list(range(24)) and np.array_equal(labels, indices // 8)
    assert [len(part) for part in numbers(10).random_split([0.5, 0.3, 0.2])] == [5, 3, 2]


def test_orders():
    def epoch(order, **options):
        return values(Loader(numbers(12), order=order, **{"batch_size": 3} | options))

    everything = list(range(12))
    for order in (Order.shuffled(), Order.block_shuffled(3, 2), Order.length_buckets(np.arange(12) % 4, 2)):
        assert sorted(epoch(order)) == everything != epoch(order)
    assert epoch(Order.sequential()) == everything and len(epoch(Order.random(30))) == 30
    assert set(epoch(Order.weighted(np.arange(12) >= 10, 20))) == {10, 11}
    assert sorted(epoch(Order.weighted(np.arange(12) >= 10, 2, replacement=False))) == [10, 11]
    assert epoch(Order.class_balanced(["rare"] + ["common"] * 11)).count(0) > 2
    assert epoch(Order.indices([4, 1])) == [4, 1] == epoch(Order.batches([[4], [1]]))


def test_ranks_epochs_and_a_resume():
    options = {"batch_size": 2, "shuffle": True, "seed": 3}
    ranks = [Loader(numbers(20), rank=rank, world=2, **options) for rank in (0, 1)]
    first = [values(loader) for loader in ranks]
    assert sorted(first[0] + first[1]) == list(range(20)) and (len(ranks[0]), ranks[0].epoch, ranks[0].step) == (
        5,
        1,
        5,
    )

    unbroken, resumed = Loader(numbers(20), **options), Loader(numbers(20), **options)
    batches = iter(unbroken)
    next(batches)
    resumed.load_state_dict(json.loads(json.dumps(unbroken.state_dict())))
    assert [values(resumed), values(resumed)] == [values(batches), values(unbroken)]
    ranks[0].set_epoch(0)
    assert values(ranks[0]) == first[0]
    with pytest.raises(pinfeed.Error, match="20 samples"):
        Loader(numbers(21), **options).load_state_dict(resumed.state_dict())
    assert pinfeed.Launch.from_env() == (0, 1, 0, 1)


def test_faults_and_the_report(folder, tmp_path):
    bad = tmp_path / "<script>.jpg"
    bad.write_text("no picture")
    files = pinfeed.image_files([*sorted(folder.glob("*/*"))[:3], bad])
    with pytest.raises(pinfeed.Error, match="not a JPEG") as caught:
        list(Loader(files, transform=CROP, batch_size=4))
    assert (caught.value.kind, caught.value.sample_index) == ("sample", 3)
    assert [len(batch) for batch in Loader(files, transform=CROP, batch_size=4, on_fault="replace")] == [4]

    loader = Loader(files, transform=CROP, batch_size=4, on_fault="skip", quiet=True)
    assert [len(batch) for batch in loader] == [3]
    report = loader.report()
    assert (report.samples, report.fault_count, report.faults[0]["name"]) == (3, 1, str(bad))
    page = report._repr_html_()
    assert page.count("<tr>") >= 4 and "&lt;script&gt;" in page and "<script>" not in page


@pytest.mark.parametrize(
    "options",
    [
        {"batch_size": 0},
        {"batch_size": -1},
        {"num_workers": 10**9},
        {"timeout": float("nan")},
        {"on_fault": "ignore"},
        {"output": "tensorflow"},
        {"device": "cuda"},
        {"rank": 2, "world": 2},
        {"transform": lambda image: image},
    ],
)
def test_a_mistake_is_a_value_error(options):
    with pytest.raises(ValueError) as caught:
        Loader(numbers(4), **options)
    assert isinstance(caught.value, pinfeed.Error)


def test_numpy_is_all_that_it_needs(folder):
    run_python(
        """
        import sys
        sys.modules.update(torch=None, PIL=None, jax=None)
        import pinfeed
        loader = pinfeed.Loader(pinfeed.open(sys.argv[1]), transform=pinfeed.Transform().resize((8, 8)), batch_size=24)
        assert next(iter(loader))[0].shape == (24, 3, 8, 8)
        assert pinfeed.Image.open(loader.dataset.name(0)).width == 50
        """,
        folder,
    )


@pytest.mark.parametrize("compress", [False, True])
def test_a_replay_gives_back_what_threads_insert(compress):
    replay = pinfeed.Replay(50, alpha=0.6, min_fill=20, samples_per_insert=4, max_lead=10, compress=compress)

    def act():
        frame, step = np.zeros((20, 20), np.int16), 0
        while replay.insert({"frame": frame, "rest": (step, 0.5, False)}) is not None:
            frame += 1
            step += 1

    actors = [threading.Thread(target=act) for _ in range(2)]
    [actor.start() for actor in actors]
    for step, batch in enumerate(replay.loader(8, output="torch")):
        assert (batch.items["frame"] == batch.items["rest"][0][:, None, None]).all() and batch.weights.max() <= 1
        replay.update_priorities(batch.keys, torch.rand(8))
        if step == 30:
            replay.close()
    [actor.join() for actor in actors]
    assert len(replay) == 50 and replay.sampled >= 31 * 8 and replay.inserted <= 20 + 10 + replay.sampled / 4 + 2
    with pytest.raises(ValueError, match="the first was"):
        replay.insert({"other": 1})
