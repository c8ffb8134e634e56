"""The everyday jobs."""

import pickle
import tarfile

import numpy as np
import pytest
import torch
from PIL import Image as Pillow
from support import programs, run_python

import pinfeed
from pinfeed import Split

HOUSES = "id,rooms,area,price\na,1,,10\nb,NA,30.5,20\nc,3,40,30\n"


def test_the_manuals_programs_run(folder, tmp_path):
    (tmp_path / "flowers").symlink_to(folder)
    np.save(tmp_path / "series.npy", np.random.default_rng(0).random((100, 2)))
    for name, side in [("low", 10), ("high", 40)]:
        (tmp_path / name).mkdir()
        Pillow.new("RGB", (side, side)).save(tmp_path / name / "1.png")
    (tmp_path / "houses.csv").write_text(HOUSES)
    (tmp_path / "pets.csv").write_text("path,breed,colour\nlow/1.png,pug,fawn\n")
    found = programs("docs/jobs.md")
    assert len(found) == 5
    for program in found:
        assert len(program.splitlines()) <= 10
        assert run_python(program, cwd=tmp_path).stderr == ""


def test_a_cast_rounds_only_when_asked_to_and_windows_are_numpys():
    values = np.arange(20).reshape(10, 2) / 10
    with pytest.raises(pinfeed.Error, match="rounded"):
        pinfeed.from_array(values).cast("float32")[1]
    windows = pinfeed.from_array(values).cast("float32", rounded=True).slice(1, -1).windows(3, 2, horizon=1)
    assert len(windows) == 3
    np.testing.assert_equal(windows[2], (np.float32(values[5:8]), np.float32(values[8:9])))


def test_rows_of_two_types_are_told_to_cast():
    joined = pinfeed.from_array(np.arange(2)).concat(pinfeed.from_array(np.ones(2)))
    with pytest.raises(pinfeed.Error, match="cast them to one type"):
        list(pinfeed.Loader(joined, batch_size=4))


def test_a_class_of_one_goes_where_the_seed_says_and_the_old_split_warns():
    labels = [0] * 19 + [1]
    assert 5 < sum(19 in Split.stratified(labels).indices([0.9, 0.1], seed)[1] for seed in range(200)) < 40
    with pytest.warns(UserWarning, match=r"Split\.stratified"):
        pinfeed.from_array(labels).stratified_split(labels, [0.9, 0.1])


def test_folds_keep_groups_whole():
    groups = np.array(["ann", "bo", "ann", "cy", "bo", "cy"])
    folds = Split.grouped(groups).folds(pinfeed.from_array(np.arange(6)), 3)
    assert sorted(groups[list(valid)].tolist() for _, valid in folds) == [["ann"] * 2, ["bo"] * 2, ["cy"] * 2]
    with pytest.raises(pinfeed.ArgumentError, match="of 6 samples"):
        Split.grouped(groups).folds(pinfeed.from_array(np.arange(7)), 3)


@pytest.mark.parametrize("groups", [[1, 2, np.nan, 1], ["a", np.nan, "b", "a"], [1, None, 2, 1], [[1], [2], [3], [1]]])
def test_groups_that_cannot_be_sorted_are_refused(groups):
    with pytest.raises(pinfeed.ArgumentError, match="groups"):
        Split.grouped(np.array(groups, object))


def test_a_second_picture_takes_the_firsts_crop_at_its_own_scale():
    low = np.random.default_rng(0).integers(256, size=(10, 12, 3), dtype=np.uint8)
    crop = pinfeed.Image.from_pixels(low).random_crop(4).flip()
    high = pinfeed.Image.from_pixels(low.repeat(3, 0).repeat(3, 1)).follow(crop)
    np.testing.assert_equal(high.to_pixels(), crop.to_pixels().repeat(3, 0).repeat(3, 1))


def test_a_tables_missing_values_are_known_and_filled(tmp_path):
    (tmp_path / "houses.csv").write_text(HOUSES.replace(",", ";"))
    table = pinfeed.NumberTable.open(tmp_path / "houses.csv", delimiter=";").select(["area", "rooms"])
    assert [row.tolist() for row in table.present()] == [[False, True], [True, False], [True, True]]
    assert [row.tolist() for row in table.fill_missing([-1, -2]).rows()] == [[-1, 1], [30.5, -2], [40, 3]]


def test_moments_are_numpys(folder):
    pixels = np.concatenate([np.asarray(Pillow.open(path)).reshape(-1, 3) for path in folder.glob("*/*")])
    moments = pinfeed.moments(pinfeed.image_folder(folder), "channel")
    np.testing.assert_allclose(moments.normalization(), [pixels.mean(0) / 255, pixels.std(0) / 255])
    with pytest.warns(UserWarning, match="from 0 to 1"):
        pinfeed.Transform().normalize(moments.mean, moments.std)


def test_a_folder_takes_a_list_of_classes(folder):
    classes = ["other", "class 2", "class 1", "class 0"]
    assert pinfeed.image_folder(folder, classes=classes).labels[::8].tolist() == [3, 2, 1]
    assert pinfeed.open(folder, classes=classes)[0][1] == 3


def test_what_is_opened_has_its_labels_or_gives_pictures_alone(folder, tmp_path):
    pictures = sorted(folder.glob("*/*"))[:3]
    (tmp_path / "list.csv").write_text("path,label\n" + "".join(f"{path},{7 - n}\n" for n, path in enumerate(pictures)))
    listed = pinfeed.open(tmp_path / "list.csv")
    assert listed.concat(listed).subset([5, 0]).labels.tolist() == [5, 7]
    with tarfile.open(tmp_path / "0.tar", "w") as shard:
        shard.add(pictures[0], "a.png")
    for unlabelled in map(pinfeed.open, (tmp_path / "0.tar", folder / "class 0")):
        assert unlabelled.labels is None and isinstance(unlabelled[0], pinfeed.Image)


def test_options_settle_a_decimal_comma_and_a_texts_quotes(tmp_path):
    (tmp_path / "a.tsv").write_text('text\tprice\n"tall" tree\t1,250\n')
    assert pinfeed.NumberTable.open(tmp_path / "a.tsv", quotes=False, decimal=",").column("price")[0] == 1.25
    with pytest.raises(pinfeed.Error, match="quotes"):
        pinfeed.read_text(tmp_path / "a.tsv")
    texts = pinfeed.read_text(tmp_path / "a.tsv", quotes=False)
    assert list(pinfeed.StreamLoader(texts, lanes=1)) == [['"tall" tree']]


def test_masks_and_names_are_never_taken_for_something_else(folder, tmp_path):
    rows = pinfeed.from_array(np.arange(3) + 10)
    for mask in ([True, False, True], torch.arange(3) < 2, np.array([True, False, True], object)):
        with pytest.raises(pinfeed.ArgumentError, match="flatnonzero"):
            rows.subset(mask)
    assert list(rows.subset(torch.tensor([2, 0]))) == list(rows.subset(iter([2, 0]))) == [12, 10]
    with pytest.raises(pinfeed.ArgumentError, match="filled"):
        pinfeed.from_array(np.ma.array([1, -999], mask=[0, 1]))
    assert pinfeed.open(folder, classes=np.array(["class 2", "class 1", "class 0"])).labels[0] == 2

    (tmp_path / "a.csv").write_text("a,b\nNA,NA\n")
    table = pinfeed.NumberTable.open(tmp_path / "a.csv")
    assert table.fill_missing({"b": 7, "a": 1}).rows()[0].tolist() == [1, 7]
    with pytest.raises(pinfeed.ArgumentError, match=r"\['a'\]"):
        table.fill_missing({"b": 7})


@pytest.mark.parametrize(
    ("value", "cause"),
    [(["cat", "dog"], "list of text"), (torch.arange(2), "torch.save"), (np.rec.fromarrays([[1], [2]]), "structured")],
)
def test_what_a_pickle_cannot_give_gets_its_true_cause(tmp_path, value, cause):
    (tmp_path / "a.pkl").write_bytes(pickle.dumps({"x": np.zeros(2), "y": value}))
    with pytest.raises(pinfeed.Error, match=cause):
        pinfeed.open(tmp_path / "a.pkl", array="y")


def test_a_saved_subset_warns_that_it_holds_every_row(tmp_path):
    data = torch.utils.data
    torch.save(data.Subset(data.Subset(data.TensorDataset(torch.arange(5)), [4, 0, 3]), [2, 0]), tmp_path / "a.pt")
    names = "dataset.dataset.tensors.0", "dataset.indices", "indices"
    rows, inner, outer = (pinfeed.open(tmp_path / "a.pt", array=name) for name in names)
    assert "the innermost first" in pinfeed.Loader(rows, quiet=True).report().warnings[0]
    assert list(rows.subset(inner).subset(outer)) == [3, 4]
