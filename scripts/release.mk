# The checks before a release. The Makefile includes this, and gives it CACHE, INSTALL and libtorch.

# The two ends of the range of tch in Cargo.toml. The oldest is that of Cargo.lock and TORCH_VERSION.
OLDEST_TCH := 0.24
NEWEST_TCH := 0.27
NEWEST_TORCH := 2.15.0

MSRV := $(shell sed -n 's/^rust-version = "\(.*\)"/\1/p' Cargo.toml)
MSRV_CARGO ?= rustup run --install $(MSRV) cargo

.PHONY: install-test msrv deny semver

install-test: libtorch ## Package the crates, then use, install and document them outside the checkout
	@$(INSTALL) "$(CACHE)/torch-$(NEWEST_TORCH)" torch==$(NEWEST_TORCH)
	python3 scripts/install_test/check.py --target-dir "$(CACHE)/install-test" --oldest $(OLDEST_TCH) "$(LIBTORCH)" \
		--newest $(NEWEST_TCH) "$(CACHE)/torch-$(NEWEST_TORCH)/packages/torch"

# candle 0.11.1 needs a newer Rust and does not say so. So a project of its own checks ours with 0.11.0.
OLD_CANDLE := $(CACHE)/msrv/candle
msrv: ## Check all but pinfeed-burn with the oldest Rust that they declare, from rustup or MSRV_CARGO=path
	$(MSRV_CARGO) check --locked --workspace --all-features --features tch/doc-only --target-dir "$(CACHE)/msrv"
	rm -rf "$(OLD_CANDLE)" && $(MSRV_CARGO) new --quiet --lib --vcs none "$(OLD_CANDLE)"
	printf 'candle-core = "=0.11.0"\npinfeed-candle.path = "%s"\n' "$(CURDIR)/frameworks/candle" >> "$(OLD_CANDLE)/Cargo.toml"
	$(MSRV_CARGO) check --manifest-path "$(OLD_CANDLE)/Cargo.toml" --target-dir "$(CACHE)/msrv"

deny: ## Check the dependencies' licences, bans, sources and advisories, or only those in CHECKS=names
	@$(call cargo-tool,deny) check $(CHECKS)

# As a minor release, whatever the versions say: before 1.0, a new minor version would excuse any break.
SEMVER := $(CACHE)/semver
semver: ## Check that nothing that pinfeed exports has broken since the git revision BASELINE=rev
	rm -rf "$(SEMVER)/baseline" && mkdir -p "$(SEMVER)/baseline"
	git archive --output "$(SEMVER)/baseline.tar" "$(or $(BASELINE),$(error give a git revision, as in BASELINE=v0.1.0))"
	tar --extract --touch --file "$(SEMVER)/baseline.tar" --directory "$(SEMVER)/baseline"
	python3 scripts/public_api.py "$(SEMVER)/baseline" "$(SEMVER)/baseline.json" --target-dir "$(SEMVER)/target"
	python3 scripts/public_api.py . "$(SEMVER)/current.json" --target-dir "$(SEMVER)/target"
	@$(call cargo-tool,semver-checks) --release-type minor \
		--baseline-rustdoc "$(SEMVER)/baseline.json" --current-rustdoc "$(SEMVER)/current.json"
