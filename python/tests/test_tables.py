"""Parquet, Arrow and MDS from Python."""

from pathlib import Path

import pytest

import pinfeed

TABLES = Path(__file__).parents[2] / "crates/pinfeed-table/tests/fixtures"


def test_a_table_gives_dicts_that_a_loader_collates():
    table = pinfeed.Table(TABLES / "hub", split="train", columns=["label", "name", "tokens", "score"])
    assert table[-8] == {"label": 1, "name": "ant", "tokens": [0, 1, 2, 3], "score": None}
    assert table.classes("label") == ["zebra", "ant", "moth"]

    table = pinfeed.Table(TABLES / "mds", columns=["label", "name"])
    (batch,) = pinfeed.Loader(table, batch_size=12, order=pinfeed.Order.by_blocks(table.blocks(), 1))
    assert [["zebra", "ant", "moth"][label] for label in batch["label"]] == list(batch["name"])


def test_labels_are_numbers_with_their_names_or_text_in_sorted_order():
    numbered = pinfeed.open(TABLES / "saved", split="train")
    named = pinfeed.open(TABLES / "plain/lz4.feather", label_column="name")
    assert (numbered.classes, numbered[0][1]) == (["zebra", "ant", "moth"], 0)
    assert (named.classes, named[0][1]) == (["ant", "moth", "zebra"], 2)
    with pytest.raises(pinfeed.Error, match=r"pages\.parquet\[0\].*\"name\" holds text"):
        pinfeed.open(TABLES / "plain/pages.parquet", image_column="name")[0]


def test_raw_pixels_in_mds_are_pictures_and_jpegs_in_parquet_are_indexed():
    assert pinfeed.open(TABLES / "mds-zstd", image_column="raw")[3][0].height == 11
    crop = pinfeed.Transform().center_crop(4)
    loader = pinfeed.Loader(pinfeed.open(TABLES / "plain/pages.parquet"), transform=crop, num_workers=0)
    assert sum(1 for _ in range(2) for _ in loader) == 24
    assert loader.report().counts["index_hits"] == 11
