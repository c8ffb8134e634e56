# The Makefile includes this.

.PHONY: check-modules

check-modules: ## Check that no crate's modules depend on each other in a circle
	python3 -m unittest --quiet scripts/tests/test_check_modules.py
	python3 scripts/check_modules.py
