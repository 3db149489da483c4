# The tests that go through every export get the list of them from the headers.

SWEEPS := $(call builds_of,every_export call_sequences)

$(TARGET)/tests-c/interface.inc: tests/conformance/interface/list $(HEADERS)
	@mkdir -p $(@D)
	@CC='$(CC)' $< --names | sed 's/.*/"&",/' > $@

$(SWEEPS): $(TARGET)/tests-c/interface.inc $(wildcard tests/c/exports/*.h)
$(SWEEPS): private STRICT += -I$(TARGET)/tests-c

# make check-netlib and make check-rocblas: see the scripts in tests/conformance/blas. Both download their test programs.

NETLIB_DIR ?= .cache/netlib
NETLIB_BUILD := $(TARGET)/netlib
# For example ROCBLAS_TEST="--only '^trsm' --sample 100 --tier pre_checkin".
ROCBLAS_TEST ?=
ROCBLAS_TESTS_DIR ?= .cache/rocblas-tests-7.2

.PHONY: check-netlib check-rocblas

$(NETLIB_DIR)/usr:
	mkdir -p $(@D)
	cd $(@D) && apt-get download libblas-test && dpkg-deb -x libblas-test_*.deb .

$(NETLIB_BUILD)/libblas.so.3: tests/conformance/blas/fortran.c $(HEADERS) | $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) -std=c99 $(STRICT) $(CFLAGS) -shared -fPIC $< -o $@ $(LINK) -Wl,-rpath,$(CURDIR)/dist/lib

check-netlib: all $(NETLIB_BUILD)/libblas.so.3 | $(NETLIB_DIR)/usr
	tests/conformance/blas/netlib $(NETLIB_DIR)/usr/lib/*/blas $(NETLIB_BUILD)

$(ROCBLAS_TESTS_DIR)/run:
	tests/conformance/rocm/get-rocm $(@D) --rocblas-tests

check-rocblas: all | $(ROCBLAS_TESTS_DIR)/run
	tests/conformance/blas/rocblas_test.py $(ROCBLAS_TESTS_DIR) $(LIBRARY) $(ROCBLAS_TEST)

# make check-dropin: see tests/packaging/dropin/check. make check-manual: see tests/packaging/manual.

MANUAL_PAGES ?= README.md docs/getting-started.md docs/porting.md docs/languages.md

.PHONY: check-dropin check-manual

check-dropin: package $(TRAIN) $(if $(shell command -v $(MPICC)),$(TRAIN)-mpi)
	+@CARGO=$(CARGO) tests/packaging/dropin/check $(TARGET) $(TARGET)/$(PACKAGE).tar.gz

check-manual:
	+@PATH="$$(scripts/python-with numpy -c 'import os, sys; print(os.path.dirname(sys.executable))'):$$PATH" \
		tests/packaging/manual $(MANUAL_PAGES)
