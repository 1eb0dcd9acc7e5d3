# Format, lint and type checks. A C file that needs other flags sets TIDY_FLAGS on its stamp.

sources = $(sort $(shell find * -path $(BUILD) -prune -o -path build -prune -o -type f \( $1 \) -print))
scripts_for = $(shell grep -rlIE '^\#!.*[/ ]($1)$$' --exclude-dir=build --exclude-dir=.git .)
C_FILES := $(call sources,-name '*.[ch]')
TIDY_STAMPS := $(patsubst %.c,$(BUILD)/lint/%.tidy,$(filter %.c,$(C_FILES)))
TIDY_FLAGS = $(CORE_CFLAGS) $(MPI_CFLAGS_$(firstword $(MPIS)))
# The analyser follows each function this far. Its default of 225,000 takes ten times as long.
ANALYSER_DEPTH := -Xclang -analyzer-config -Xclang max-nodes=15000
PYTHON_FILES = $(sort $(call sources,-name '*.py') $(patsubst ./%,%,$(call scripts_for,python3)))
# The recipe for Spack needs Spack's own modules.
TYPED_PYTHON = $(filter-out tests/% packaging/spack_repo/%,$(PYTHON_FILES)) tests/run.py

.PHONY: lint lint-format lint-tidy lint-scripts format
lint: lint-format lint-tidy lint-scripts ## run the formatters' checks, the linters and mypy

lint-format:
	@clang-format --dry-run --Werror $(C_FILES)

lint-tidy: $(TIDY_STAMPS)

$(BUILD)/lint/%.tidy: %.c .clang-tidy | generated
	$(call say,TIDY)
	$(Q)$(CC) $(TIDY_FLAGS) $(WARNINGS) -Werror -fsyntax-only -MMD -MP -MT $@ -MF $(@:.tidy=.d) $<
	$(Q)clang-tidy --quiet $< -- $(TIDY_FLAGS) $(ANALYSER_DEPTH) -fno-caret-diagnostics
	@touch $@

lint-scripts:
	@shellcheck -x $(sort $(call scripts_for,sh|bash) $(call sources,-name '*.sh' -o -name '*.bash'))
	@$(PYTHON) -m flake8 $(PYTHON_FILES)
	@$(PYTHON) -m mypy --strict --scripts-are-modules --cache-dir $(BUILD)/lint/mypy $(TYPED_PYTHON)

format: ## lay out all C files
	@clang-format -i $(C_FILES)
