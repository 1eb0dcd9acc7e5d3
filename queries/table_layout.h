/* A table in aligned columns, for people. */
#pragma once

#include "queries/table.h"

/* `terminal_columns` is 0 unless the text goes to a terminal. There, the headings are bold, and
 * break into several lines if the table would be too wide otherwise. */
void table_layout(GString *out, const struct table *table, size_t terminal_columns);
