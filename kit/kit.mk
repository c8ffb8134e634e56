# The GPU kit. The Makefile includes this, and gives it CACHE, INSTALL, PROFILE and libtorch.

KIT_TARGET := $(or $(CARGO_TARGET_DIR),target)
PACK_KIT := python3 kit/pack.py --torch $(TORCH_VERSION)

.PHONY: gpu-kit check-gpu-kit

gpu-kit: libtorch ## Pack the bundle that tests and measures pinfeed on a machine with a GPU and no Rust
	$(PACK_KIT) --out "$(KIT_TARGET)/pinfeed-gpu-kit.tar.gz" --profile $(PROFILE) \
		-- --package pinfeed-kit --package pinfeed-tch

# It selects what `make test` does, so that next to nothing is compiled again. The PATH holds only the
# Python environment of the wheel in LIBTORCH, and so no cargo. Our own environment borrows torchvision.
check-gpu-kit: libtorch ## Run the bundle's short form on the CPU, outside the checkout and without cargo
ifdef TORCH_VENV
	@$(INSTALL) "$(CACHE)/torchvision" --no-deps torchvision==0.26.0 pillow numpy
endif
	cd kit && python3 -m unittest --quiet tests/test_script.py
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && \
	$(PACK_KIT) --out "$$folder/kit.tar.gz" --profile dev -- --workspace --all-features && \
	programs=$$(realpath "$(LIBTORCH)/../../../../bin") && cd "$$folder" && tar -xzf kit.tar.gz && \
	env -i PATH="$$programs" CUDA_VISIBLE_DEVICES= $(if $(TORCH_VENV),PYTHONPATH="$(CACHE)/torchvision/packages") \
		pinfeed-gpu-kit/run.py
