# `make help` lists the targets. Each area's rules are in a file of its own under mk/.

MAKEFLAGS += --no-print-directory --no-builtin-rules
.DELETE_ON_ERROR:

# Targets that a newcomer types build on all cores, unless -j says otherwise.
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

ifneq ($(filter deps,$(MAKECMDGOALS)),)

# What the machine has is found while the rules are read, so the other goals need a fresh make.
GOALS := $(filter-out deps,$(MAKECMDGOALS))
.PHONY: deps $(GOALS)
deps:
	@BUILD=$(BUILD) scripts/install-packages $(GOALS)
	$(if $(GOALS),@$(MAKE) $(PARALLEL) $(GOALS))
ifneq ($(GOALS),)
$(GOALS): deps
	@:
endif

else

VERSION := 1.0.0
BUILD ?= build
PREFIX ?= /usr/local
SYSCONFDIR ?= $(if $(filter /usr /usr/local,$(PREFIX)),/etc,$(PREFIX)/etc)
CFLAGS ?= -O2 -g
PYTHON ?= /usr/bin/python3

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes $(if $(WERROR),-Werror)
# Older GCCs give this warning, wrongly, for a designated initializer with a compound literal in it.
ifneq ($(filter 7 8 9 10,$(firstword $(subst ., ,$(shell $(CC) -dumpversion 2>/dev/null)))),)
WARNINGS += -Wno-missing-field-initializers
endif
PROJECT_FLAGS := -std=gnu11 -D_GNU_SOURCE -I. -I$(BUILD)/gen

# $(call say,CC) names the step; V=1 shows the commands instead.
Q := $(if $(V),,@)
say = @$(if $(V),:,printf '  %-5s %s\n' $1 $@); mkdir -p $(@D)

# $(call generate,COMMAND) keeps COMMAND's output in $@, and its time stamp if nothing changed.
generate = @mkdir -p $(@D); { $1; } >$@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }

.PHONY: all clean help FORCE
all: ## build the tool, the collector and a back end for each MPI found

clean: ## remove all that was built
	rm -rf $(BUILD)

help: ## list the targets
	@printf '  %-14s %s\n' deps 'install the packages for the goals that follow it'
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  %-14s %s\n", $$1, $$2 }' Makefile mk/*.mk

FIRST_RULES := mk/mpi.mk mk/tool.mk
LAST_RULES := mk/check.mk mk/lint.mk
include $(FIRST_RULES) $(filter-out $(FIRST_RULES) $(LAST_RULES),$(sort $(wildcard mk/*.mk))) $(LAST_RULES)
-include $(shell find $(BUILD)/obj $(BUILD)/lint -name '*.d' 2>/dev/null)

endif
