# What goes into dist/, and from there into an install or a tarball. No file in it holds an absolute path.

ROCM := dist/lib/anyroc/rocm
PACKAGE = anyroc-$(VERSION)-$(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))-linux

# $(call rocm_library,CMAKE PACKAGE,HEADER WITH ITS VERSION,SONAMES) adds one of ROCm's libraries. The newest soname is last.
define rocm_library
ROCM_PACKAGES += $(1)
$(1)_VERSION_HEADER := $(2)
SONAMES += $(3)
NEWEST += $(lastword $(3))
endef
$(eval $(call rocm_library,hip,host/hip/hip_runtime_api.h,libamdhip64.so.6 libamdhip64.so.7))
$(eval $(call rocm_library,hip-lang,host/hip/hip_runtime_api.h,))
$(eval $(call rocm_library,hiprtc,host/hip/hip_runtime_api.h,libhiprtc.so.6 libhiprtc.so.7))
$(eval $(call rocm_library,rocblas,rocblas/rocblas.h,librocblas.so.4 librocblas.so.5))
$(eval $(call rocm_library,hipblas,hipblas/hipblas.h,libhipblas.so.2 libhipblas.so.3))
$(eval $(call rocm_library,hipblas-common,hipblas-common/hipblas-common.h,))
$(eval $(call rocm_library,hipblaslt,hipblaslt/hipblaslt.h,libhipblaslt.so.0 libhipblaslt.so.1))
$(eval $(call rocm_library,miopen,miopen/miopen.h,libMIOpen.so.1))

# These are headers of the toolchain, and have its version.
HEADER_PACKAGES := hipcub rocprim rocthrust
HEADER_PACKAGES_VERSION := 4.2.0
# hipcc's other names.
COMPILERS := bin/amdclang bin/amdclang++ $(addprefix llvm/bin/,clang clang++ amdclang amdclang++)

# On an AMD GPU a program gets the jump libraries other than HIP's: all of them, or some by a folder for each.
ABOVE_HIP := $(filter-out libamdhip64% libhiprtc%,$(SONAMES) $(basename $(NEWEST)))
SUBSETS := $(foreach file,$(ABOVE_HIP),$(ROCM)/lib-no-hip/$(file) $(ROCM)/only-$(firstword $(subst ., ,$(file)))/$(file))

ROCM_HEADERS := $(filter-out anyroc.h,$(patsubst host/%,%,$(HEADERS:include/anyroc/%=%)))
MANUAL := README.md CHANGELOG.md CONTRIBUTING.md $(wildcard docs/*.md docs/*.svg examples-c/*.c examples-c/support/*) \
	$(shell find examples \( -name target -o -name build -o -name __pycache__ \) -prune -o -type f -print)

DIST := $(LIBRARY) dist/bin/anyroc $(addprefix dist/,$(HEADERS)) \
	dist/lib/pkgconfig/anyroc.pc $(addprefix dist/lib/cmake/anyroc/anyroc-config,.cmake -version.cmake) \
	$(addprefix dist/share/anyroc/,$(MANUAL)) \
	$(addprefix $(ROCM)/lib/,$(SONAMES) $(basename $(NEWEST))) \
	$(SUBSETS) \
	$(addprefix $(ROCM)/include/,$(ROCM_HEADERS)) \
	$(addprefix $(ROCM)/,bin/hipcc bin/hipconfig $(COMPILERS)) $(addprefix $(ROCM)/lib/cmake/,anyroc-rocm.cmake hip/FindHIP.cmake) \
	$(foreach name,$(ROCM_PACKAGES) $(HEADER_PACKAGES),$(addprefix $(ROCM)/lib/cmake/$(name)/$(name)-config,.cmake -version.cmake))

# The list of installed files, relative to the prefix. An upgrade adds to it, so it also names what older versions left.
MANIFEST := share/anyroc/manifest

.PHONY: install uninstall package

all: $(DIST)

install: all
	mkdir -p "$(DESTDIR)$(PREFIX)"
	cp -RP --remove-destination dist/. "$(DESTDIR)$(PREFIX)"
	find dist ! -type d -printf '%P\n' >> "$(DESTDIR)$(PREFIX)/$(MANIFEST)"
	cd "$(DESTDIR)$(PREFIX)" && sort -u -o $(MANIFEST) $(MANIFEST)

# Folders that other packages share, such as bin/, stay even if they are empty.
uninstall:
	@test -f "$(DESTDIR)$(PREFIX)/$(MANIFEST)" || { echo "anyroc is not installed in $(DESTDIR)$(PREFIX)" >&2; exit 1; }
	cd "$(DESTDIR)$(PREFIX)" && xargs -d '\n' rm -f -- < $(MANIFEST) && rm $(MANIFEST)
	cd "$(DESTDIR)$(PREFIX)" && for folder in include lib lib/cmake share; do \
		test ! -d $$folder/anyroc || find $$folder/anyroc -type d -empty -delete || exit; \
	done

package: all
	tar -czf $(TARGET)/$(PACKAGE).tar.gz --owner=0 --group=0 --transform 's,^dist,$(PACKAGE),S' dist

$(LIBRARY): cargo
	@cmp -s $(TARGET)/release/libanyroc.so $@ || install -D $(TARGET)/release/libanyroc.so $@
	@ln -sf $(@F) $(@D)/libanyroc.so

dist/bin/anyroc $(ROCM)/bin/hipcc: cargo
	@cmp -s $(TARGET)/release/$(@F) $@ || install -D $(TARGET)/release/$(@F) $@

copy = @install -D -m $(if $(findstring /bin/,$@),755,644) $< $@
# $(call with_version,VERSION) fills the template in.
with_version = @mkdir -p $(@D) && sed 's/@VERSION@/$(1)/' $< > $@
# $(call version_in,HEADER) joins the parts of a header's version with dots.
version_in = $(shell sed -nE 's/^.define \w+VERSION_?(MAJOR|MINOR|PATCH) ([0-9])/\2/Ip' include/anyroc/$(1) | paste -sd.)

dist/include/%: include/%
	$(copy)

dist/share/anyroc/%: %
	$(copy)

dist/lib/pkgconfig/anyroc.pc: packaging/anyroc.pc.in Cargo.toml
	$(call with_version,$(VERSION))

dist/lib/cmake/anyroc/anyroc-config.cmake: packaging/cmake/anyroc-config.cmake
	$(copy)

dist/lib/cmake/anyroc/anyroc-config-version.cmake: packaging/cmake/config-version.cmake.in Cargo.toml
	$(call with_version,$(VERSION))

# The folder that is shaped like a ROCm install.

$(addprefix $(ROCM)/lib/,$(SONAMES)): $(LIBRARY) packaging/jump-library packaging/jump.S packaging/hip-versions
	@mkdir -p $(@D)
	@CC='$(CC)' LDFLAGS='$(LDFLAGS)' packaging/jump-library $< $@

$(addprefix $(ROCM)/lib/,$(basename $(NEWEST))): | $(addprefix $(ROCM)/lib/,$(NEWEST))
	@ln -sf $(filter $(@F).%,$(NEWEST)) $@

$(SUBSETS): | $(addprefix $(ROCM)/lib/,$(ABOVE_HIP))
	@mkdir -p $(@D) && ln -sf ../lib/$(@F) $@

# These headers declare the plain names, so that what is built with them is an ordinary ROCm binary.
without_prefix = @mkdir -p $(@D) && sed -E '/^.define (\w+) anyroc_\1$$/d; /^\/\/.* with a prefix/d; s/\<anyroc_(_*hip|_ZN|miopen|rocblas_)/\1/g' $< > $@

$(ROCM)/include/%: include/anyroc/%
	$(without_prefix)

$(ROCM)/include/%: include/anyroc/host/%
	$(without_prefix)

$(ROCM)/bin/%: packaging/rocm/bin/%
	$(copy)

$(addprefix $(ROCM)/,$(COMPILERS)): $(ROCM)/bin/hipcc
	@mkdir -p $(@D) && ln -sf $(if $(findstring /llvm/,$@),../../bin/)hipcc $@

$(ROCM)/lib/cmake/%: packaging/rocm/cmake/%
	$(copy)

$(ROCM)/lib/cmake/%-config-version.cmake: packaging/cmake/config-version.cmake.in $(HEADERS)
	$(call with_version,$(if $($(*F)_VERSION_HEADER),$(call version_in,$($(*F)_VERSION_HEADER)),$(HEADER_PACKAGES_VERSION)))
