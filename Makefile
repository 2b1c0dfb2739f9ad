# Each target first installs, or names, whatever it lacks. CMAKE_FLAGS goes to CMake: -DHEDGEROW_CUDA=OFF, for one.
CMAKE_FLAGS ?=
BENCH_FLAGS ?=

.PHONY: build demo tutorial test test-python test-bindings test-sycl dist bench lint reference configure

build: configure
	cmake --build --preset release --target hedgerow_command

demo: build
	python3 -B examples/demo/flights.py --program build/bin/hedgerow --folder build/demo

tutorial: configure
	cmake --build --preset release --target tutorial

test: configure
	cmake --build --preset release
	ctest --preset release --parallel 2

test-python:
	.ci/check/python

test-bindings: build
	.ci/check/bindings

test-sycl:
	.ci/check/sycl

dist:
	.ci/dist

bench: configure
	cmake --build --preset release --target benchmarks
	for program in build/bin/*_benchmarks; do "$$program" $(BENCH_FLAGS) || exit; done

lint: configure
	.ci/lint

reference:
	@.ci/setup --lint
	@rm -rf build/reference && mkdir -p build
	"$$(.ci/environment linters)/bin/doxygen"
	python3 .ci/interface.py $(INTERFACE_FLAGS)

configure:
	@.ci/setup
	cmake --preset release --log-level=NOTICE $(CMAKE_FLAGS)
