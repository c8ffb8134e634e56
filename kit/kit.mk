# The GPU kit. The Makefile includes this, and gives it CACHE, INSTALL, PROFILE and libtorch.

KIT_ARCHIVE := $(or $(CARGO_TARGET_DIR),target)/pinfeed-gpu-kit.tar.gz

# Our own environment borrows torchvision. Naming the parts makes it a failure to skip one.
ifdef TORCH_VENV
REHEARSAL_VARIABLES := PYTHONPATH="$(CACHE)/torchvision/packages"
REHEARSAL_OPTIONS := --only tests,tch,copy,resident,dataloader,python
endif

.PHONY: gpu-kit test-gpu-kit check-gpu-kit

gpu-kit: libtorch wheel ## Pack the bundle that tests and measures pinfeed on a machine with a GPU and no Rust
	python3 kit/pack.py --torch $(TORCH_VERSION) --profile $(PROFILE) --out "$(KIT_ARCHIVE)" \
		--wheel "$(TARGET_DIR)/wheels"/pinfeed-*.whl

test-gpu-kit: ## Test the kit's script, with stand-ins for the GPU and the programs
	cd kit && python3 -m unittest discover --quiet --start-directory tests

# The PATH holds only the Python environment of the wheel in LIBTORCH, and so no cargo.
check-gpu-kit: test-gpu-kit gpu-kit ## Also run the packed bundle's short form on the CPU, outside the checkout
ifdef TORCH_VENV
	@$(INSTALL) "$(CACHE)/torchvision" --no-deps torchvision==0.26.0 pillow numpy
endif
	folder=$$(mktemp -d) && trap 'rm -rf "$$folder"' EXIT && tar -xzf "$(KIT_ARCHIVE)" -C "$$folder" && \
	programs=$$(realpath "$(LIBTORCH)/../../../../bin") && cd "$$folder" && \
	env -i PATH="$$programs" CUDA_VISIBLE_DEVICES= $(REHEARSAL_VARIABLES) pinfeed-gpu-kit/run.py $(REHEARSAL_OPTIONS)
