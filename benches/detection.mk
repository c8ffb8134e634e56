# The comparison on COCO. The Makefile includes this, and gives it CACHE, INSTALL and libtorch; bench.mk gives it the
# check of DATA. It needs 1 GB of disk and 4 GB of memory.
#
#   DETECTION_ARGS  options for benches/detection, such as "--only recipes --rounds 5"

.PHONY: bench-detection

# Its environment borrows the gigabytes of torch from that of libtorch.
bench-detection: export PYTHONPATH = benches:$(CACHE)/detection/packages:$(dir $(LIBTORCH))
bench-detection: export PINFEED_BENCH_DATA := $(patsubst ~/%,$(HOME)/%,$(value DATA))
bench-detection: bench-data libtorch ## Race pycocotools and torchvision on the COCO folder in DATA=path
	cargo build --release --package pinfeed-benches --bin detection
	@$(INSTALL) "$(CACHE)/detection" --no-deps numpy pillow pycocotools torchvision==0.26.0
	env -u LD_LIBRARY_PATH -u PYTHONDONTWRITEBYTECODE "$(CACHE)/detection/bin/python" -m detection \
		--data="$$PINFEED_BENCH_DATA" --program "$(dir $(PINFEED))detection" --cache "$(CACHE)/bench" $(DETECTION_ARGS)
