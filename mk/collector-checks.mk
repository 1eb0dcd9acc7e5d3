# The collector's benchmark programs, and its tests that are too long or need too much for `make check`.

MATRIX ?= $(BUILD)/matrix

.PHONY: check-matrix check-long
check-matrix: ## test on MPICH 5, Open MPI 5, the standard ABI, Intel MPI and MVAPICH (needs micromamba)
	@$(MAKE) $(PARALLEL) $(TOOL)
	@PYTHON=$(PYTHON) tests/collector/matrix $(MATRIX) $(TOOL)

check-long: ## test 600 runs in a row, and each of MPICH's algorithms on two nodes
	@$(MAKE) $(PARALLEL) all
	@TEST_RUNS_IN_A_ROW=600 TEST_EVERY_LAYOUT=1 $(RUN_TESTS) tests/collector/test_runs.py \
		tests/tune/test_tuned_library.py -k 'in_a_row or every_algorithm'

define collector_bench_rules
bench-programs: $(BUILD)/bench/$1/collector_polls $(BUILD)/bench/$1/collector_life $(BUILD)/bench/$1/planted

$(BUILD)/bench/$1/planted: tests/trace/planted.c
	$$(call say,MPICC)
	$$(Q)$$(MPICC_$1) $$(WARNINGS) $$(CFLAGS) $$(LDFLAGS) $$< -o $$@

$(BUILD)/bench/$1/collector_%: bench/collector_%.c
	$$(call say,MPICC)
	$$(Q)$$(MPICC_$1) $$(WARNINGS) $$(CFLAGS) $$(LDFLAGS) $$(abspath $$^) -o $$@

$(BUILD)/bench/$1/collector_life: $(BUILD)/bench/$1/collector_layer.so
$(BUILD)/bench/$1/collector_layer.so: bench/collector_layer.c bench/collector_layer.h
	$$(call say,MPICC)
	$$(Q)$$(MPICC_$1) $$(WARNINGS) $$(CFLAGS) $$(LDFLAGS) -shared -fPIC $$< -o $$@
endef
$(foreach mpi,$(filter-out abi,$(MPIS)),$(eval $(call collector_bench_rules,$(mpi))))
