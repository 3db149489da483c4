# make python        builds all that python/ needs to run from the checkout
# make wheel         builds the Python package's wheel into target/wheel
# make check-python  installs that wheel outside the checkout and tests it. It downloads PyTorch for the CPU, unless
#                    TORCH_PYTHON names a Python with PyTorch, pytest and expecttest. A GPU there is tested too.
# make check-models  compares five published models with and without anyroc. It downloads them, and needs espeak-ng.

NATIVE := python/anyroc/torch/_native.abi3.so
# It uses Python's stable ABI, so no interpreter is consulted or linked.
on_native = PYO3_NO_PYTHON=1 PYO3_BUILD_EXTENSION_MODULE=1 CARGO_TARGET_DIR=$(abspath $(TARGET))/python \
	$(CARGO) $(1) --manifest-path python/native/Cargo.toml
WHEEL := $(abspath $(TARGET))/wheel
TORCH_ENVIRONMENT := .cache/pytorch-2.13
TORCH_READY := $(TORCH_ENVIRONMENT)/lib/python3.12/site-packages/expecttest
TORCH_PYTHON ?= $(CURDIR)/$(TORCH_ENVIRONMENT)/bin/python
WITH_WHEEL = cd $(WHEEL) && PYTHONPATH=$(WHEEL)/installed
PYTEST = OMP_NUM_THREADS=1 $(TORCH_PYTHON) -m pytest -q -p no:cacheprovider

.PHONY: python native lint-native wheel check-python check-models installed-wheel pytest-samples pytest-rest

python: all native

native:
	$(call on_native,build --release)
	@cmp -s $(TARGET)/python/release/libanyroc_native.so $(NATIVE) || install $(TARGET)/python/release/libanyroc_native.so $(NATIVE)

lint-python: lint-native

lint-native:
	$(call on_native,fmt --check)
	$(call on_native,clippy --release) -- -D warnings

wheel: python
	rm -rf $(WHEEL)
	python3 -m pip wheel --quiet --no-deps --wheel-dir $(WHEEL) .

downloads: $(TORCH_READY)

$(TORCH_READY):
	$(CONDA) create --yes --quiet --prefix $(CURDIR)/$(TORCH_ENVIRONMENT) --override-channels --channel conda-forge \
		python=3.12 pytorch-cpu=2.13 numpy pytest pip
	$(TORCH_ENVIRONMENT)/bin/python -m pip install --quiet expecttest

installed-wheel: wheel | $(if $(filter file,$(origin TORCH_PYTHON)),$(TORCH_READY))
	python3 -m pip install --quiet --no-deps --target $(WHEEL)/installed $(WHEEL)/*.whl

# Two halves, for make -j2.
check-python: pytest-samples pytest-rest

pytest-samples: installed-wheel
	$(WITH_WHEEL) $(TORCH_PYTHON) -m anyroc info > /dev/null
	$(WITH_WHEEL) $(TORCH_PYTHON) $(CURDIR)/examples/python/with_numpy.py
	$(WITH_WHEEL) $(PYTEST) $(addprefix $(CURDIR)/python/tests/test_,samples.py meaning.py numpy.py)

pytest-rest: installed-wheel
	$(WITH_WHEEL) $(PYTEST) $(addprefix $(CURDIR)/python/tests/test_,host.py shortcuts.py compile.py)

check-models: wheel $(PPM)
	python3 -m pip install --quiet --no-deps --target $(WHEEL)/installed $(WHEEL)/*.whl
	espeak-ng -s 140 -w $(WHEEL)/speech.wav 'The quick brown fox jumps over the lazy dog.'
	PYTHONPATH=$(WHEEL)/installed scripts/python-with "timm transformers pillow" python/tests/published.py $(PPM) $(WHEEL)/speech.wav
	PYTHONPATH=$(WHEEL)/installed scripts/python-with timm examples/python/with_torch.py
