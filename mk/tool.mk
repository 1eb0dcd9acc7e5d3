# The mpicensus command, and the library of everything below cli/ that it shares with the tests.

TOOL := $(BUILD)/bin/mpicensus
CORE := $(BUILD)/obj/libcore.a
CORE_DIRS := base db ingest queries reports site
CORE_SOURCES := $(sort $(shell find $(wildcard $(CORE_DIRS)) -name '*.c'))
CLI_SOURCES := $(wildcard cli/*.c)
ASSETS := $(sort $(shell find $(wildcard $(CORE_DIRS)) -type f ! -name '*.[ch]' ! -name '*.def' ! -name '.*' ! -name '*~'))

LIBRARIES := sqlite3 jansson libzstd inih libcurl libcrypto
CORE_CFLAGS := $(PROJECT_FLAGS) $(patsubst -I%,-isystem %,$(shell pkg-config --cflags $(LIBRARIES) 2>/dev/null))
CORE_LIBS := $(shell pkg-config --libs $(LIBRARIES) 2>/dev/null) -lm -pthread

# $(call objects,VARIANT,SOURCES)
objects = $(patsubst %.c,$(BUILD)/obj/$1/%.o,$2)
core_objects = $(call objects,$1,$(CORE_SOURCES) $(BUILD)/gen/assets.c)

# Headers that must exist before any source is compiled or linted.
GENERATED := $(BUILD)/gen/build_info.h $(BUILD)/gen/settings.def $(BUILD)/gen/commands.def
.PHONY: generated libraries
generated: $(GENERATED) libraries

libraries:
	@pkg-config --exists $(LIBRARIES) || \
		{ echo "Missing one of the libraries $(LIBRARIES): run 'make deps'." >&2; exit 1; }

$(BUILD)/gen/build_info.h: FORCE
	$(call generate,printf '#define %s "%s"\n' MPICENSUS_VERSION $(VERSION) SYSCONFDIR '$(SYSCONFDIR)')

$(BUILD)/gen/settings.def: FORCE
	$(call generate,cat $(sort $(wildcard base/settings/*.def)))

$(BUILD)/gen/commands.def: FORCE
	$(call generate,printf 'COMMAND(%s)\n' $(patsubst cli/cmd_%.c,%,$(sort $(wildcard cli/cmd_*.c))))

$(BUILD)/gen/assets.list: FORCE
	$(call generate,echo $(ASSETS))

$(BUILD)/gen/assets.c: scripts/embed-assets $(BUILD)/gen/assets.list $(ASSETS)
	$(call say,GEN)
	$(Q)scripts/embed-assets $(ASSETS) >$@

# $(eval $(call variant,NAME,FLAGS)) lets any source be compiled into obj/NAME with more flags.
define variant
$(BUILD)/obj/$1/%.o: %.c | generated
	$$(call say,CC)
	$$(Q)$$(CC) $$(CORE_CFLAGS) $$(WARNINGS) $$(CPPFLAGS) $$(CFLAGS) $2 -MMD -MP -c $$< -o $$@
endef
$(eval $(call variant,plain,))

$(CORE): $(call core_objects,plain)
	$(call say,AR)
	$(Q)rm -f $@ && $(AR) rcs $@ $^

$(TOOL): $(call objects,plain,$(CLI_SOURCES)) $(CORE)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@

all: $(TOOL)
