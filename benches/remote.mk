# The comparison of streaming loaders. The Makefile includes this, and gives it CACHE, INSTALL and libtorch;
# bench.mk gives it TORCH_PACKAGES, PINFEED and the check of DATA.
#
#   REMOTE_ARGS  options for benches/remote, such as "--only latency parquet --rounds 5"

# Mosaic's own requirements rule out today's `datasets`, so it is installed without them.
MOSAIC_NEEDS := brotli catalogue python-snappy transformers zstd
STREAMING_PACKAGES := $(TORCH_PACKAGES) litdata webdataset datasets aiohttp $(MOSAIC_NEEDS)
export PINFEED_MINIO ?= $(CACHE)/minio/bin/minio

.PHONY: bench-remote table-fixtures streaming-env s3-server

# Their environment borrows the gigabytes of torch from that of libtorch.
bench-remote table-fixtures streaming-env: export PYTHONPATH := benches:$(CACHE)/mosaic/packages$(if $(TORCH_VENV),:$(TORCH_VENV)/packages)
WITH_STREAMING := env -u LD_LIBRARY_PATH -u PYTHONDONTWRITEBYTECODE "$(CACHE)/streaming/bin/python"

bench-remote: export PINFEED_BENCH_DATA := $(patsubst ~/%,$(HOME)/%,$(value DATA))
bench-remote: bench-data streaming-env s3-server ## Race the streaming loaders on the JPEGs in DATA=path, from an S3 server on loopback
	cargo build --release --package pinfeed-cli
	$(WITH_STREAMING) -m remote --data="$$PINFEED_BENCH_DATA" --pinfeed "$(PINFEED)" --cache "$(CACHE)/bench" $(REMOTE_ARGS)

table-fixtures: streaming-env ## Write the tests' Parquet, Arrow and MDS files again, with their formats' own libraries
	$(WITH_STREAMING) crates/pinfeed-table/tests/fixtures/write.py

streaming-env: libtorch
	@$(INSTALL) "$(CACHE)/streaming" $(STREAMING_PACKAGES)
	@$(INSTALL) "$(CACHE)/mosaic" --no-deps mosaicml-streaming

s3-server:
	@test -x "$(PINFEED_MINIO)" || micromamba create --quiet --yes --prefix "$(CACHE)/minio" --channel conda-forge minio-server || \
		echo "note: there is no S3 server; install micromamba, or set PINFEED_MINIO to MinIO's program" >&2
