# The examples against their twins in PyTorch. The Makefile includes this, and gives it CACHE, INSTALL, PROFILE
# and libtorch; bench.mk gives it TORCH_PACKAGES, PEERS_ENV and the check of DATA.
#
#   TWIN_ARGS  options for the comparison, such as "--seeds 3 --epochs 10"

EXAMPLES := $(or $(CARGO_TARGET_DIR),target)/$(PROFILE:dev=debug)
TWINS_PYTHON := env -u LD_LIBRARY_PATH "$(or $(PEERS_ENV),$(CACHE)/twins)/bin/python"

.PHONY: compare-cifar10 twins-env

# Through the environment, a path reaches the program as it was typed.
compare-cifar10: export PINFEED_BENCH_DATA := $(patsubst ~/%,$(HOME)/%,$(value DATA))

compare-cifar10: bench-data libtorch twins-env ## Train on the CIFAR-10 in DATA=path through pinfeed and PyTorch
	cargo build --profile $(PROFILE) --package pinfeed-examples --bin cifar10
	$(TWINS_PYTHON) benches/twins/cifar10_seeds.py "$(EXAMPLES)/cifar10" "$$PINFEED_BENCH_DATA" $(TWIN_ARGS)

twins-env:
ifndef PEERS_ENV
	@$(INSTALL) "$(CACHE)/twins" $(TORCH_PACKAGES)
endif
