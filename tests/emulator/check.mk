# make check-emulator: runs the tests on the emulated GPU, as a card with waves of 64 and as a Hopper chip.

EMULATOR := $(abspath $(TARGET))/emulator
EMULATED_CASES ?= 0.05
EMULATED := ANYROC_BACKEND=cuda ANYROC_CUDA_PATH=$(EMULATOR) ANYROC_CACHE_DIR=$(EMULATOR)/cache \
	ANYROC_SKIP_SOLVERS=cudnn,cublas ANYROC_TEST_CASES=$(EMULATED_CASES)

.PHONY: check-emulator

# Kernels link to the emulator by its soname, which the process then has loaded already.
$(EMULATOR)/libcuda.so.1: $(wildcard tests/emulator/*.cpp tests/emulator/*.h)
	@mkdir -p $(@D)
	cp $(filter %.h,$^) $(@D)
	$(CXX) -std=c++17 -O1 $(STRICT) -shared -fPIC -Wl,-soname,libanyroc_emulator.so $(filter %.cpp,$^) -ldl -o $@
	ln -sf $(@F) $(@D)/libnvrtc.so.13

check-emulator: test-bundle $(EMULATOR)/libcuda.so.1
	$(EMULATED) EMULATOR_WAVE=64 $(BUNDLE)/each/solvers --quiet
	$(EMULATED) EMULATOR_CAPABILITY=90 $(BUNDLE)/each/solvers --quiet convolution::f convolution::backward_weights_f gemm::f16
	$(EMULATED) EMULATOR_CAPABILITY=90 $(BUNDLE)/each/gemm_extremes
	for test in hip_runtime hip_host_work hip_capture capture_refusals hip_modules graph_replay extents every_export fuzz_finds; do $(EMULATED) $(BUNDLE)/each/$$test || exit; done
	for test in graph_replay managed_memory; do $(EMULATED) EMULATOR_LIMITED=1 $(BUNDLE)/each/$$test || exit; done
	for test in managed_memory stream_networks out_of_memory processes threads flat_memory; do $(EMULATED) $(BUNDLE)/each/$$test || exit; done
