# The example programs, built for each MPI, and the demonstration that runs them.

# The standard ABI comes as a second face of a library that is already listed.
EXAMPLE_MPIS := $(filter-out abi,$(MPIS))

# $(call mpi_program,MPI,NAME) is the program of that name beside the MPI's compiler wrapper.
mpi_program = $(patsubst ./%,%,$(dir $(MPICC_$1)))$(subst mpicc,$2,$(notdir $(MPICC_$1)))
has_fortran = $(shell $(call mpi_program,$1,mpif90) --version >/dev/null 2>&1 && echo yes)
example_sources = $(wildcard examples/*.c $(if $(call has_fortran,$1),examples/*.f90))
examples_of = $(patsubst examples/%,$(BUILD)/examples/$1/%,$(basename $(call example_sources,$1)))

define example_rules
$(BUILD)/examples/$1/%: examples/%.c examples/example.h
	$$(call say,MPICC)
	$$(Q)$$(MPICC_$1) $$(WARNINGS) $$(CFLAGS) $$(EXAMPLE_FLAGS) $$(LDFLAGS) $$< -lm -o $$@

$(BUILD)/examples/$1/%: examples/%.f90
	$$(call say,MPIFC)
	$$(Q)$$(call mpi_program,$1,mpif90) -O2 $$(FFLAGS) $$< -o $$@

$(BUILD)/examples/$1/hybrid: EXAMPLE_FLAGS := -fopenmp
endef
$(foreach mpi,$(EXAMPLE_MPIS),$(eval $(call example_rules,$(mpi))))
$(BUILD)/lint/examples/hybrid.tidy: TIDY_FLAGS += -fopenmp

.PHONY: demo examples
examples: $(foreach mpi,$(EXAMPLE_MPIS),$(call examples_of,$(mpi)))
check-programs: examples

demo: ## run real MPI programs under the collector, and report on them
	@$(MAKE) $(PARALLEL) all examples
	@examples/demo $(BUILD) $(foreach mpi,$(EXAMPLE_MPIS),$(mpi)=$(call mpi_program,$(mpi),mpiexec))
