PYTHON ?= python3

.PHONY: test check release

test: ## Run the unit tests
	$(PYTHON) -B -m unittest

check: ## Check the indentation of every file
	$(PYTHON) -m tabnanny .

release: ## Pack the library into dist/bills.zip
	mkdir -p dist
	$(PYTHON) -m zipfile -c dist/bills.zip bills.py
