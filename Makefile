# Each target does its own set-up. It needs Rust, a C++ compiler, and Python 3.10 or later with venv.

CACHE ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/pinfeed
INSTALL := scripts/install_venv.sh
PROFILE ?= release
# Under `make --jobs`, cargo would look for a job server that make does not hand it.
unexport MAKEFLAGS MFLAGS

# The version that tch in Cargo.lock is built for. Set LIBTORCH to use a libtorch of your own.
TORCH_VERSION := 2.11.0
ifeq ($(LIBTORCH),)
TORCH_VENV := $(CACHE)/torch-$(TORCH_VERSION)
override LIBTORCH := $(TORCH_VENV)/packages/torch
endif
export LIBTORCH
export LD_LIBRARY_PATH := $(LIBTORCH)/lib$(if $(LD_LIBRARY_PATH),:$(LD_LIBRARY_PATH))

LINTERS := ruff==0.17.8 mypy==2.5.0 numpy
PYTHON_FILES = $(shell git ls-files --cached --others --exclude-standard '*.py' '*.pyi')
TYPED_PYTHON_FILES = $(foreach file,$(PYTHON_FILES),$(if $(findstring /tests/,/$(file)),,$(file)))

# NVRTC 12.0 writes PTX that every CUDA 12 and 13 driver takes. The newer ptxas knows the newer GPUs.
PTX_TOOLS := --no-deps nvidia-cuda-nvrtc-cu12==12.0.140 nvidia-cuda-nvcc==13.0.88
COMPILE_PTX := printf '%s\n' crates/pinfeed-cuda/src/kernel/*.cu | \
	xargs -n 1 "$(CACHE)/ptx/bin/python" scripts/compile_ptx.py "$(CACHE)/ptx/packages"

# $(call cargo-tool,NAME) is `cargo NAME`, from the PATH or else installed into the cache.
cargo-tool = export PATH="$$PATH:$(CACHE)/tools/bin"; \
	command -v cargo-$(1) >/dev/null || cargo install --locked --root "$(CACHE)/tools" cargo-$(1) && cargo $(1)

.PHONY: help demo test test-rust test-gpu soak lint ptx check-ptx libtorch ptx-tools

help:
	@sed -n 's/^\([a-z0-9-]*\):.*## \(.*\)/make \1\t\2/p' $(MAKEFILE_LIST) | expand -t 20

# Through the environment, a path reaches the program as it was typed.
demo: export PINFEED_DEMO_DATA := $(if $(filter ~/%,$(value DATA)),$(patsubst ~/%,$(HOME)/%,$(value DATA)),$(value DATA))
demo: libtorch ## Train a small network on drawn pictures, or on the class folders in DATA=path
	cargo run --profile $(PROFILE) --package pinfeed-examples --bin demo -- $${PINFEED_DEMO_DATA:+"$$PINFEED_DEMO_DATA"}

test: test-rust test-frameworks test-python ## Run every test that needs no GPU, those on the simulated driver included

test-rust: libtorch ## Run only those in Rust, but for candle's and burn's
	cargo test --workspace --all-features --no-fail-fast
	cargo test --manifest-path examples/own_backend/Cargo.toml --target-dir target

test-gpu: libtorch ## Run the tests that need an NVIDIA GPU
	cargo test --package pinfeed-tch --features omit-waits --test tensors -- --ignored --test-threads 1

soak: ## Run a million steps and drop a thousand loaders, watching memory, threads and descriptors
	PINFEED_SOAK=1 cargo test --package pinfeed --no-default-features --test process -- --nocapture

lint: libtorch check-modules lint-frameworks ## Check the formatting and the lints of Rust and Python, and the links of the rustdoc
	cargo fmt --all --check
	cargo clippy --workspace --all-targets --all-features -- -D warnings
	RUSTDOCFLAGS="-D warnings" cargo doc --workspace --all-features --lib --no-deps
	scripts/check_features.sh
	set -e; for outside in fuzz examples/own_backend; do \
		cargo fmt --manifest-path $$outside/Cargo.toml --check; \
		cargo clippy --manifest-path $$outside/Cargo.toml --target-dir target --all-targets --all-features -- -D warnings; \
	done
	@$(INSTALL) "$(CACHE)/lint" $(LINTERS)
	"$(CACHE)/lint/bin/ruff" check $(PYTHON_FILES)
	"$(CACHE)/lint/bin/ruff" format --check $(PYTHON_FILES)
	"$(CACHE)/lint/bin/mypy" --strict $(TYPED_PYTHON_FILES)

ptx: ptx-tools ## Compile the kernels again, and check the result with ptxas
	$(COMPILE_PTX)

check-ptx: ptx-tools ## Check that each kernel's PTX is what its source compiles to
	$(COMPILE_PTX) --check

ptx-tools:
	@$(INSTALL) "$(CACHE)/ptx" $(PTX_TOOLS)

libtorch:
ifdef TORCH_VENV
	@$(INSTALL) "$(TORCH_VENV)" torch==$(TORCH_VERSION)
endif
	@test -e "$(LIBTORCH)/lib/libtorch_cpu.so" || { echo "LIBTORCH=$(LIBTORCH) has no lib/libtorch_cpu.so" >&2; exit 1; }

# Other folders add their own targets.
-include */*.mk
