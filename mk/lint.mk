# make lint         runs lint-rust, lint-headers and lint-kernels. The last downloads clang-format, with pip.
# make lint-python  checks the package, the benchmarks and the examples with ruff and mypy

# jit/ holds the headers for a program's own kernels, which only NVRTC can parse.
KERNEL_SOURCES := $(shell find crates/gpu/src -name jit -prune -o \( -name '*.hip' -o -name '*.h' \) -print)
# Pinned, since its versions format differently.
CLANG_FORMAT := .cache/clang-format-20/clang_format/data/bin/clang-format
PYTHON_SOURCES := python benches examples-c/tools examples/python

.PHONY: lint lint-rust lint-headers lint-kernels lint-python format-kernels

lint: lint-rust lint-headers lint-kernels

# The crates are internal, so their docs are read with the private items and may link to those.
lint-rust:
	$(CARGO) fmt --all --check
	$(CARGO) clippy --release --all-targets -- -D warnings
	RUSTDOCFLAGS='-D warnings -A rustdoc::private-intra-doc-links' $(CARGO) doc --release --no-deps --document-private-items
	cp Cargo.lock fuzz
	$(CARGO) check --manifest-path fuzz/Cargo.toml --target-dir $(FUZZ)

lint-headers:
	$(CC) -std=c99 -pedantic $(STRICT) -fsyntax-only -x c $(filter %.h,$(HEADERS))
	$(CXX) -std=c++11 -pedantic $(STRICT) -fsyntax-only -x c++ $(HEADERS)

# Each file must parse alone, as the emulator would compile it, with both wave sizes.
lint-kernels: | $(CLANG_FORMAT)
	@$(CLANG_FORMAT) --dry-run -Werror $(KERNEL_SOURCES)
	@for file in $(KERNEL_SOURCES:crates/gpu/src/%=%); do for wave in 32 64; do \
		echo "#include \"$$file\"" | $(CXX) -std=c++17 -fsyntax-only -DWAVE=$$wave -Werror=undef -Wno-invalid-offsetof \
			-Wno-attributes -Icrates/gpu/src -include tests/fakes/emulator/device.h -x c++ - || exit; \
	done; done

format-kernels: | $(CLANG_FORMAT)
	@$(CLANG_FORMAT) -i $(KERNEL_SOURCES)

$(CLANG_FORMAT):
	python3 -m pip install --quiet --target .cache/clang-format-20 'clang-format==20.1.*'

lint-python:
	scripts/python-with ruff -m ruff format --check $(PYTHON_SOURCES)
	scripts/python-with ruff -m ruff check $(PYTHON_SOURCES)
	scripts/python-with "mypy numpy" -m mypy --cache-dir .cache/mypy --disallow-untyped-defs --ignore-missing-imports $(PYTHON_SOURCES)
