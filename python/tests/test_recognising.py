"""What runs in Rust means what it meant to torchvision, and all else runs as PyTorch would run it."""

import random
import shutil
import time
import warnings

import numpy as np
import PIL.Image
import PIL.ImageFile
import pytest
import timm.data
import torch
import torchvision
from support import CHECKOUT, LEVEL, PyTorchs, assert_same, cropping, numbered
from torch.utils.data import ConcatDataset, Subset, TensorDataset
from torchvision import transforms as v1
from torchvision.datasets import ImageFolder
from torchvision.transforms import InterpolationMode, v2

import pinfeed
from pinfeed.torch import DataLoader

AWKWARD = CHECKOUT / "crates/pinfeed-vision/tests/fixtures/awkward"
BICUBIC, BILINEAR = InterpolationMode.BICUBIC, InterpolationMode.BILINEAR
MEAN, STD = pinfeed.IMAGENET
TO_FLOAT = [v2.ToImage(), v2.ToDtype(torch.float32, scale=True)]


def compare(dataset, within=0, **options):
    ours = DataLoader(dataset, **{"batch_size": 5} | options)
    assert ours.native, ours.explain()
    assert_same(list(ours), list(PyTorchs(dataset, **{"batch_size": 5} | options)), within)


def assert_falls_back(dataset, reason, **options):
    ours = DataLoader(dataset, batch_size=5, **options)
    assert not ours.native and reason in ours.explain()
    with pytest.warns(pinfeed.FallbackWarning, match=reason) as caught:
        torch.manual_seed(0)
        epochs = [list(ours), list(ours)]
    assert [warning.filename for warning in caught if warning.category is pinfeed.FallbackWarning] == [__file__]
    torch.manual_seed(0)
    theirs = PyTorchs(dataset, batch_size=5, **options)
    assert_same(epochs, [list(theirs), list(theirs)])


def either(make):
    return [make(v1), make(v2)]


FIXED = [
    *either(lambda t: t.Compose([t.Resize(40), t.CenterCrop(32), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.Resize(40, BICUBIC), t.CenterCrop(32), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.Resize(40, max_size=50), t.CenterCrop((45, 52)), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.Resize((30, 130)), t.Pad((1, 2, 3, 4), fill=(9, 80, 200)), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.CenterCrop(20), t.Pad((3, 5), padding_mode="reflect"), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.CenterCrop(20), t.RandomCrop((26, 24), (1, 2, 3, 4), fill=7), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.CenterCrop(20), t.Grayscale(), t.RandomSolarize(250.5, 0), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.CenterCrop(20), t.RandomApply([t.RandomInvert(1)], 1), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.CenterCrop(20), t.RandomPosterize(3, 1), t.RandomEqualize(1), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.CenterCrop(20), t.RandomRotation((90, 90)), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.CenterCrop(20), t.ColorJitter((1.5, 1.5)), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.CenterCrop(20), t.GaussianBlur(5, 1.0), t.PILToTensor()])),
    *either(
        lambda t: t.Compose(
            [t.CenterCrop(20), t.RandomChoice([t.RandomInvert(1), t.RandomVerticalFlip(1)], [0, 1]), t.PILToTensor()]
        )
    ),
    v2.Compose([v2.ToImage(), v2.Resize(40), v2.CenterCrop(32), v2.RGB()]),
    timm.data.create_transform(32, use_prefetcher=True, interpolation="bicubic"),
]


@pytest.mark.parametrize("transform", FIXED)
def test_levels_are_within_2_of_torchvisions(folder, transform):
    compare(ImageFolder(folder, transform), within=2)


@pytest.mark.parametrize(
    ("transform", "within"),
    [
        (v1.Compose([v1.CenterCrop(9), v1.ToTensor(), v1.RandomHorizontalFlip(1), v1.Normalize(MEAN, STD)]), 1e-6),
        (v1.Compose([v1.CenterCrop(9), v1.ToTensor(), v1.Normalize(0.5, 0.5), v1.Normalize(MEAN, STD)]), 1e-5),
        (v2.Compose([v2.CenterCrop(9), *TO_FLOAT, v2.Normalize(MEAN, STD), v2.ToDtype(torch.bfloat16)]), 0.016),
        (v2.Compose([v2.CenterCrop(9), v2.PILToTensor(), v2.ToDtype(torch.float32)]), 1e-4),
        (torchvision.models.ResNet50_Weights.DEFAULT.transforms(), 2 * LEVEL / min(STD)),
        (v1.Compose([v1.ToTensor(), v1.Resize(40), v1.CenterCrop(45)]), 2 * LEVEL),
        (v1.Compose([v1.CenterCrop(9), v1.ToTensor(), v1.Normalize(MEAN, STD), v1.RandomCrop(9)]), 1e-6),
        (timm.data.create_transform(32), 2 * LEVEL / min(STD)),
    ],
)
def test_floats_are_torchvisions(folder, transform, within):
    compare(ImageFolder(folder, transform), within)


RANDOM = [
    *either(lambda t: t.Compose([t.RandomResizedCrop(24, (0.2, 0.7)), t.RandomHorizontalFlip(0.9), t.PILToTensor()])),
    *either(lambda t: t.Compose([t.Resize(16), t.RandomCrop(24, 2, True, 255), t.PILToTensor()])),
    *either(
        lambda t: t.Compose(
            [t.Resize((24, 24)), t.RandomAffine(20, (0.3, 0), (0.5, 1), (0, 0, 5, 30), fill=255), t.PILToTensor()]
        )
    ),
    *either(
        lambda t: t.Compose(
            [
                t.Resize((24, 24)),
                t.RandomOrder([t.ColorJitter(0.5, 0.5, 0.5, 0.2), t.RandomGrayscale(0.4)]),
                t.PILToTensor(),
            ]
        )
    ),
    v2.Compose([v2.Resize((24, 24)), v2.AutoAugment(), v2.PILToTensor()]),
    v1.Compose([v1.Resize((24, 24)), v1.RandAugment(2, 20), v1.PILToTensor()]),
    v2.Compose([v2.Resize((24, 24)), v2.TrivialAugmentWide(), v2.PILToTensor()]),
    v2.Compose([v2.Resize((24, 24)), v2.AugMix(), v2.PILToTensor()]),
    v2.Compose([v2.Resize((48, 48)), v2.RandomPerspective(0.6, 0.7), v2.PILToTensor()]),
    v1.Compose([v1.Resize((24, 24)), v1.ToTensor(), v1.RandomErasing(0.8), v1.Normalize(MEAN, STD)]),
    v2.Compose([v2.Resize((24, 24)), *TO_FLOAT, v2.Normalize(MEAN, STD), v2.RandomErasing(0.8, value=[3, 0, -3])]),
    timm.data.create_transform(24, is_training=True, interpolation="random"),
    timm.data.create_transform(
        24, is_training=True, auto_augment="rand-m9-mstd0.5-inc1", re_prob=0.9, re_mode="pixel", re_count=2
    ),
]


@pytest.mark.parametrize("transform", RANDOM)
def test_random_transforms_have_torchvisions_distribution(folder, transform):
    def features(kind):
        """Of each of 600 draws from one picture: the mean and deviation of each channel in each quarter."""
        torch.manual_seed(0), np.random.seed(0), random.seed(0)
        loader = kind(Subset(ImageFolder(folder, transform), [1] * 600), batch_size=600)
        assert getattr(loader, "native", True), loader.explain()
        ((images, _),) = loader
        quarters = images.double().unflatten(2, (2, -1)).unflatten(4, (2, -1))
        return torch.cat([quarters.mean((3, 5)), quarters.std((3, 5))], 1).flatten(1)

    ours, theirs = features(DataLoader), features(PyTorchs)
    # Four standard errors, and a hundredth of the whole range for the pixels' own tolerance.
    allowed = 4 * ((ours.var(0) + theirs.var(0)) / 600).sqrt() + 0.01 * theirs.abs().max()
    assert ((ours.mean(0) - theirs.mean(0)).abs() < allowed).all()
    assert 0.85 < ours.std(0).mean() / theirs.std(0).mean() < 1.18


def test_erasing_after_normalising_is_exactly_0(folder):
    erasing = v1.Compose(
        [v1.CenterCrop(20), v1.ToTensor(), v1.Normalize(MEAN, STD), v1.RandomErasing(1, (0.2, 0.3), (1, 1))]
    )
    ((images, _),) = DataLoader(ImageFolder(folder, erasing), batch_size=24)
    assert ((images == 0).all(1).sum((1, 2)) >= 64).all()


class Shifted(v1.CenterCrop):
    def forward(self, image):
        return v1.functional.crop(image, 1, 1, *self.size)


def edited(transform, **attributes):
    vars(transform).update(attributes)
    return transform


def hooked():
    crop = v1.CenterCrop(8)
    crop.register_forward_hook(lambda _, __, image: image.rotate(90))
    return crop


@pytest.mark.parametrize(
    ("first", "reason"),
    [
        (lambda image: image.resize((8, 8)), "<lambda> is not a transform"),
        (Shifted(8), "Shifted is not a transform"),
        (hooked(), "hooks"),
        (edited(v1.CenterCrop(8), forward=lambda image: image.resize((8, 8))), "settings that pinfeed does not know"),
        (v1.Resize((8, 8), InterpolationMode.LANCZOS), "no interpolation lanczos"),
        (v1.Resize((8, 8), InterpolationMode.NEAREST), "nearest"),
        (v1.RandomRotation(9, expand=True), "does not expand"),
        (v1.Pad(-3), "settings that pinfeed does not know"),
        (v1.RandAugment(num_magnitude_bins=21), "31 bins"),
        (edited(v1.AutoAugment(), policies=[(("Invert", 1.0, None),) * 2]), "policies have been changed"),
        (edited(v2.RandomResizedCrop(8), ratio=(1, 1)), "ratio was changed"),
        (v2.Pad(2, fill={PIL.Image.Image: 200, "others": 0}), "a fill for each type"),
    ],
)
def test_a_transform_that_may_mean_something_else_runs_in_pytorch(folder, first, reason):
    assert_falls_back(ImageFolder(folder, v1.Compose([first, v1.CenterCrop(8), v1.ToTensor()])), reason)


def test_so_does_one_in_a_place_where_it_means_something_else(folder):
    assert_falls_back(
        ImageFolder(folder, v1.Compose([v1.CenterCrop(8), v1.ToTensor(), v1.ColorJitter(0.5)])), "after the conversion"
    )
    assert_falls_back(
        ImageFolder(folder, v2.Compose([v2.ToImage(), v2.Resize((8, 8), antialias=False)])), "antialias=True"
    )
    padded = [v1.ToTensor(), v1.Normalize(MEAN, STD), v1.CenterCrop(99)]
    assert_falls_back(ImageFolder(folder, v1.Compose(padded)), "fills floats")
    late = [v1.CenterCrop(8), v1.ToTensor(), v1.RandomApply([v1.Normalize(MEAN, STD)])]
    assert_falls_back(ImageFolder(folder, v1.Compose(late)), "only at times")


def test_a_data_set_that_loads_in_its_own_way_runs_in_pytorch(folder):
    class Reversed(ImageFolder):
        def __getitem__(self, index):
            return super().__getitem__(-1 - index)

    class Computed(ImageFolder):
        transform = property(lambda self: cropping(), lambda self, _: None)

    assert_falls_back(Reversed(folder, cropping()), "its own __getitem__")
    assert_falls_back(Computed(folder), "not a plain attribute")
    assert_falls_back(ImageFolder(folder, cropping(), target_transform=float), "target_transform")
    assert_falls_back(
        ImageFolder(folder, cropping(), loader=lambda path: PIL.Image.open(path).convert("L")), "`loader`"
    )
    assert_falls_back(ImageFolder(folder, cropping()), "worker_init_fn", num_workers=1, worker_init_fn=abs)
    floats = ImageFolder(folder, cropping())
    floats.samples = [(path, float(label)) for path, label in floats.samples]
    assert_falls_back(floats, "labels")


def test_channels_last_changes_only_the_strides(folder):
    (ours,), (plain,) = (DataLoader(numbered(folder, cropping()), 24, channels_last=last) for last in (True, False))
    assert_same(ours, plain)
    assert ours[0].is_contiguous(memory_format=torch.channels_last) and plain[0].is_contiguous()


def test_subsets_and_joins_are_native(folder):
    class Named(ImageFolder):
        name = "a subclass that loads as its parent does"

    inverted = v1.Compose([v1.RandomInvert(1), cropping()])
    compare(
        Subset(
            ConcatDataset([Named(folder, cropping()), Subset(ImageFolder(folder, inverted), [5, -1, 0])]), range(3, 27)
        )
    )


def test_edits_between_epochs_are_seen_and_nothing_loaded_before_them_is_used(folder):
    dataset = numbered(folder, cropping())
    subset = Subset(dataset, list(range(20)))
    ours = DataLoader(subset, batch_size=4, num_workers=2)
    edits = [
        lambda: None,
        lambda: setattr(dataset.transform.transforms[0], "size", (9, 9)),
        lambda: dataset.samples.__setitem__(1, (dataset.samples[7][0], 99)),
        lambda: subset.indices.reverse(),
        lambda: dataset.transform.transforms.append(lambda image: image + 1),
        lambda: dataset.transform.transforms.pop(),
    ]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", pinfeed.FallbackWarning)
        for edit in edits:
            edit()
            assert_same(list(ours), list(PyTorchs(subset, batch_size=4)))


def test_an_epoch_keeps_its_transform_while_another_looks_with_a_new_one(folder):
    dataset = numbered(folder, cropping())
    loader = DataLoader(dataset, 2, num_workers=1)
    batches = iter(loader)
    next(batches)
    dataset.transform = v1.Compose([v1.CenterCrop(9), v1.PILToTensor()])
    assert [next(iter(loader))[0].size(3), *(images.size(3) for images, _ in batches)] == [9] + [32] * 11


def test_files_that_are_written_between_epochs_are_read_again(tmp_path):
    (tmp_path / "class").mkdir()
    loader = None
    for level in (0, 50, 100):
        PIL.Image.new("RGB", (4, 4), (level,) * 3).save(tmp_path / "class/only.png")
        loader = loader or DataLoader(ImageFolder(tmp_path, v1.PILToTensor()))
        assert [images.max() for images, _ in loader] == [level]
        time.sleep(0.05)


def in_memory(kind, data, transform):
    dataset = kind.__new__(kind)
    targets = list(range(len(data))) if isinstance(data, np.ndarray) else torch.arange(len(data))
    vars(dataset).update(data=data, targets=targets, transform=transform, target_transform=None)
    return dataset


def test_cifar_and_mnist_are_native_and_may_be_changed_in_place():
    pixels = np.random.default_rng(0).integers(256, size=(11, 32, 32, 3), dtype=np.uint8)
    cifar = in_memory(torchvision.datasets.CIFAR100, pixels, v1.Compose([v1.ToTensor(), v1.Normalize(MEAN, STD)]))
    compare(cifar, 1e-6)
    compare(
        in_memory(
            torchvision.datasets.FashionMNIST, torch.tensor(pixels[..., 0]), v1.Compose([v1.Pad(2), v1.ToTensor()])
        ),
        1e-6,
    )
    grey = in_memory(
        torchvision.datasets.MNIST, torch.tensor(pixels[..., 0]), v2.Compose([*TO_FLOAT, v2.Normalize(MEAN, STD)])
    )
    assert_falls_back(grey, "one channel")
    ours = DataLoader(cifar, batch_size=2, num_workers=2)
    list(ours)
    pixels[:] = 9
    assert_same(list(ours), list(PyTorchs(cifar, batch_size=2)), 1e-6)


def test_a_tensor_dataset_keeps_every_type():
    values = torch.arange(66.0).reshape(11, 2, 3)
    kinds = ["bool", "uint8", "int8", "int16", "int32", "int64", "uint16", "float16", "bfloat16", "float32", "float64"]
    compare(
        TensorDataset(*(values.to(getattr(torch, kind)) for kind in kinds), values.mT, values[:, 0, 0], values[:, :0])
    )
    twice = ConcatDataset([TensorDataset(values)] * 2)
    compare(twice, num_workers=2)
    compare(Subset(Subset(TensorDataset(values, values[:, 0, 0]), range(2, 11)), [8, 0, -2, 3, 3, 1]), num_workers=2)
    for sampler in ([[0, 4], [1, 1]], (values[:, 0, 0] > 9).nonzero(), [slice(2, 5)]):
        compare(TensorDataset(values, values[:, 0, 0]), sampler=sampler)
    loader = DataLoader(TensorDataset(values), 4)
    assert [len(list(loader)), loader.report().batches, loader.report().samples] == [3, 3, 11]
    assert_falls_back(TensorDataset(values.to(torch.complex64)), "must be dense")
    assert_falls_back(TensorDataset(values.requires_grad_()), "no gradient")


def each_file(tmp_path, paths):
    for path in paths:
        (tmp_path / "class").mkdir(parents=True, exist_ok=True)
        shutil.copy(path, tmp_path / "class")
    return ImageFolder(tmp_path, v1.PILToTensor(), is_valid_file=lambda _: True)


@pytest.mark.filterwarnings("ignore:Corrupt EXIF", "ignore:Palette images")
def test_every_kind_of_file_has_pillows_pixels(tmp_path, monkeypatch):
    monkeypatch.setattr(PIL.ImageFile, "LOAD_TRUNCATED_IMAGES", True)
    turned, exif = PIL.Image.open(AWKWARD / "images/png_rgb.png"), PIL.Image.Exif()
    exif[0x0112] = 6
    turned.save(tmp_path / "turned.tif", exif=exif)
    paths = [path for path in (AWKWARD / "images").iterdir() if path.suffix != ".npy"]
    dataset = each_file(
        tmp_path / "all", [*paths, tmp_path / "turned.tif", *AWKWARD.glob("broken/cut_[bpr]*.[jp][pn]g")]
    )
    assert len(dataset) > 70
    ours = DataLoader(dataset, num_workers=2)
    assert ours.native
    different = [
        path
        for (path, _), (a, _), (b, _) in zip(dataset.samples, ours, PyTorchs(dataset), strict=True)
        if not torch.equal(a, b)
    ]
    assert different == []


def test_a_bad_file_raises_what_pillow_raises_and_the_epoch_goes_on(tmp_path):
    names = ["broken/cut_baseline.jpg", "broken/empty.jpg", "images/jpeg_420.jpg", "images/jpeg_422.jpg"]
    dataset = each_file(tmp_path, [AWKWARD / name for name in names])
    (tmp_path / "class/jpeg_420.jpg").unlink()
    batches = iter(DataLoader(dataset, num_workers=2))
    for index, kind in enumerate([OSError, PIL.UnidentifiedImageError, FileNotFoundError]):
        with pytest.raises(kind) as caught:
            next(batches)
        assert caught.value.sample_index == index and dataset.samples[index][0] in caught.value.__notes__[0]
    assert len(list(batches)) == 1
