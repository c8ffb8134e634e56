"""Streams: raw text, steps of one's own, mixtures, ranks and states."""

import gzip
import io
import json
import os
import socket
import subprocess
import sys
import tarfile
from collections import Counter
from itertools import islice

import numpy as np
import pytest
import tokenizers
import torch
from support import CHECKOUT, write_tokenizer

import pinfeed

TEXTS = [f"{n}: the café's  pins\n🙂" + " in the ring" * (n * n % 23) for n in range(200)]


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    lines = "".join(
        json.dumps({"text": text, "id": number, "answer": "the"}) + "\n" for number, text in enumerate(TEXTS)
    )
    (folder / "a.jsonl").write_text(lines)
    (folder / "b.jsonl.gz").write_bytes(gzip.compress(lines.encode()))
    write_tokenizer(folder / "tokenizer.json")
    return folder


@pytest.fixture(scope="module")
def tokenizer(data):
    return pinfeed.Tokenizer(data / "tokenizer.json", eos="<|endoftext|>")


def items(stream, **options):
    batches = pinfeed.StreamLoader(stream, batch_size=64, **options)
    return [item for batch in batches for item in batch]


def rows(loader, steps=None):
    return [batch.tokens.tolist() for batch in islice(loader, steps)]


@pytest.mark.parametrize("name", ["a.jsonl", "b.jsonl.gz"])
def test_documents_come_once_with_the_tokens_of_pythons_tokenizer(data, tokenizer, name):
    theirs = tokenizers.Tokenizer.from_file(str(data / "tokenizer.json"))
    stream = pinfeed.read_text(data / name).shuffle(100).tokenize(tokenizer).pack(128, best_fit=True, padding=-1)
    found = []
    for batch in pinfeed.StreamLoader(stream, batch_size=8, output="torch"):
        assert (batch.tokens.dtype, batch.loss_mask.dtype, batch.cu_seqlens.dtype) == (
            torch.int64,
            torch.bool,
            torch.int32,
        )
        lengths = batch.cu_seqlens.diff().tolist()
        assert batch.max_seqlen == max(lengths)
        assert batch.positions.flatten().tolist() == [place for length in lengths for place in range(length)]
        assert torch.equal(batch.loss_mask, (batch.positions > 0) & (batch.tokens >= 0))
        found += [segment.tolist() for segment in batch.tokens.flatten().split(lengths) if segment[0] >= 0]
    assert sorted(found) == sorted([*theirs.encode(text).ids, tokenizer.eos] for text in TEXTS)


def test_a_prompt_is_left_out_of_the_loss_however_the_pair_was_made(data, tokenizer):
    pairs = pinfeed.read_rows(data / "a.jsonl").map(lambda row: (row["text"], row["answer"]))
    for documents in (
        pinfeed.read_text(data / "a.jsonl", ("text", "answer")).tokenize(tokenizer),
        pairs.tokenize(tokenizer).filter(lambda document: document.prompt > 0),
        pairs.map(lambda pair: pinfeed.Document([5] * 3 + tokenizer.encode(pair[1]), prompt=3)),
    ):
        loader = pinfeed.StreamLoader(documents.pack(200, best_fit=True), batch_size=64, lanes=1)
        learned = np.concatenate([batch.tokens[batch.loss_mask] for batch in loader])
        assert learned.tolist() == tokenizer.encode("the") * len(TEXTS)


def test_steps_of_ones_own_draw_the_same_on_any_workers_and_batches_are_collated():
    stream = pinfeed.Stream.from_parts(range(10), lambda part: range(10 * part, 10 * part + 10))
    stream = stream.filter(lambda n: n % 2).flat_map(lambda n: [n, -n]).shuffle(64)
    stream = stream.map(lambda n: {"n": n, "noise": pinfeed.rng().random(3), "name": str(n)})
    one, other = (list(pinfeed.StreamLoader(stream, batch_size=16, lanes=4, num_workers=count)) for count in (0, 3))
    assert sorted(n for batch in one for n in batch["n"]) == list(range(-99, 100, 2))
    assert len({value for batch in one for value in batch["noise"].flatten()}) == 300
    for ours, theirs in zip(one, other, strict=True):
        assert np.array_equal(ours["noise"], theirs["noise"]) and list(ours["name"]) == list(map(str, theirs["n"]))


def test_tables_shards_and_whole_files_are_streams(tmp_path):
    table = CHECKOUT / "crates/pinfeed-table/tests/fixtures/plain/pages.parquet"
    expected = pinfeed.Table(table)
    assert items(pinfeed.read_rows(table).map(repr), lanes=1) == [repr(expected[row]) for row in range(len(expected))]
    with tarfile.open(tmp_path / "a.tar.gz", "w:gz") as shard:
        for name in ("0.txt", "0.cls", "1.txt"):
            member = tarfile.TarInfo(name)
            member.size = len(name)
            shard.addfile(member, io.BytesIO(name.encode()))
    samples = [{"__key__": "0", "txt": b"0.txt", "cls": b"0.cls"}, {"__key__": "1", "txt": b"1.txt"}]
    assert items(pinfeed.read_shards(tmp_path).map(repr), lanes=1) == list(map(repr, samples))
    (tmp_path / "book.txt").write_text("one\n\ntwo")
    assert items(pinfeed.read_text([tmp_path / "book.txt"], unit="file")) == ["one\n\ntwo"]
    assert items(pinfeed.read_text(tmp_path), lanes=1) == ["one", "two"]


def test_four_ranks_states_go_through_json_and_resume_as_one(data, tokenizer):
    stream = pinfeed.read_text(data / "a.jsonl").shuffle(100).repeat().tokenize(tokenizer).pack(32)
    ranks = [pinfeed.StreamLoader(stream, batch_size=2, rank=rank, world=4, seed=1) for rank in range(4)]
    first = [
        sorted(row for batch in step for row in batch) for step in zip(*(rows(rank, 30) for rank in ranks), strict=True)
    ]
    alone = pinfeed.StreamLoader(stream, batch_size=8, steps=50)
    alone.load_state_dict(json.loads(json.dumps([rank.state_dict() for rank in ranks])))
    unbroken = rows(pinfeed.StreamLoader(stream, batch_size=8, seed=1), 50)
    assert first == list(map(sorted, unbroken[:30])) and rows(alone) == unbroken[30:] and alone.step == 50
    with pytest.raises(pinfeed.Error, match="states of all ranks"):
        alone.load_state_dict(ranks[0].state_dict())


def test_a_state_of_parts_in_another_order_is_refused():
    ours, other = (pinfeed.StreamLoader(pinfeed.Stream.from_parts(parts, list)) for parts in ("ab", "ba"))
    with pytest.raises(pinfeed.Error, match="other files"):
        other.load_state_dict(ours.state_dict())


def test_mixtures_keep_their_weights_and_report_them():
    short, long = (pinfeed.Stream.from_dataset([[source] * length] * 640) for source, length in ((1, 2), (2, 10)))
    mixed = pinfeed.mix({"short": (short, 3), "long": (long, 1)}, when_empty="repeat", by="tokens")
    loader = pinfeed.StreamLoader(mixed.pack(100), batch_size=64, lanes=4)
    counts = Counter(np.concatenate([batch.tokens.flatten() for batch in loader]).tolist())
    short, long = loader.report().sources
    assert counts[1] / counts[2] == pytest.approx(3, rel=0.01) and short["share"] == pytest.approx(0.75, rel=0.01)
    assert (long["name"], long["passes"], round(short["passes"])) == ("long", 1, 15)

    order = pinfeed.Order.mixture({"few": (10, 0.5), "many": (90, 0.5)}, when_empty="stop")
    loader = pinfeed.Loader(pinfeed.from_array(np.arange(100)), order=order, batch_size=4)
    assert [int((batch < 10).sum()) for batch in loader] == [2] * 5


AGREEING = """
import json, sys, torch, pinfeed
torch.distributed.init_process_group("gloo")
rank, world = torch.distributed.get_rank(), torch.distributed.get_world_size()
stream = pinfeed.Stream.from_dataset(range(8)).flat_map(lambda n: [n] * (1 + 9 * (n == 0)))
loader = pinfeed.StreamLoader(stream, lanes=2, batch_size=2, rank=rank, world=world, agree_on_end=True, padding=-1)
epochs = []
for _ in range(2):
    epochs.append([])
    for batch in loader:
        torch.distributed.barrier()
        epochs[-1].append(batch.tolist())
open(f"{rank}.json", "w").write(json.dumps(epochs))
"""


def test_ranks_agree_on_the_end_through_torch_distributed(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    variables = {"GLOO_SOCKET_IFNAME": "lo", "MASTER_ADDR": "127.0.0.1", "MASTER_PORT": str(port), "WORLD_SIZE": "2"}
    ranks = [
        subprocess.Popen([sys.executable, "-c", AGREEING], env=os.environ | variables | {"RANK": rank}, cwd=tmp_path)
        for rank in "01"
    ]
    assert [rank.wait(300) for rank in ranks] == [0, 0]
    long, short = [[0, 0]] * 5 + [[1, 2], [3]], [[4, 5], [6, 7]] + [[-1]] * 5
    assert [json.loads((tmp_path / f"{rank}.json").read_text()) for rank in "01"] == [[long, short], [short, long]]


def test_errors_keep_their_type_and_name_their_line(data, tokenizer):
    stream = pinfeed.read_rows(data / "a.jsonl").map(lambda row: 1 // (row["id"] - 70))
    with pytest.raises(ZeroDivisionError) as raised:
        items(stream)
    assert "a.jsonl, line 71" in raised.value.__notes__[0]
    assert len(items(stream, on_fault="skip")) == len(TEXTS) - 1
    texts = pinfeed.read_text(data / "a.jsonl")
    for mistake, kind, cause in [
        (lambda: items(texts.pack(8), on_fault="skip", max_faults=3), pinfeed.Error, "is `tokenize` missing"),
        (lambda: items(stream.tokenize(tokenizer)), TypeError, "takes a string"),
        (lambda: items(texts.map(lambda _: [-1]).pack(8)), ValueError, "32 unsigned bits"),
        (lambda: texts.tokenize(tokenizer).pack(8).map(len), ValueError, "after `pack`"),
        (lambda: items(texts, world=2), ValueError, "would hang"),
        (lambda: items(texts, world=2, agree_on_end=True), ValueError, "torch.distributed"),
        (lambda: pinfeed.mix({"a": (texts, 1)}, when_empty="first"), ValueError, "`when_empty` is"),
        (lambda: pinfeed.Tokenizer(data / "tokenizer.json", eos="</s>"), ValueError, "no token"),
    ]:
        with pytest.raises(kind, match=cause):
            mistake()
