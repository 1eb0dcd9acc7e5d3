/* Writes a node's record, in the format of docs/records.md. */
#pragma once

#include "collector/node/node.h"
#include "collector/record/launch.h"

/* The caller holds the node's lock. A failure is only told to the debug output. */
void record_write(const struct node *node, const struct settings *settings,
                  const struct launch *launch);
