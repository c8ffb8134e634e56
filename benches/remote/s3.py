"""A real S3 server on loopback, and the environment of a client that can reach nothing else."""

import json
import os
import socket
import subprocess
import time
import urllib.parse
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

KEY, SECRET = "pinfeed-key", "pinfeed-secret-0123"
_CLOUDS = ("AWS_", "AZURE_", "GOOGLE_", "HF_", "S3_", "SERVICE_ACCOUNT")


def environment(endpoint: str, home: Path) -> dict[str, str]:
    """With static keys and an endpoint, so that no client asks a metadata address or reads the user's own."""
    kept = {name: value for name, value in os.environ.items() if not name.startswith(_CLOUDS)}
    return {name: value for name, value in kept.items() if not name.lower().endswith("_proxy")} | {
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ALLOW_HTTP": "true",
        "AWS_ENDPOINT_URL": endpoint,
        "S3_ENDPOINT_URL": endpoint,
        "STORAGE_EMULATOR_HOST": endpoint,
        "AZURE_STORAGE_ENDPOINT": endpoint,
        "AZURE_STORAGE_ACCOUNT_NAME": "none",
        "HF_ENDPOINT": endpoint,
        "HF_HUB_OFFLINE": "1",
        "LITDATA_DISABLE_VERSION_CHECK": "1",
        "HOME": str(home),
        "XDG_CACHE_HOME": str(home / ".cache"),
    }


@dataclass(frozen=True)
class Server:
    port: int

    def _put(self, requests: list[list[str]]) -> None:
        """Each request is lines of curl's configuration."""
        signed = ['aws-sigv4 = "aws:amz:us-east-1:s3"', f'user = "{KEY}:{SECRET}"', 'noproxy = "*"', "globoff", "fail"]
        signed += ['header = "x-amz-content-sha256: UNSIGNED-PAYLOAD"', "request = PUT"]
        config = "\nnext\n".join("\n".join(signed + request) for request in requests)
        subprocess.run(["curl", "-sS", "--fail-early", "--config", "-"], input=config.encode(), check=True)

    def _url(self, path: str, query: str = "") -> str:
        return f'url = "http://127.0.0.1:{self.port}/{urllib.parse.quote(path)}{query}"'

    def make_bucket(self, name: str, is_public: bool = False) -> None:
        resources = [f"arn:aws:s3:::{name}", f"arn:aws:s3:::{name}/*"]
        rule = {"Effect": "Allow", "Principal": "*", "Action": ["s3:GetObject", "s3:ListBucket"], "Resource": resources}
        policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
        opening = [self._url(name, "?policy="), f"data = {json.dumps(policy)}"]
        self._put([[self._url(name)], *[opening] * is_public])

    def put(self, files: Mapping[str, Path]) -> None:
        """By `bucket/key`."""
        quoted = {key: json.dumps(str(path), ensure_ascii=False) for key, path in files.items()}
        self._put([[self._url(key), f"upload-file = {path}"] for key, path in quoted.items()])

    def put_folder(self, prefix: str, folder: Path) -> None:
        self.put({f"{prefix}/{path.relative_to(folder)}": path for path in folder.rglob("*") if path.is_file()})


@contextmanager
def running(program: str, folder: Path) -> Iterator[Server]:
    """MinIO, with its data in `folder`."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        server = Server(free.getsockname()[1])
    quiet = {
        "MINIO_UPDATE": "off",
        "MINIO_BROWSER": "off",
        "MINIO_CALLHOME_ENABLE": "off",
        "MINIO_SCANNER_SPEED": "slowest",
    }
    settings = {"MINIO_ROOT_USER": KEY, "MINIO_ROOT_PASSWORD": SECRET, "HOME": str(folder), **quiet}
    command = [program, "server", "--quiet", "--address", f"127.0.0.1:{server.port}", str(folder / "data")]
    with subprocess.Popen(command, env=settings, stdout=subprocess.DEVNULL) as process:
        try:
            ready = ["curl", "-sf", "--noproxy", "*", f"http://127.0.0.1:{server.port}/minio/health/cluster"]
            deadline = time.monotonic() + 120
            while subprocess.run(ready, check=False).returncode != 0:
                if process.poll() is not None or time.monotonic() > deadline:
                    raise RuntimeError("the S3 server did not start")
                time.sleep(0.1)
            yield server
        finally:
            process.kill()
