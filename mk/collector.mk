# The collector: the preloaded front, a back end for each MPI, and archives for static linking.

AWK ?= awk
TABLE := collector/table/parse.awk collector/table/functions.txt
from_table = $(Q)$(AWK) -f collector/table/parse.awk -f $< $1 collector/table/functions.txt >$@

generated: $(BUILD)/gen/functions.def
$(BUILD)/gen/functions.def: collector/table/list.awk $(TABLE)
	$(call say,GEN)
	$(call from_table)
