# The front door. CMake does the building; tools/deps.sh fetches what it needs into .deps.
DEPS := $(CURDIR)/.deps
CMAKE := $(DEPS)/build/bin/cmake
CTEST := $(DEPS)/build/bin/ctest --output-on-failure --no-tests=error
PYTHON := $(DEPS)/test/bin/python
JOBS ?= $(shell getconf _NPROCESSORS_ONLN)
MAKEFLAGS += --no-print-directory

# $(call build,FOLDER,CMAKE_OPTIONS,TARGETS)
define build
@tools/deps.sh build
@test -f $(1)/Makefile || $(CMAKE) -S . -B $(1) -G "Unix Makefiles" --log-level=WARNING \
	-DCMAKE_PREFIX_PATH="$(DEPS)/build" -DPKG_CONFIG_EXECUTABLE="$(DEPS)/build/bin/pkg-config" \
	-DCMAKE_TARGET_MESSAGES=OFF -DCMAKE_RULE_MESSAGES=OFF -DINFERMETER_TESTS=ON $(2)
@$(CMAKE) --build $(1) -j $(JOBS) --target cmake_check_build_system
@$(CMAKE) --build $(1) -j $(JOBS) --target $(3)
endef

.PHONY: program everything install portable package wheel reference demo quick test test-large sanitize cross fuzz bench lint format clean

program:
	$(call build,build,,infermeter)

everything:
	$(call build,build,,all)

# make install [PREFIX=DIR] [DESTDIR=DIR] [COMPONENT=program|library]
PREFIX ?= /usr/local
INSTALLING = --strip --prefix "$(PREFIX:~/%=$(HOME)/%)" $(COMPONENT:%=--component %)
install:
	$(call build,build,,installable)
	$(CMAKE) --install build $(INSTALLING)

# The same, built to run on older systems too. The archive and the wheel hold this.
portable:
	@test "$$(uname)" != Linux || tools/deps.sh portable
	$(call build,build/portable,-DINFERMETER_TESTS=OFF --toolchain cmake/portable.cmake,installable)
	$(CMAKE) --install build/portable $(INSTALLING)

VERSION := $(shell awk '/^project/ { print $$3 }' CMakeLists.txt)
ARCHIVE := infermeter-$(VERSION)-$(shell uname -sm | tr 'A-Z ' a-z-)
package:
	rm -rf build/package
	@$(MAKE) portable DESTDIR= COMPONENT= PREFIX="$(CURDIR)/build/package/$(ARCHIVE)"
	tar -czf build/$(ARCHIVE).tar.gz -C build/package $(ARCHIVE)

wheel:
	python3 -m pip wheel --quiet --no-deps --wheel-dir build .

reference:
	$(call build,build,,infermeter-manual)
	build/infermeter-manual markdown docs/command-line.md

demo: program
	python3 examples/make_demo_models.py build/demo
	cd build/demo && ../infermeter keyword_fp32.onnx keyword_int8.onnx --atol 0.1

quick: PYTEST_FLAGS = -m "not slow and not large"
quick test: everything
	@tools/deps.sh test
	$(CTEST) --test-dir build -j $(JOBS)
	$(PYTHON) -m pytest -q -n $(JOBS) --dist loadfile $(PYTEST_FLAGS)

test-large: everything
	@tools/deps.sh test large
	$(PYTHON) -m pytest -q -m large $(PYTEST_FLAGS)

sanitize:
	$(call build,build/sanitize,-DINFERMETER_SANITIZE=ON -DCMAKE_BUILD_TYPE=Debug,unit_tests)
	$(CTEST) --test-dir build/sanitize -j $(JOBS)

cross:
	@JOBS=$(JOBS) tools/cross.sh

# make fuzz TARGET=onnx [SECONDS=600]
SECONDS ?= 600
fuzz:
	$(call build,build/fuzzing,-DINFERMETER_FUZZ=ON -DCMAKE_C_COMPILER=clang,fuzz_$(TARGET))
	mkdir -p build/fuzzing/corpus/$(TARGET)
	build/fuzzing/fuzz/fuzz_$(TARGET) -max_total_time=$(SECONDS) -timeout=10 \
		-artifact_prefix=build/fuzzing/ build/fuzzing/corpus/$(TARGET) fuzz/corpus/$(TARGET)

# make bench [PARTS="same overhead"] [TRIALS=10]; PARTS=--table prints the last figures again
bench: everything
	@tools/deps.sh test bench
	$(PYTHON) bench/run.py $(if $(TRIALS),--trials $(TRIALS)) $(PARTS)

# make lint [FILES="src/base/*.c"]
lint format: everything
	@tools/deps.sh lint
	@tools/lint.sh $@ $(FILES)

clean:
	rm -rf build
