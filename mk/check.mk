# The tests. Other rule files add what the tests need to check-programs, and sources from outside
# the core library that unit tests call to UNIT_EXTRA_SOURCES.

UNIT_SUITES := $(sort $(wildcard tests/unit/test_*.c))
UNIT_SOURCES := $(wildcard tests/unit/*.c) $(UNIT_EXTRA_SOURCES)
CHECK_LIBS = $(shell pkg-config --libs check)
SANITIZE := -O1 -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
$(eval $(call variant,sanitized,$(SANITIZE)))

generated: $(BUILD)/gen/suites.def
$(BUILD)/gen/suites.def: FORCE
	$(call generate,printf 'SUITE(%s)\n' $(patsubst tests/unit/test_%.c,%,$(UNIT_SUITES)))

$(BUILD)/tests/unit: $(call objects,plain,$(UNIT_SOURCES)) $(CORE)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) $(CHECK_LIBS) -o $@

$(BUILD)/tests/unit-sanitized: $(call objects,sanitized,$(UNIT_SOURCES)) $(call core_objects,sanitized)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(SANITIZE) $(LDFLAGS) $^ $(CORE_LIBS) $(CHECK_LIBS) -o $@

RUN_TESTS := BUILD=$(abspath $(BUILD)) $(PYTHON) tests/run.py

# The others launch MPI programs whose times they check, and so need the cores to themselves.
PARALLEL_TESTS := db deploy functions ingest jobs layout operating packaging portal queries report \
	$(patsubst %,advice/test_%.py,gpus limits messages naming scaling sending show thresholds) \
	$(patsubst %,collector/test_%.py,cases collectives coverage hard_conditions hard_programs languages \
		libraries messages other_software settings) \
	gpu/test_buffers.py gpu/test_census.py trace/test_check.py trace/test_files.py \
	tune/test_emit.py tune/test_profile.py

.PHONY: check check-site check-programs
check-programs: all $(BUILD)/tests/unit $(BUILD)/tests/unit-sanitized

check: ## run the tests
	@$(MAKE) $(PARALLEL) check-programs
	@$(RUN_TESTS) --unit $(BUILD)/tests/unit --unit $(BUILD)/tests/unit-sanitized \
		$(PARALLEL_TESTS:%=--parallel tests/%) tests --ignore tests/site --ignore tests/platforms

check-site: ## run the tests that need root and a private Slurm
	@$(MAKE) $(PARALLEL) all
	@tests/site/enter env $(RUN_TESTS) tests/site
