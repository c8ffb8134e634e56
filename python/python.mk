# The Python package. The Makefile includes this, and gives it CACHE, INSTALL, PROFILE and libtorch.
#
#   PYTEST_ARGS  options for pytest, such as "-k resume"

TARGET_DIR := $(abspath $(or $(CARGO_TARGET_DIR),target))
MATURIN := maturin==1.17.1
PYTEST_PACKAGES := torch==$(TORCH_VERSION) torchvision==0.26.0 timm==1.0.32 lightning==2.6.6 accelerate==1.16.0 \
	transformers==5.27.1 torchdata==0.11.0 jax pytest pillow numpy

# $(call unpacked-wheel,PROFILE) builds the wheel, and unpacks it into $(TARGET_DIR)/python/PROFILE.
define unpacked-wheel
@$(INSTALL) "$(CACHE)/maturin" $(MATURIN)
rm -rf "$(TARGET_DIR)/python/$(1)"
"$(CACHE)/maturin/bin/maturin" build --quiet --profile $(1) --out "$(TARGET_DIR)/python/$(1)"
python3 -m zipfile --extract "$(TARGET_DIR)/python/$(1)"/pinfeed-*.whl "$(TARGET_DIR)/python/$(1)"
endef

.PHONY: wheel test-python wheel-test

wheel: ## Build the Python package, as target/wheels/pinfeed-*.whl
	$(call unpacked-wheel,$(PROFILE))
	mkdir -p "$(TARGET_DIR)/wheels" && rm -f "$(TARGET_DIR)/wheels"/pinfeed-*.whl
	mv "$(TARGET_DIR)/python/$(PROFILE)"/pinfeed-*.whl "$(TARGET_DIR)/wheels"

# The tests' environment borrows the gigabytes of torch from that of libtorch.
test-python: export PYTHONPATH := $(TARGET_DIR)/python/dev$(if $(TORCH_VENV),:$(TORCH_VENV)/packages)
test-python: libtorch s3-server ## Run the Python package's tests on a development wheel
	@$(INSTALL) "$(CACHE)/pytest" $(PYTEST_PACKAGES)
	$(call unpacked-wheel,dev)
	cargo build --package cuda-simulator
	env -u LD_LIBRARY_PATH -u PYTHONDONTWRITEBYTECODE "$(CACHE)/pytest/bin/python" -m pytest $(PYTEST_ARGS)

# The two ends of what is published for Python 3.11.
OLDEST_TORCH_PACKAGES := torch==1.13.0 "numpy<2"
NEWEST_TORCH_PACKAGES := torch==2.16.0 torchvision

# $(call train-with,ENVIRONMENT,PACKAGE)
train-with = cd "$(CACHE)/$(1)" && unset LD_LIBRARY_PATH && \
	bin/python -m pip install --quiet --disable-pip-version-check --force-reinstall --no-deps $(2) && \
	bin/python "$(CURDIR)/python/tests/installed.py"

wheel-test: export CARGO_TARGET_DIR := $(TARGET_DIR)
wheel-test: wheel ## Install the wheel beside the oldest and the newest torch, and from git beside numpy alone
	@$(INSTALL) "$(CACHE)/oldest-torch" $(OLDEST_TORCH_PACKAGES)
	@$(INSTALL) "$(CACHE)/newest-torch" $(NEWEST_TORCH_PACKAGES)
	@$(INSTALL) "$(CACHE)/numpy" numpy
	$(call train-with,oldest-torch,"$(TARGET_DIR)/wheels"/pinfeed-*.whl)
	$(call train-with,newest-torch,"$(TARGET_DIR)/wheels"/pinfeed-*.whl)
	$(call train-with,numpy,"git+file://$(CURDIR)")
