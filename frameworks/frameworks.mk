# candle and burn, which need no libtorch. The Makefile includes this; bench.mk gives it the check of DATA.

BUILDS := $(abspath $(or $(CARGO_TARGET_DIR),target))
IN_FRAMEWORKS := --manifest-path frameworks/Cargo.toml --target-dir "$(BUILDS)/frameworks"
# Naming both keeps their dependencies' features the same, so that those are built once.
BOTH_FRAMEWORKS := $(IN_FRAMEWORKS) --package pinfeed-burn --package pinfeed-candle

# candle's CUDA half with none of its kernels, and with the simulator in place of each of CUDA's libraries.
SIMULATED := $(BUILDS)/frameworks/simulated
CUDA_LIBRARIES := libcuda.so libcuda.so.1 libcudart.so libcublas.so libcublasLt.so libcurand.so libnvrtc.so
WITHOUT_TOOLKIT := NVCC="$(CURDIR)/frameworks/candle/tests/nvcc" CUDA_ROOT="$(SIMULATED)" CUDA_COMPUTE_CAP=80 \
	CUDARC_CUDA_VERSION=12000

.PHONY: test-frameworks test-candle-gpu lint-frameworks bench-burn

test-frameworks: ## Test candle and burn, and candle's CUDA path on the simulated driver
	cargo test $(BOTH_FRAMEWORKS) --no-fail-fast
	cargo build --package cuda-simulator
	mkdir -p "$(SIMULATED)/lib64"
	for library in $(CUDA_LIBRARIES); do ln -sf "$(BUILDS)/debug/libcuda_simulator.so" "$(SIMULATED)/lib64/$$library"; done
	$(WITHOUT_TOOLKIT) LIBRARY_PATH="$(SIMULATED)/lib64" LD_LIBRARY_PATH="$(SIMULATED)/lib64" PINFEED_SIMULATED=1 \
		cargo test $(BOTH_FRAMEWORKS) --features pinfeed-candle/cuda --test cuda

# Apart from the build above, as candle would not notice that its compiler has changed.
test-candle-gpu: ## Test candle's CUDA path on a GPU, which needs the CUDA toolkit
	cargo test --manifest-path frameworks/candle/Cargo.toml --target-dir "$(BUILDS)/candle-gpu" --features cuda --test cuda

lint-frameworks:
	cargo fmt --manifest-path frameworks/Cargo.toml --check --package pinfeed-burn --package pinfeed-candle \
		--package pinfeed-against-burn
	$(WITHOUT_TOOLKIT) cargo clippy $(IN_FRAMEWORKS) --workspace --all-targets --all-features -- -D warnings
	$(WITHOUT_TOOLKIT) RUSTDOCFLAGS="-D warnings" cargo doc $(IN_FRAMEWORKS) --workspace --all-features --lib --no-deps

bench-burn: export PINFEED_BENCH_DATA := $(patsubst ~/%,$(HOME)/%,$(value DATA))
bench-burn: bench-data ## Race burn's own image data set and loader on the JPEGs in DATA=path
	cargo run $(IN_FRAMEWORKS) --release --package pinfeed-against-burn -- "$$PINFEED_BENCH_DATA"
