# What ingest's tests and its benchmark need.

$(BUILD)/tests/faults.so: tests/ingest/faults.c
	$(call say,CC)
	$(Q)$(CC) $(PROJECT_FLAGS) $(WARNINGS) $(CFLAGS) -fPIC -shared $(LDFLAGS) $< -o $@

check-programs: $(BUILD)/tests/faults.so

$(BUILD)/bench/parse-only: $(call objects,plain,bench/parse_only.c)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ $(CORE_LIBS) -o $@

bench-programs: $(BUILD)/bench/parse-only
