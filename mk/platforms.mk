# Checks on systems other than this one. PLATFORMS keeps their compilers and libraries.

PLATFORMS ?= $(BUILD)/platforms
# The tests that follow the demo on an old system. Its MPICH has no sessions.
TESTS ?= tests/platforms/test_old_system.py tests/db tests/collector/test_cases.py -k 'not sessions'

.PHONY: check-rhel8 check-gcc7
check-rhel8: ## build with RHEL 8's compiler and libraries, and run the demo (needs micromamba)
check-gcc7: ## the same with SLES 15's compiler and RHEL 9's SQLite

check-rhel8 check-gcc7: check-%: $(PLATFORMS)/%/wanted.yml
	@PYTHON=$(PYTHON) tests/platforms/old-system $(PLATFORMS)/$* $(BUILD)/$* $(TESTS)

.PHONY: check-glibc217
check-glibc217: $(PLATFORMS)/glibc217/wanted.yml collector ## run this build's collector on glibc 2.17
	@OLDEST_GLIBC=$(abspath $(<D)) $(RUN_TESTS) tests/platforms/test_oldest_glibc.py

.PHONY: check-containers
check-containers: $(PLATFORMS)/apptainer/wanted.yml ## run jobs in the real Apptainer (needs micromamba)
	@$(MAKE) $(PARALLEL) all
	@CONTAINER_TOOLS=$(abspath $(<D)) $(RUN_TESTS) tests/platforms/test_containers.py

.PHONY: check-aarch64
# Left out are the tests that take long, or need a program that starts without mpiexec or is x86's.
AARCH64_TESTS ?= $(patsubst %,tests/collector/test_%.py,cases collectives messages coverage languages \
	other_software hard_programs) tests/queries/test_answers.py tests/ingest/test_merging.py \
	-k 'not (million or thousands or share_request or only_forwarded or no_running or sanitizer or \
	own_defaults or likwid or 64_bits)'
check-aarch64: $(PLATFORMS)/arm64/unpacked ## cross-build for AArch64, and run tests under qemu
	@PYTHON=$(PYTHON) tests/platforms/aarch64 $(<D) $(BUILD)/aarch64 $(AARCH64_TESTS)

$(PLATFORMS)/arm64/unpacked: tests/platforms/unpack-arm64 scripts/packages/build
	@$< $(@D)
	@touch $@

$(PLATFORMS)/%/wanted.yml: tests/platforms/%.yml
	@command -v micromamba >/dev/null || { echo "This check needs micromamba on PATH." >&2; exit 1; }
	@cmp -s $< $@ || { rm -rf $(@D) && micromamba create --yes --quiet --prefix $(abspath $(@D)) \
		--override-channels --channel conda-forge --file $<; }
	@cp $< $@
