# The examples against their twins in PyTorch. The Makefile includes this, and gives it CACHE, INSTALL, PROFILE
# and libtorch; bench.mk gives it TORCH_PACKAGES and the check of DATA.
#
#   TWIN_ARGS  options for compare-cifar10, such as "--seeds 3 --epochs 10"
#   PEERS_ENV  a Python environment of your own that has TWIN_PACKAGES; nothing is installed into it

TWIN_PACKAGES = $(TORCH_PACKAGES) safetensors
EXAMPLES := $(or $(CARGO_TARGET_DIR),target)/$(PROFILE:dev=debug)
TWINS_PYTHON := env -u LD_LIBRARY_PATH "$(or $(PEERS_ENV),$(CACHE)/twins)/bin/python"

.PHONY: compare-cifar10 compare-resnet twins-env

# Through the environment, a path reaches the program as it was typed.
compare-cifar10 compare-resnet: export PINFEED_BENCH_DATA := $(patsubst ~/%,$(HOME)/%,$(value DATA))
compare-resnet: export PINFEED_WEIGHTS := $(patsubst ~/%,$(HOME)/%,$(or $(value WEIGHTS),model.safetensors))

compare-cifar10: bench-data libtorch twins-env ## Train on the CIFAR-10 in DATA=path through pinfeed and PyTorch
	cargo build --profile $(PROFILE) --package pinfeed-examples --bin cifar10
	$(TWINS_PYTHON) benches/twins/cifar10_seeds.py "$(EXAMPLES)/cifar10" "$$PINFEED_BENCH_DATA" $(TWIN_ARGS)

compare-resnet: bench-data libtorch twins-env ## Compare the ResNet-18 in WEIGHTS=file with torchvision's on DATA=path
	cargo build --profile $(PROFILE) --package pinfeed-examples --bin evaluate
	$(TWINS_PYTHON) benches/twins/resnet18.py -- "$(EXAMPLES)/evaluate" "$$PINFEED_WEIGHTS" "$$PINFEED_BENCH_DATA"

twins-env:
ifndef PEERS_ENV
	@$(INSTALL) "$(CACHE)/twins" $(TWIN_PACKAGES)
endif
