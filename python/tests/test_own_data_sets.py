"""Data sets that return `pinfeed.Image`s."""

import collections
import dataclasses
import gc
import random
import threading
import traceback
import weakref

import numpy as np
import PIL.Image
import pytest
import torch
from support import Own, PyTorchs, assert_same, cropping, numbered, training
from torchvision import transforms
from torchvision.transforms import v2

import pinfeed
from pinfeed.torch import DataLoader

Pair = collections.namedtuple("Pair", "left right")


@dataclasses.dataclass(frozen=True)
class Frozen:
    image: object
    names: object


def nested(image, index):
    fields = {
        "image": image,
        "numbers": (index, index / 2, index if index else 0.5, True, np.float32(index), [index, 2]),
        "pair": Pair(np.full((2, 3), index, np.int16).T, torch.tensor(index, dtype=torch.bfloat16)),
        "others": collections.OrderedDict(z=torch.tensor(1j), a=("text", b"bytes"), views=[image, image]),
        "name": f"picture {index}",
    }
    return fields if index % 2 == 0 or index % 5 == 0 else dict(reversed(fields.items()))


@pytest.mark.parametrize("workers", [0, 3])
def test_samples_collate_as_in_pytorch(folder, workers):
    ours = DataLoader(Own(folder, cropping(), nested), 5, num_workers=workers)
    assert not ours.native and "pinfeed.Image" in ours.explain()
    assert_same(list(ours), list(PyTorchs([nested(*sample) for sample in numbered(folder, cropping())], 5)))


def test_dataclasses_collate_too(folder):
    batch = next(iter(DataLoader(Own(folder, cropping(), lambda image, index: Frozen(image, str(index))), 2)))
    assert_same(batch, Frozen(next(iter(PyTorchs(numbered(folder, cropping()), 2)))[0], ["0", "1"]))


@pytest.mark.parametrize(
    ("sample", "cause"),
    [
        (lambda image, index: image.center_crop(4 + index), "resize or crop"),
        (lambda image, index: (image, [0] * index), "different lengths"),
        (lambda image, index: (image, 0) if index else (0, image), "Image|int"),
    ],
)
def test_samples_that_do_not_fit_together_are_errors(folder, sample, cause):
    with pytest.raises((RuntimeError, TypeError), match=cause):
        list(DataLoader(Own(folder, cropping(), sample), 4))


class OwnError(KeyError):
    pass


@pytest.mark.parametrize("workers", [0, 2])
def test_an_exception_keeps_its_type_and_traceback_and_names_its_sample(folder, workers):
    def failing_sample(image, index):
        if index in (6, 13):
            raise OwnError("no such row") if index == 6 else StopIteration
        return image

    batches = iter(DataLoader(Own(folder, cropping(), failing_sample), 4, num_workers=workers))
    next(batches)
    with pytest.raises(OwnError) as caught:
        next(batches)
    assert caught.value.sample_index == 6 and caught.value.__notes__ == ["in sample 6"]
    assert [frame.name for frame in traceback.extract_tb(caught.value.__traceback__)][-2:] == [
        "__getitem__",
        "failing_sample",
    ]
    next(batches)
    with pytest.raises(pinfeed.Error, match="sample 13: StopIteration"):
        next(batches)


def test_the_samples_generator_is_reproducible_and_a_worker_keeps_its_locals(folder):
    local, made = threading.local(), []

    def sample(image, _):
        if not hasattr(local, "handle"):
            local.handle = made.append(1)
        return image, pinfeed.rng().random()

    def draws(workers):
        torch.manual_seed(0)
        return torch.cat([draws for _, draws in DataLoader(Own(folder, cropping(), sample), 4, num_workers=workers)])

    assert torch.equal(draws(0), draws(2)) and len(made) <= 3
    assert len(set(draws(1).tolist())) == 24


def test_a_sampler_may_give_any_keys(folder):
    class Sized(Own):
        def __getitem__(self, key):
            index, side = (key, 4) if isinstance(key, int) else key
            return pinfeed.Image.open(self.paths[index]).resize((side, side))

    loader = DataLoader(Sized(folder, None), batch_sampler=[[(0, 5), (1, 5)], [(2, 9)]], num_workers=2)
    assert [batch.shape for batch in loader] == [(2, 3, 5, 5), (1, 3, 9, 9)]


def stacking(samples):
    return torch.stack([image for image, _ in samples])


def test_images_work_on_pytorchs_workers_too(folder):
    options = {"batch_size": 5, "num_workers": 2, "worker_init_fn": abs}
    with pytest.warns(pinfeed.FallbackWarning, match="worker_init_fn"):
        for collate_fn in (None, stacking):
            ours = DataLoader(Own(folder, cropping()), collate_fn=collate_fn, **options)
            assert_same(list(ours), list(PyTorchs(numbered(folder, cropping()), 5, collate_fn=collate_fn)))
        same_picture = DataLoader(Own(folder, training()), sampler=[0] * 20, **options)
        assert len({image.numpy().tobytes() for images, _ in same_picture for image in images}) == 20


def test_a_data_set_that_does_not_lead_to_pinfeed_is_never_tried_in_this_process():
    class Lazy:
        handle = None

        def __len__(self):
            return 4

        def __getitem__(self, index):
            self.handle = "opened"
            return index

    dataset = Lazy()
    with pytest.warns(pinfeed.FallbackWarning):
        assert len(list(DataLoader(dataset, num_workers=1))) == 4
    assert dataset.handle is None


def test_a_transform_that_pinfeed_lacks_runs_on_pillows_image(folder):
    transform = transforms.Compose([lambda image: image.rotate(90), cropping()])
    with pytest.warns(pinfeed.FallbackWarning, match="<lambda>"):
        own = Own(folder, transform)
    assert_same(own[3], numbered(folder, transform)[3])
    picture = PIL.Image.open(own.paths[0])
    assert_same(pinfeed.accelerate(cropping())(picture), cropping()(picture))


@pytest.mark.filterwarnings("ignore::pinfeed.FallbackWarning")
def test_no_way_of_calling_a_transform_passes_over_an_image(folder):
    path = sorted(folder.glob("*/*"))[0]
    theirs = v2.Compose([v2.RandomInvert(1), v2.CenterCrop(16), v2.PILToTensor()])
    ours, image, expected = pinfeed.accelerate(theirs), pinfeed.Image.open(path), theirs(PIL.Image.open(path))
    described = [ours({"image": image, "label": 1})["image"], ours((image, 1))[0], ours(image, 1)[0]]
    computed = [*ours(image, image), theirs(image), theirs({"image": image})["image"]]
    assert_same([*(each.to_tensor() for each in described), *computed], [expected] * 7)
    first, second = v2.Compose([v2.CenterCrop(16), v2.ToImage(), v2.ToDtype(torch.float32)]), transforms.Normalize(3, 2)
    in_stages = pinfeed.accelerate(second)(pinfeed.accelerate(first)(image))
    assert_same(in_stages, second(first(PIL.Image.open(path)).as_subclass(torch.Tensor)), 1e-4)


class Paired(Own):
    def __getitem__(self, index):
        state = torch.get_rng_state()
        first = super().__getitem__(index)[0]
        torch.set_rng_state(state)
        return first, super().__getitem__(index)[0]


def test_a_data_set_that_sets_a_global_generator_runs_in_processes(folder):
    with pytest.warns(pinfeed.FallbackWarning, match="global generator"):
        ((images, masks),) = DataLoader(Paired(folder, training()), 24, num_workers=1)
    assert torch.equal(images, masks)
    for seed in (torch.manual_seed, np.random.seed, random.seed, lambda _: torch.manual_seed(random.getrandbits(9))):
        seeding = Own(folder, cropping(), lambda image, index, seed=seed: (seed(index), image)[1])
        assert "global generator" in DataLoader(seeding).explain()


def test_a_bad_first_sample_does_not_cost_the_speed(folder):
    assert (
        "hold pinfeed.Image" in DataLoader(Own(folder, cropping(), lambda image, index: (image, 1 / index))).explain()
    )
    assert "ZeroDivisionError" in DataLoader(Own(folder, cropping(), lambda image, index: 1 / 0)).explain()


@pytest.mark.parametrize("kind", [DataLoader, pinfeed.Loader])
def test_a_data_set_that_holds_its_loader_is_collected(folder, kind):
    dataset = Own(folder, cropping())
    dataset.loader, alive = kind(dataset, num_workers=0), weakref.ref(dataset)
    next(iter(dataset.loader))
    del dataset
    gc.collect()
    assert alive() is None


def test_an_image_describes_itself_and_computes_on_demand(folder):
    path = sorted(folder.glob("*/*.jpg"))[0]
    image, pixels = pinfeed.Image.open(path), np.asarray(PIL.Image.open(path))
    assert (image.size, image.format, repr(image)) == ((53, 108), "JPEG", "Image(JPEG [3, 108, 53])")
    for same in (
        image,
        pinfeed.Image.from_bytes(path.read_bytes()),
        pinfeed.Image.from_pixels(pixels.transpose(2, 0, 1), channels_first=True),
    ):
        assert np.array_equal(same.crop(1, 2, 30, 20).flip().to_pixels(), pixels[1:31, 21:1:-1])
    tensor = image.normalize(*pinfeed.IMAGENET, dtype="bfloat16").channels_last().to_tensor()
    assert (tensor.dtype, tensor.shape, tensor.stride(0)) == (torch.bfloat16, (3, 108, 53), 1)


def test_every_method_of_an_image_runs():
    image = pinfeed.Image.from_pixels(np.random.default_rng(0).integers(256, size=(20, 20, 3), dtype=np.uint8))
    corners = [(0, 0), (19, 0), (19, 19), (0, 19)]
    arguments = {
        "with_interpolation": ["bicubic"],
        "crop": [0, 0, 5, 5],
        "perspective": [corners, corners[::-1]],
        "gaussian_blur": [3, 1],
    }
    arguments |= {"timm_rand_augment": ["rand-m9"], "adjust_hue": [0.1], "random_gaussian_blur": [3]}
    needs_one = (
        "with_",
        "resize",
        "center",
        "pad",
        "rot",
        "affine",
        "adjust",
        "poster",
        "solar",
        "random_r",
        "random_c",
        "random_a",
    )
    for name in (name for name in dir(pinfeed.Transform) if not name.startswith("_")):
        transformed = getattr(image, name)(*arguments.get(name, [4] if name.startswith(needs_one) else []))
        assert transformed.to_pixels().shape == (transformed.height, transformed.width, transformed.channels), name


@pytest.mark.parametrize(
    "mistake",
    [
        lambda image: image.resize(-1),
        lambda image: image.resize(0),
        lambda image: image.resize(10**6),
        lambda image: image.resize(2**63, max_size=2**62),
        lambda image: image.pad(2**63),
        lambda image: image.crop(-(2**63), 2**63 - 1, 0, 5),
        lambda image: image.rotate(float("nan")),
        lambda image: image.with_interpolation("lanczos"),
        lambda image: image.normalize().resize(5),
        lambda image: image.normalize(0, 0),
        lambda image: image.grayscale().normalize(*pinfeed.IMAGENET),
        lambda _: pinfeed.Image.from_pixels(np.ones((4, 4, 4), np.uint8)),
        lambda _: pinfeed.Image.from_pixels(np.ones((4, 4), np.float32)),
    ],
)
def test_a_mistake_is_an_error(mistake):
    with pytest.raises(pinfeed.Error):
        mistake(pinfeed.Image.from_pixels(np.ones((4, 5, 3), np.uint8))).to_pixels()


@pytest.mark.parametrize("mode", ["RGB", "CMYK"])
def test_pillow_is_not_asked_to_read_thousands_of_scans(tmp_path, mode):
    path = tmp_path / "scans.jpg"
    PIL.Image.new(mode, (64, 64)).save(path, progressive=True)
    file = path.read_bytes()
    path.write_bytes(file[:-2] + file[file.rindex(b"\xff\xda") : -2] * 2000 + file[-2:])
    with pytest.raises(OSError, match="more than 256 scans"):
        pinfeed.Image.open(path).to_pixels()
