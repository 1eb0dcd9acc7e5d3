# Installing, in two halves: what compute nodes need, and the service. Also tarball and packages.

FORWARDER := $(BUILD)/libexec/mpicensus/forward-records
PROBES := $(MPIS:%=$(BUILD)/libexec/mpicensus/probe-%)
NODE_SCRIPTS := $(addprefix cron/node/,node.sh preload task-prolog forward epilog)
all: $(FORWARDER) $(PROBES) $(NODE_SCRIPTS:cron/node/%=$(BUILD)/libexec/mpicensus/%)

$(FORWARDER): $(call objects,plain,cron/node/forward-records.c \
		$(addprefix base/,error.c escape.c file.c format.c memory.c text.c))
	$(call say,LINK)
	$(Q)$(CC) $(CFLAGS) $(LDFLAGS) $^ -lm -o $@

$(PROBES): $(BUILD)/libexec/mpicensus/probe-%: cron/service/probe.c
	$(call say,CC)
	$(Q)$(CC) $(MPI_CFLAGS_$*) $(WARNINGS) $(CPPFLAGS) $(CFLAGS) $(LDFLAGS) $< $(MPI_LIBS_$*) -o $@

$(BUILD)/libexec/mpicensus/%: cron/node/%
	$(call say,COPY)
	$(Q)cp $< $@

INSTALLER = BUILD='$(BUILD)' DESTDIR='$(DESTDIR)' PREFIX='$(PREFIX)' SYSCONFDIR='$(SYSCONFDIR)' \
	packaging/install

.PHONY: install install-collector install-service uninstall dist deb docs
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
DEB_BUILD := $(if $(filter /etc,$(SYSCONFDIR)),$(BUILD),$(BUILD)/for-deb)
deb: ## make the Debian packages mpicensus-collector and mpicensus
	@$(MAKE) $(PARALLEL) BUILD=$(DEB_BUILD) SYSCONFDIR=/etc all
	@packaging/deb $(DEB_BUILD) $(BUILD) $(VERSION)

docs: $(TOOL) ## write docs/configuration.md again from the table of settings
	$(TOOL) help settings --as markdown >docs/configuration.md
