"""Data behind URLs, on a real S3 server and on a mock of the Hub, both on loopback."""

import gzip
import http.server
import json
import math
import os
import shutil
import signal
import subprocess
import sys
import tarfile
import threading
import time
import urllib.parse
import wave
from pathlib import Path

import numpy as np
import pytest
from PIL import Image as Pillow
from support import write_tokenizer

from remote import proxy, s3

TABLES = Path(__file__).parents[2] / "crates/pinfeed-table/tests/fixtures"
SOUNDS = Path(__file__).parents[2] / "crates/pinfeed-audio/tests/fixtures"
SHUFFLED = ("--shuffle", 3, "--batch-size", 4)
TRAIN = (*SHUFFLED, "--transform", "train")


@pytest.fixture(scope="module")
def local(folder, tmp_path_factory):
    """The same pictures as class folders, manifests and shards; an array; text; and the tables."""
    root = tmp_path_factory.mktemp("local")
    pictures = sorted(shutil.copytree(folder, root / "tree").glob("*/*"))
    pictures[0] = pictures[0].rename(pictures[0].with_name("0 é#?%+.png"))
    rows = [f"./{path.relative_to(root)},{number // 8}\n" for number, path in enumerate(pictures)]
    (root / "list.csv").write_text("path,label\n" + "".join(rows))
    for name in ("shards", "packed"):
        (root / name).mkdir()
    for part in range(3):
        (root / "label").write_text(str(part))
        with tarfile.open(root / f"shards/{part}.tar", "w") as shard:
            for number, path in enumerate(pictures[8 * part :][:8]):
                shard.add(path, f"{number}{path.suffix}")
                shard.add(root / "label", f"{number}.cls")
        (root / f"packed/{part}.tgz").write_bytes(gzip.compress((root / f"shards/{part}.tar").read_bytes()))
    np.save(root / "rows.npy", np.arange(24 * 700, dtype=np.uint16).reshape(24, 700))
    np.save(root / "tokens.npy", np.arange(24 * 700, dtype=np.uint16))
    (root / "text").mkdir()
    lines = "".join(json.dumps({"text": f"{number} in the ring " * 40}) + "\n" for number in range(400)).encode()
    (root / "text/a.jsonl").write_bytes(lines)
    (root / "text/b.jsonl.gz").write_bytes(gzip.compress(lines))
    write_tokenizer(root / "tokenizer.json")
    shutil.copytree(TABLES, root / "tables")
    return root


@pytest.fixture(scope="module")
def server(local, tmp_path_factory):
    program = os.environ.get("PINFEED_MINIO", "")
    if not Path(program).is_file() and "CI" not in os.environ:
        pytest.skip("needs MinIO, which `make test-python` installs with micromamba")
    with s3.running(program, tmp_path_factory.mktemp("minio")) as server:
        for bucket in ("private", "public"):
            server.make_bucket(bucket, is_public=bucket == "public")
            server.put_folder(bucket, local)
        yield server


class Client:
    """Each run is a process of its own, which has only these credentials."""

    def __init__(self, link, home):
        self.link, self.home, self.environment = link, home, s3.environment(link.endpoint, home)

    def python(self, *arguments):
        command = [sys.executable, *map(str, arguments)]
        return subprocess.run(command, env=self.environment, capture_output=True, text=True, timeout=300)

    def run(self, command, path, *flags):
        shutil.rmtree(self.home / "out", ignore_errors=True)
        return self.python(
            "-m", "pinfeed", command, path, *flags, *["--out", self.home / "out"] * (command == "export")
        )

    def batches(self, path, *flags):
        done = self.run("export", path, *flags)
        assert done.returncode == 0, done.stderr
        files = {path.name: path.read_bytes() for path in (self.home / "out").glob("*.npy")}
        assert files
        return files

    def error(self, path, *flags):
        done = self.run("export", path, *flags)
        assert done.returncode == 1
        return done.stdout + done.stderr

    def script(self, code):
        done = self.python("-c", f"import json, pinfeed\n{code}")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)


@pytest.fixture
def client(server, tmp_path):
    with proxy.before(server.port) as link:
        yield Client(link, tmp_path)


@pytest.mark.parametrize(
    "url",
    [
        "s3://private/tree",
        "s3://private/list.csv",
        "s3://private/shards/",
        "s3://private/packed",
        "gs://public/tree",
        "az://public/shards/{0..2}.tar",
        "WEB/public/list.csv",
        "WEB/public/shards/{0..2}.tar?token=1",
    ],
)
def test_pictures_come_as_from_the_disk(client, local, url):
    assert client.batches(url.replace("WEB", client.link.endpoint), *TRAIN) == client.batches(local / "tree", *TRAIN)


def test_a_manifests_rows_may_be_urls(client, local, tmp_path):
    (tmp_path / "urls.csv").write_text((local / "list.csv").read_text().replace("./", "s3://private/"))
    assert client.batches(tmp_path / "urls.csv", *TRAIN) == client.batches(local / "tree", *TRAIN)


@pytest.mark.parametrize(
    ("url", "flags"),
    [
        ("LOCAL/hub", ("--split", "train")),
        ("s3://private/tables/hub", ("--split", "train")),
        ("s3://private/tables/plain/defaults.parquet", ("--block-budget", 0)),
        ("s3://private/tables/mds-zstd", ()),
        ("WEB/public/tables/mds", ()),
        ("WEB/public/tables/saved", ("--split", "train")),
    ],
)
def test_tables_come_as_their_files_do(client, tmp_path, url, flags):
    rows = "".join(f"{TABLES}/files/{row:02}.jpg,{row % 3}\n" for row in range(12))
    (tmp_path / "files.csv").write_text(f"path,label\n{rows}")
    url = url.replace("WEB", client.link.endpoint).replace("LOCAL", str(TABLES))
    assert client.batches(url, *TRAIN, *flags) == client.batches(tmp_path / "files.csv", *TRAIN)


def test_streams_come_as_from_the_disk(client, local):
    def flags(root):
        return "--tokenizer", f"{root}/tokenizer.json", "--pack", 512, "--lanes", 4, "--shuffle", 1, "--batch-size", 64

    expected, web = client.batches(local / "text", *flags(local)), f"{client.link.endpoint}/public"
    assert client.batches("s3://private/text", *flags("s3://private")) == expected
    assert client.batches(f"{web}/text/{{a.jsonl,b.jsonl.gz}}", *flags(web)) == expected
    script = """
streams = pinfeed.read_shards("ROOT/packed"), pinfeed.read_rows("ROOT/tables/plain/pages.parquet")
print(json.dumps([list(pinfeed.StreamLoader(stream.map(repr), batch_size=8)) for stream in streams]))"""
    assert client.script(script.replace("ROOT", "s3://private")) == client.script(script.replace("ROOT", str(local)))


def test_sounds_objects_and_numbers_come_as_from_the_disk(client, server, tmp_path):
    root = tmp_path / "bucket"
    for name in ("sounds/flac", "sounds/others", "images", "masks"):
        (root / name).mkdir(parents=True)
    shutil.copy(SOUNDS / "mono.flac", root / "sounds/flac")
    for name in ("variable.mp3", "stereo.ogg", "pcm_16.wav"):
        shutil.copy(SOUNDS / name, root / "sounds/others")
    # It is long enough to be read in parts.
    with wave.open(str(root / "long.wav"), "wb") as file:
        file.setparams((1, 2, 16_000, 0, "NONE", ""))
        file.writeframes(np.random.default_rng(0).bytes(2_000_000))
    (root / "spans.csv").write_text("path,offset,duration\nlong.wav,50,0.5\nsounds/flac/mono.flac,0.1,0.2\n")
    for name in ("images/a.png", "masks/a.png"):
        Pillow.fromarray(np.arange(48, dtype=np.uint8).reshape(6, 8)).save(root / name)
    annotation = {"image_id": 1, "category_id": 1, "segmentation": [[1, 1, 7, 1, 4, 5]]}
    coco = {"images": [{"id": 1, "file_name": "a.png"}], "annotations": [annotation]}
    (root / "coco.json").write_text(json.dumps(coco))
    (root / "numbers.csv").write_text("a,b\n1,2\n3,4.5\n")
    server.make_bucket("kinds", is_public=False)
    server.put_folder("kinds", root)

    script = """
sources = [
    pinfeed.sound_folder("ROOT/sounds").map(lambda pair: pair[0].mono().random_crop(500)),
    pinfeed.sound_manifest("ROOT/spans.csv", spans=True).map(lambda sound: sound.mono().random_crop(500)),
    pinfeed.Coco("ROOT/coco.json", "ROOT/images").map(lambda pair: pair[1].follow(pair[0]).masks()),
    pinfeed.mask_folder("ROOT/images", "ROOT/masks").map(lambda pair: pair[1]),
    pinfeed.open("ROOT/images").map(lambda _: pinfeed.Raster.open("ROOT/images/a.png")),
    pinfeed.NumberTable.open("ROOT/numbers.csv").rows(),
]
print(json.dumps([[batch.tolist() for batch in pinfeed.Loader(source, batch_size=4)] for source in sources]))"""
    found = client.script(script.replace("ROOT", "s3://kinds"))
    assert found == client.script(script.replace("ROOT", str(root)))
    assert [len(batch) for (batch,) in found] == [4, 2, 1, 1, 1, 2]


def test_an_export_fetches_nothing_of_the_epoch_after_its_last(client):
    for rank in range(2):
        client.batches("s3://private/tree", *TRAIN, "--rank", rank, "--world", 2, "--workers", 1)
    # Each rank lists four folders twice, and its worker may be ahead of the fetcher at the start.
    assert 24 <= client.link.counts["GET"] - 16 < 48


def test_ranks_and_a_resume_get_the_disks_batches(client, local, tmp_path):
    def runs(path):
        first = client.batches(
            path, *TRAIN, "--rank", 1, "--world", 2, "--batches", 1, "--save-state", tmp_path / "state"
        )
        return first, client.batches(
            "s3://private/shards", *TRAIN, "--rank", 0, "--world", 2, "--resume", tmp_path / "state"
        )

    assert runs("s3://private/shards") == runs(local / "shards")
    whole = client.batches(local / "shards", *TRAIN, "--rank", 0, "--world", 2, "--resume", tmp_path / "state")
    assert runs(local / "shards")[1] == whole


def test_arrays_and_tokens_come_as_from_the_disk_and_by_blocks_in_few_requests(client, local):
    assert client.batches("s3://private/rows.npy", *SHUFFLED) == client.batches(local / "rows.npy", *SHUFFLED)
    tokens, counts = client.script("""
windows = pinfeed.tokens("s3://private/tokens.npy", 100)
loader = pinfeed.Loader(windows, batch_size=8, order=pinfeed.Order.block_shuffled(16, 2), num_workers=1)
print(json.dumps([sorted(int(token) for batch in loader for token in batch.flat), loader.report().counts]))""")
    assert tokens == list(range(24 * 700))
    assert 1 <= counts["fetch_requests"] <= 3


def test_busy_broken_and_stalled_answers_and_a_lost_server_change_nothing(client, local):
    expected, link = client.batches(local / "tree", *TRAIN), client.link
    link.fault_share, link.faults = 0.3, ("429", "503", "cut")
    assert client.batches("s3://private/tree", *TRAIN) == expected
    assert all(link.counts[fault] for fault in link.faults)

    def wait_for(kind, more):
        count = link.counts[kind] + more
        while link.counts[kind] < count:
            time.sleep(0.001)

    def stall_once_and_go():
        wait_for("GET", 3)
        link.faults, link.fault_share = ("stall",), 1
        while not link.counts["stall"]:
            time.sleep(0.001)
        link.gone_until, link.fault_share = math.inf, 0
        wait_for("gone", 5)
        link.gone_until = 0

    link.fault_share = 0
    threading.Thread(target=stall_once_and_go, daemon=True).start()
    link.delay = 0.1
    assert client.batches("s3://private/shards", *TRAIN) == expected
    assert link.counts["stall"] and link.counts["gone"]


def test_the_disk_cache_spares_every_request_for_data_and_survives_damage(client, local, tmp_path):
    url, flags = "s3://private/shards/{0..2}.tar", (*TRAIN, "--disk-cache", tmp_path / "cache", "--workers", 0)
    expected = client.batches(local / "tree", *TRAIN)
    assert client.batches(url, *flags) == expected
    client.link.counts.clear()
    assert client.batches(url, *flags[:-2]) == expected
    assert (client.link.counts["GET"], client.link.counts["HEAD"]) == (0, 3)
    client.link.counts.clear()
    client.batches(url, "--transform", "eval", "--batch-size", 5, *flags[-4:-2])
    assert (client.link.counts["GET"], client.link.counts["HEAD"]) == (0, 3)

    for number, path in enumerate((tmp_path / "cache").glob("*/*")):
        content = path.read_bytes()
        path.write_bytes([content[: len(content) // 2], bytes(len(content)), b"x" + content[1:]][number % 3])
    assert client.batches(url, *flags) == expected


def test_ranks_that_are_killed_leave_a_cache_that_is_whole_and_within_its_limit(client, local, tmp_path):
    def cached_bytes():
        return sum(path.stat().st_size for path in (tmp_path / "cache").rglob("*"))

    flags = (*TRAIN, "--disk-cache", tmp_path / "cache", "--disk-cache-size", 80_000)
    bench = ["-m", "pinfeed", "export", "s3://private/tree", "--epoch", 10**6, *flags, "--out"]
    ranks = [
        subprocess.Popen([sys.executable, *map(str, bench), tmp_path / name], env=client.environment) for name in "ab"
    ]
    while len(list(tmp_path.glob("cache/*/*"))) < 5 and ranks[0].poll() is None:
        time.sleep(0.001)
    for rank in ranks:
        rank.kill()
        assert rank.wait() == -signal.SIGKILL
    assert cached_bytes() <= 80_000
    assert client.batches("s3://private/tree", *flags) == client.batches(local / "tree", *TRAIN)
    assert 10_000 < cached_bytes() <= 80_000


@pytest.mark.parametrize("cache", [None, "cache"])
def test_an_object_that_changes_is_an_error_and_then_a_new_version(client, server, local, tmp_path, cache):
    rows, cache = np.load(local / "rows.npy"), cache and str(tmp_path / cache)
    np.save(tmp_path / "other.npy", rows + 1)
    server.put({"private/changing.npy": local / "rows.npy"})
    message, first = client.script(f"""
import sys; sys.path.append({str(Path(s3.__file__).parent)!r}); import s3
pinfeed.set_fetching(disk_cache={cache!r})
data = pinfeed.open("s3://private/changing.npy")
data[0]
s3.Server({server.port}).put({{"private/changing.npy": {str(tmp_path / "other.npy")!r}}})
try:
    data[20]
except pinfeed.Error as error:
    print(json.dumps([str(error), int(pinfeed.open("s3://private/changing.npy")[0][0])]))""")
    assert "s3://private/changing.npy" in message and "has been changed" in message
    assert first == 1


def test_refusals_come_at_once_and_name_the_url_and_no_secret(client):
    web = client.link.endpoint
    for url, cause in [
        ("s3://private/none.tar", "no such object"),
        ("s3://private/none/", "no such object"),
        ("s3://none/tree", "NoSuchBucket"),
        (f"{web}/private/rows.npy", "403"),
        (f"{web}/public/tree/", "cannot list"),
    ]:
        message = client.error(url)
        assert url.rstrip("/") in message and cause in message
    message = client.error(web.replace("//", "//me:hunter2@") + "/private/rows.npy?X-Amz-Signature=hunter2")
    assert f"{web}/private/rows.npy" in message and "hunter2" not in message

    client.environment["AWS_SECRET_ACCESS_KEY"] = "hunter2"
    client.link.counts.clear()
    message = client.error("s3://private/tree")
    assert "SignatureDoesNotMatch" in message and "hunter2" not in message and s3.KEY not in message
    assert client.link.counts["GET"] == 1


def test_a_signed_query_reaches_no_output(client, tmp_path):
    for name in ("list.csv", "shards/0.tar", "tables/plain/pages.parquet"):
        url, flags = f"{client.link.endpoint}/public/{name}?token=hunter2", ("--disk-cache", tmp_path / "cache")
        client.batches(url, *TRAIN, *flags, "--save-state", tmp_path / "state")
        bench = ("--workload", "train", "--json", "--batch-size", 4, "--trace", tmp_path / "trace.json", "--data", url)
        done = client.python("-m", "pinfeed", "bench", *bench, *flags)
        assert done.returncode == 0 and "hunter2" not in done.stdout + done.stderr
        assert not [path for path in tmp_path.rglob("*") if path.is_file() and b"hunter2" in path.read_bytes()]


def test_credentials_come_from_a_profile_and_with_none_requests_are_unsigned(client, tmp_path):
    del client.environment["AWS_ACCESS_KEY_ID"], client.environment["AWS_SECRET_ACCESS_KEY"]
    # Were it asked, it would be this proxy, and the request would be counted.
    client.environment["AWS_METADATA_ENDPOINT"] = client.link.endpoint
    public = client.batches("s3://public/rows.npy")
    assert "403" in client.error("s3://private/rows.npy")
    client.environment["AWS_WEB_IDENTITY_TOKEN_FILE"] = str(tmp_path / "no role goes with it")
    assert "incomplete" in client.error("s3://private/rows.npy") and not client.link.counts["PUT"]
    del client.environment["AWS_WEB_IDENTITY_TOKEN_FILE"]

    (tmp_path / ".aws").mkdir()
    keys = f"aws_access_key_id = {s3.KEY}\r\nAWS_SECRET_ACCESS_KEY={s3.SECRET}\n"
    (tmp_path / ".aws/credentials").write_text(f"[default]\naws_access_key_id = other\n\n[work]\n{keys}")
    client.environment["AWS_PROFILE"] = "work"
    assert client.batches("s3://private/rows.npy") == public


def test_the_report_counts_requests_and_says_what_to_change(client):
    client.link.delay = 0.2
    verdict, advice, counts = client.script("""
pinfeed.set_fetching(requests=1)
crop = pinfeed.Transform().center_crop(8)
loader = pinfeed.Loader(pinfeed.open("s3://private/tree"), transform=crop, batch_size=2, num_workers=1)
list(loader)
report = loader.report()
print(json.dumps([report.verdict, report.advice, report.counts]))""")
    assert verdict == "storage" and "each small sample costs a request" in advice
    assert counts["fetch_requests"] >= 24 and counts["fetch_bytes"] > 24_000 and counts["fetch_retries"] == 0


class Hub(http.server.BaseHTTPRequestHandler):
    """The tables as the data set `owner/name` at the revision `v1`, listed one entry a page."""

    knows_ranges = True

    def do_GET(self):
        path, _, page = urllib.parse.unquote(self.path).partition("?page=")
        if self.headers["Authorization"] != "Bearer hunter2":
            return self.answer(401)
        if (name := path.removeprefix("/api/datasets/owner/name/tree/v1")) != path:
            entries, page = sorted((TABLES / "hub" / name.lstrip("/")).iterdir()), int(page or 0)
            entry = {"type": "directory" if entries[page].is_dir() else "file", "path": f"{name}/{entries[page].name}"}
            link = {"Link": f'<http://{self.headers["Host"]}{path}?page={page + 1}>; rel="next"'}
            return self.answer(200, json.dumps([entry]).encode(), link if page + 1 < len(entries) else {})
        if (name := path.removeprefix("/datasets/owner/name/resolve/v1/")) != path:
            return self.answer(302, headers={"Location": f"/stored/{name}"})
        content = (TABLES / "hub" / path.removeprefix("/stored/")).read_bytes()
        if not (self.headers["Range"] and self.knows_ranges):
            return self.answer(200, content, {"ETag": '"1"'})
        start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        headers = {"ETag": '"1"', "Content-Range": f"bytes {start}-{last}/{len(content)}"}
        return self.answer(206, content[start : last + 1], headers)

    do_HEAD = do_GET

    def answer(self, status, body=b"", headers=()):
        self.send_response(status)
        for name, value in (dict(headers) | {"Content-Length": len(body)}).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body * (self.command == "GET"))

    def log_message(self, *_):
        pass


def test_the_hub_is_listed_and_read_with_its_token_and_ranges_are_needed(tmp_path, monkeypatch):
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        client, url = Client(proxy.Proxy(0, hub.server_port), tmp_path), "hf://datasets/owner/name@v1"
        flags = (*TRAIN, "--split", "train")
        assert "401" in client.error(url, *flags)
        client.environment["HF_TOKEN"] = "hunter2"
        assert client.batches(url, *flags) == client.batches(TABLES / "hub", *flags)
        monkeypatch.setattr(Hub, "knows_ranges", False)
        assert "ignores `Range`" in client.error(url, *flags)
        hub.shutdown()
