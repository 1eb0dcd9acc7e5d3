/* The yearly report: one page, and the CSV files behind its figures. outline.txt says what it asks
 * and draws, and report.html holds its text. */
#pragma once

#include "base/config.h"
#include "queries/filter.h"

/* Writes index.html and the CSV files into a folder, as the settings report.* say. */
int report_write(const struct config *config, const struct filter *filter, struct error *err);
