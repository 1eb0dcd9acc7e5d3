# Installing, in two halves: what compute nodes need, and the service. Also tarball and packages.

NODE_PROGRAMS := $(addprefix $(BUILD)/libexec/mpicensus/,forward-records read-settings)
PROBES := $(MPIS:%=$(BUILD)/libexec/mpicensus/probe-%)
NODE_SCRIPTS := $(addprefix cron/node/,node.sh preload task-prolog forward epilog)
all: $(NODE_PROGRAMS) $(PROBES) $(NODE_SCRIPTS:cron/node/%=$(BUILD)/libexec/mpicensus/%)

$(BUILD)/libexec/mpicensus/read-settings: $(call objects,plain,collector/common/key_values.c)
$(NODE_PROGRAMS): $(BUILD)/libexec/mpicensus/%: $(call objects,plain,site/programs/%.c)
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

$(PROBES): $(BUILD)/libexec/mpicensus/probe-%: site/programs/probe.c
	$(call say,CC)
	$(Q)$(CC) $(MPI_CFLAGS_$*) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $< $(MPI_LIBS_$*) -o $@

$(BUILD)/libexec/mpicensus/%: cron/node/%
	$(call say,COPY)
	$(Q)cp $< $@

INSTALLER = BUILD='$(BUILD)' DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' SYSCONFDIR='$(SYSCONFDIR)' \
	packaging/install

.PHONY: install install-collector install-service uninstall dist deb rpm docs
install: install-collector install-service ## install under PREFIX; honours DESTDIR and SYSCONFDIR

install-collector: all ## install only what compute nodes need
	@$(INSTALLER) collector

install-service: all
	@$(INSTALLER) service

uninstall: ## remove what was installed, but no data or changed configuration
	@$(INSTALLER) uninstall

dist: ## make the source tarball
	@packaging/tarball $(BUILD) $(VERSION)

# The paths are compiled in, so packages need a build of their own unless this one has the same.
PACKAGE_BUILD := $(if $(filter /etc,$(SYSCONFDIR)),$(BUILD),$(BUILD)/for-packages)
deb: ## make the Debian packages mpicensus-collector and mpicensus
rpm: ## make the same two as RPM packages
deb rpm:
	@$(MAKE) $(PARALLEL) BUILD=$(PACKAGE_BUILD) SYSCONFDIR=/etc all
	@packaging/$@ $(PACKAGE_BUILD) $(BUILD) $(VERSION)

docs: $(TOOL) ## write docs/configuration.md again from the table of settings
	$(TOOL) help settings --as markdown >docs/configuration.md
