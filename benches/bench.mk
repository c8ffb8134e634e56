# The comparison with other loaders. The Makefile includes this, and gives it CACHE and INSTALL.
#
#   BENCH_ARGS  options for benches/compare, such as "--only train eval --rounds 3"; "--help" lists them
#   PEERS_ENV   a Python environment of your own that has PEER_PACKAGES; nothing is installed into it
#   FFCV_ENV    the same for FFCV_PACKAGES; FFCV_ENV=none leaves FFCV out

TORCH_PACKAGES := torch==$(TORCH_VERSION) torchvision==0.26.0 pillow numpy psutil
PEER_PACKAGES := $(TORCH_PACKAGES) matplotlib nvidia-dali-cuda130 turboloader
FFCV_PACKAGES := $(TORCH_PACKAGES) numba opencv-python-headless ffcv
FFCV_LIBRARIES := libopencv-dev libturbojpeg0-dev pkg-config

PEERS_PYTHON := $(or $(PEERS_ENV),$(CACHE)/peers)/bin/python
FFCV_PYTHON := $(or $(FFCV_ENV),$(CACHE)/ffcv)/bin/python
PINFEED := $(or $(CARGO_TARGET_DIR),target)/release/pinfeed
# The peers bring their own libtorch, which the one in LIBTORCH must not replace.
WITH_PEERS = env -u LD_LIBRARY_PATH -u PYTHONDONTWRITEBYTECODE PYTHONPATH="benches:$(TARGET_DIR)/python/release" "$(PEERS_PYTHON)"
COMPARE = $(WITH_PEERS) -m compare

.PHONY: bench bench-python-costs bench-tables fidelity bench-data bench-program peers-env ffcv-env

# Through the environment, a path reaches the program as it was typed.
bench bench-python-costs fidelity bench-data: export PINFEED_BENCH_DATA := $(patsubst ~/%,$(HOME)/%,$(value DATA))

bench: bench-data bench-program peers-env ffcv-env ## Race PyTorch, DALI, FFCV and TurboLoader on the JPEGs in DATA=path
	$(COMPARE) --data="$$PINFEED_BENCH_DATA" --pinfeed "$(PINFEED)" --cache "$(CACHE)/bench" \
		--ffcv-python "$(FFCV_PYTHON)" $(BENCH_ARGS)

bench-python-costs: bench-data bench-program peers-env ## Measure the Python package's use of the GIL and of memory
	$(WITH_PEERS) benches/python_costs.py -- "$$PINFEED_BENCH_DATA"

bench-tables: peers-env ## Write the tables and the chart again from benches/results.json
	$(COMPARE) $(BENCH_ARGS)

fidelity: bench-data bench-program peers-env ## Compare pixels with Pillow's and torchvision's on DATA=path
	env -u LD_LIBRARY_PATH "$(PEERS_PYTHON)" benches/fidelity.py --pinfeed "$(PINFEED)" -- "$$PINFEED_BENCH_DATA"

bench-data:
	@test -d "$$PINFEED_BENCH_DATA" || \
		{ echo "DATA=$$PINFEED_BENCH_DATA is not a folder; give DATA=path, a folder of photographs" >&2; exit 1; }

bench-program:
	cargo build --release --package pinfeed-cli
	$(call unpacked-wheel,release)

peers-env:
ifndef PEERS_ENV
	@$(INSTALL) "$(CACHE)/peers" $(PEER_PACKAGES)
endif

# FFCV compiles against the system's OpenCV and libjpeg-turbo. The comparison goes on without it.
ffcv-env:
ifndef FFCV_ENV
	@if pkg-config --exists opencv4 libturbojpeg 2>/dev/null; then \
		$(INSTALL) "$(CACHE)/ffcv" $(FFCV_PACKAGES) || echo "note: FFCV could not be installed" >&2; \
	else \
		echo "note: FFCV needs system libraries: apt-get install --no-install-recommends $(FFCV_LIBRARIES)" >&2; \
	fi
endif
