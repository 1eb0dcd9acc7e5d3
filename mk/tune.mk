# The replay benchmark, built for each MPI whose algorithms it can choose, and the tuning demo.

REPLAY_MPIS := $(filter mpich openmpi,$(MPIS))
REPLAY_SOURCES := $(filter-out replay/mpich.c replay/openmpi.c,$(wildcard replay/*.c))
REPLAYS := $(REPLAY_MPIS:%=$(BUILD)/bin/mpicensus-replay-%)
REPLAY_LIBS := $(shell pkg-config --libs glib-2.0 jansson 2>/dev/null) -lm -ldl -pthread

define replay_rules
$(call variant,replay-$1,$(MPI_CFLAGS_$1))

$(BUILD)/bin/mpicensus-replay-$1: $(call objects,replay-$1,$(REPLAY_SOURCES) replay/$1.c) $(CORE)
	$$(call say,LINK)
	$$(Q)$$(CC) $$(CFLAGS) $$(LDFLAGS) $$^ $$(MPI_LIBS_$1) $$(REPLAY_LIBS) -o $$@
endef
$(foreach mpi,$(REPLAY_MPIS),$(eval $(call replay_rules,$(mpi))))

all: $(REPLAYS)

.PHONY: demo-tune
demo-tune: ## profile the demo's runs, replay them, and emit and verify a tuning file
	@$(if $(wildcard $(BUILD)/demo/census.db),$(MAKE) $(PARALLEL) all,$(MAKE) demo)
	@replay/demo $(BUILD) $(foreach mpi,$(REPLAY_MPIS),$(mpi)=$(call mpi_program,$(mpi),mpiexec))
