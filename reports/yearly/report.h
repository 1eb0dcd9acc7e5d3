/* The yearly report: one page, and the CSV files behind its figures. questions.ini says what it
 * asks, figures.ini what it draws, and report.html what it says. */
#pragma once

#include "base/config.h"
#include "queries/filter.h"

/* Writes index.html and the CSV files into a folder, as the settings report.* say. */
int report_write(const struct config *config, const struct filter *filter, struct error *err);
