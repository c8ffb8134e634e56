"""The behaviour of PyTorch's DataLoader that programs rely on, on each kind of worker."""

import copy
import io
import itertools
import json
import pickle
from pathlib import Path

import pytest
import torch
from support import Own, PyTorchs, assert_same, cropping, labels_of, numbered, training
from torch.utils import data
from torchvision import transforms, tv_tensors
from torchvision.transforms import v2

import pinfeed
from pinfeed.torch import DataLoader

pytestmark = pytest.mark.filterwarnings("ignore::pinfeed.FallbackWarning")


@pytest.fixture(params=["native", "own", "pytorch"])
def make(request, folder):
    """Makes a data set of `(picture, index)` that runs on the kind of worker named."""

    def make(transform):
        if request.param == "own":
            return Own(folder, transform)
        return numbered(
            folder, transform if request.param == "native" else transforms.Compose([transform, lambda x: x])
        )

    make.kind = request.param
    return make


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize(
    "options",
    [
        lambda: {},
        lambda: {"batch_size": 5},
        lambda: {"batch_size": 5, "drop_last": True},
        lambda: {"batch_size": 50, "drop_last": True},
        lambda: {"batch_size": 5, "shuffle": True},
        lambda: {"batch_size": 5, "shuffle": True, "generator": torch.Generator().manual_seed(3)},
        lambda: {"batch_size": 2, "sampler": [3, -1, 3]},
        lambda: {"batch_size": 5, "sampler": data.WeightedRandomSampler(torch.arange(24.0), 17)},
        lambda: {"batch_size": 5, "sampler": data.DistributedSampler(range(24), 5, 1)},
        lambda: {"batch_sampler": [[0, 9, 4], [1], list(torch.tensor([7, 7]))]},
    ],
)
def test_the_batches_are_pytorchs(make, folder, workers, options):
    def epoch(kind, dataset):
        torch.manual_seed(1)
        loader = kind(dataset, num_workers=workers, **options())
        batches = list(loader)
        return len(loader), [(images, labels % 24) for images, labels in batches], torch.rand(1)

    assert_same(epoch(DataLoader, make(cropping())), epoch(PyTorchs, numbered(folder, cropping())))


def test_it_is_a_data_loader_with_the_same_checks(make):
    loader = DataLoader(make(cropping()), 4, True, prefetch_factor=3, num_workers=1, persistent_workers=True)
    assert isinstance(loader, PyTorchs) and loader.native == (make.kind == "native")
    assert (loader.batch_size, type(loader.sampler), len(iter(loader))) == (4, data.RandomSampler, 6)
    loader.mixup_enabled = False
    with pytest.raises(ValueError, match="should not be set"):
        loader.batch_size = 5
    with pytest.raises(ValueError, match="mutually exclusive"):
        DataLoader(loader.dataset, shuffle=True, sampler=[0])


def test_torchs_seed_decides_and_epochs_differ(make):
    loader = DataLoader(make(training()), 6, shuffle=True, num_workers=2)

    def run(seed):
        torch.manual_seed(seed)
        return [list(loader), list(loader)]

    first, other, again = run(0), run(1), run(0)
    assert_same(first, again)
    assert_same(again, run(0))
    orders = [labels_of(epoch) for epoch in first + other]
    assert len(set(map(tuple, orders))) == 4 and all(sorted(order) == list(range(24)) for order in orders)


@pytest.mark.parametrize("kind", [numbered, Own])
def test_workers_and_unused_iterators_change_nothing(folder, kind):
    def run(workers, unused):
        torch.manual_seed(0)
        loader = DataLoader(kind(folder, training()), 5, num_workers=workers)
        return [([iter(loader) for _ in range(unused)], list(loader))[1] for _ in range(3)]

    epochs = run(0, 0)
    assert_same(epochs, run(3, 2))
    assert not torch.equal(epochs[0][0][0], epochs[1][0][0])


def test_the_first_batch_of_each_new_iterator_is_fresh(make):
    loader = DataLoader(make(training()), 6, shuffle=True)
    assert len({tuple(next(iter(loader))[1].tolist()) for _ in range(5)}) == 5


def test_two_iterators_may_be_live_and_kept_batches_stay(make):
    loader = DataLoader(make(cropping()), 4, num_workers=2)
    expected = [[tensor.clone() for tensor in batch] for batch in loader]
    firsts, seconds = zip(*zip(loader, loader, strict=True), strict=True)
    list(loader)
    assert_same([list(firsts), list(seconds)], [expected, expected])


def test_a_sampler_may_be_endless_and_set_epoch_reaches_it(make):
    endless = DataLoader(make(cropping()), 7, sampler=itertools.cycle(range(24)), num_workers=2)
    assert labels_of(itertools.islice(endless, 9)) == [index % 24 for index in range(63)]

    sampler = data.DistributedSampler(range(24), 2, 1)
    loader = DataLoader(make(cropping()), 4, sampler=sampler, num_workers=2)
    for epoch in (0, 1, 1, 5):
        (loader if epoch % 2 else sampler).set_epoch(epoch)
        assert labels_of(loader) == list(sampler) and sampler.epoch == epoch


@pytest.mark.parametrize("kind", [numbered, Own])
def test_a_collate_fn_gets_the_samples_that_it_would_have(folder, kind):
    # They are of different sizes.
    ours = DataLoader(kind(folder, transforms.PILToTensor()), 5, collate_fn=tuple, num_workers=2)
    assert "collate_fn" in ours.explain() and ours.native == (kind is numbered)
    assert_same(list(ours), list(PyTorchs(numbered(folder, transforms.PILToTensor()), 5, collate_fn=tuple)))


def test_a_collate_fn_gets_version_2s_images(folder):
    assert type(next(iter(DataLoader(numbered(folder, v2.ToImage()), collate_fn=list)))[0][0]) is tv_tensors.Image


class Counting(data.IterableDataset):
    def __iter__(self):
        return iter(range(10))


def test_what_has_no_batches_of_indices_is_pytorchs(folder):
    assert_same(list(DataLoader(Counting(), 4, num_workers=2)), list(PyTorchs(Counting(), 4, num_workers=2)))
    assert_same(
        list(DataLoader(numbered(folder, cropping()), None)), list(PyTorchs(numbered(folder, cropping()), None))
    )
    assert list(DataLoader(data.TensorDataset(torch.ones(0)))) == []
    first = DataLoader(Counting(), 2)
    list(itertools.islice(first, 2))
    resumed = DataLoader(Counting(), 2)
    resumed.load_state_dict(first.state_dict())
    assert torch.cat(list(resumed)).tolist() == [4, 5, 6, 7, 8, 9]


def test_with_no_workers_a_sampler_runs_in_step_with_the_loop(make):
    seen = []

    def feedback():
        while len(seen) < 5:
            yield len(seen)

    for _, labels in DataLoader(make(cropping()), sampler=feedback()):
        seen.append(int(labels))
    assert seen == list(range(5))


@pytest.mark.parametrize("kind", [numbered, Own])
def test_a_samplers_error_comes_after_its_earlier_batches(folder, kind):
    batches = iter(DataLoader(kind(folder, cropping()), sampler=(6 // n for n in (3, 2, 0)), num_workers=2))
    assert labels_of(itertools.islice(batches, 2)) == [2, 3]
    with pytest.raises(ZeroDivisionError):
        next(batches)


def test_a_bad_index_is_an_index_error(make):
    with pytest.raises(IndexError):
        list(DataLoader(make(cropping()), sampler=[24]))


@pytest.mark.parametrize(
    "options",
    [
        lambda: {"shuffle": True},
        lambda: {"shuffle": True, "num_workers": 2, "persistent_workers": True},
        lambda: {"shuffle": True, "generator": torch.Generator().manual_seed(5)},
        lambda: {"sampler": data.SubsetRandomSampler(range(20))},
    ],
)
def test_a_resume_after_any_step_goes_on_exactly(make, options):
    # PyTorch's workers have their own randomness, which no state holds.
    transform = cropping() if make.kind == "pytorch" else training()
    torch.manual_seed(0)
    unbroken = DataLoader(make(transform), 7, **options())
    steps = [[(batch, json.dumps(unbroken.state_dict())) for batch in unbroken] for _ in range(2)]
    # The next epoch's order too, unless it is drawn from torch's own generator.
    follows = "generator" in options() or (make.kind != "pytorch" and "shuffle" in options())
    for step, (_, state) in enumerate(steps[0], 1):
        torch.manual_seed(0 if step % 2 else 99)
        resumed = DataLoader(make(transform), 7, **options())
        resumed.load_state_dict(json.loads(state))
        iter(resumed)
        if step < len(steps[0]):
            assert_same(list(resumed), [batch for batch, _ in steps[0][step:]])
        later = list(resumed)
        assert len(later) == len(unbroken)
        if follows:
            assert_same(later, [batch for batch, _ in steps[1]])


def test_a_state_of_version_1_resumes_and_others_are_refused():
    state = json.loads((Path(__file__).parent / "state-1.json").read_text())
    loader = DataLoader(data.TensorDataset(torch.arange(10)), 2, shuffle=True)
    loader.load_state_dict(state)
    assert torch.cat([batch for (batch,) in loader]).tolist() == [0, 8, 3, 5, 6, 7]
    saved = io.BytesIO()
    torch.save(loader.state_dict(), saved)
    loader.load_state_dict(torch.load(io.BytesIO(saved.getvalue()), weights_only=True))

    for wrong, cause in [
        ({"pinfeed": 2}, "newer"),
        ({"_num_yielded": 3}, "not one of"),
        (state | {"length": 9}, "9 batches"),
    ]:
        with pytest.raises(ValueError, match=cause):
            loader.load_state_dict(wrong)


def test_a_running_loader_can_be_copied_and_pickled(folder):
    loader = DataLoader(numbered(folder, cropping()), 6)
    batches = list(loader)
    assert_same([list(copy.deepcopy(loader)), list(pickle.loads(pickle.dumps(loader)))], [batches, batches])


def test_the_report_counts_samples(make):
    loader = DataLoader(make(cropping()), 5, num_workers=2)
    assert loader.report().batches == 0
    list(loader)
    report = loader.report()
    assert isinstance(report, pinfeed.Report) and (report.batches, report.samples) == (5, 24)
    assert report.verdict in ("model", "storage", "decode", "user_code") and "samples/s" in str(report)


def test_the_next_epoch_of_files_is_loaded_ahead_and_used(folder):
    loader = DataLoader(numbered(folder, training()), 4, shuffle=True, num_workers=2, cache=10**7)
    assert [len(list(loader)) for _ in range(3)] == [6] * 3
    counts = loader.report().counts
    # Three epochs, and no more than what is ahead of the last.
    assert 72 <= counts["cache_hits"] + counts["cache_misses"] <= 72 + 24 and counts["cache_hits"] >= 44
