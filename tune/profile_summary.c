/* The profile as people read it. */
#include <stdio.h>
#include <string.h>
#include <sys/param.h>

#include "base/format.h"
#include "base/memory.h"
#include "tune/profile.h"

enum { MOST_CELLS_SHOWN = 20 };
/* The bins shown reach this factor below and above the eager limit. */
enum { EAGER_REACH = 4 };
/* Where libraries have their limit, for a site that has not measured its own. */
enum { USUAL_LEAST_LIMIT = 4 << 10, USUAL_MOST_LIMIT = 64 << 10 };

static void add_library(struct table *table, const char *name, const char *version)
{
    char *both = g_strdup_printf("%s %s", name, version);
    table_add_text(table, g_strstrip(both));
    free(both);
}

void profile_ranking_table(const struct ranking *ranking, struct table *table)
{
    cell_add_columns(table);
    table_add_column(table, "library", UNIT_PLAIN);
    table_add_column(table, "messages", UNIT_COUNT);
    table_add_column(table, "core_hours", UNIT_NUMBER);
    table_add_column(table, "share", UNIT_FRACTION);
    table_add_column(table, "cumulative", UNIT_FRACTION);
    double sum = 0;
    for (size_t i = 0; i < ranking->cell_count; i++) {
        const struct profile_cell *cell = &ranking->cells[i];
        sum += cell->core_hours;
        cell_add_key(table, &cell->key);
        add_library(table, cell->library, cell->library_version);
        table_add_real(table, cell->messages);
        table_add_real(table, cell->core_hours);
        table_add_real(table, cell->core_hours / ranking->core_hours);
        table_add_real(table, sum / ranking->core_hours);
    }
}

static double library_messages(const struct profile *profile, const struct profile_size *of)
{
    double messages = 0;
    for (size_t i = 0; i < profile->p2p_count; i++) {
        const struct profile_size *size = &profile->p2p[i];
        if (strcmp(size->library, of->library) == 0 &&
            strcmp(size->library_version, of->library_version) == 0)
            messages += size->messages;
    }
    return messages;
}

static const char *protocol_of(const struct profile_size *size, int64_t limit)
{
    if (!limit)
        return NULL;
    if (size->high <= limit)
        return "eager";
    return size->low > limit ? "rendezvous" : "either";
}

static void add_eager_note(const struct profile *profile, struct table *table)
{
    int64_t limit = profile->eager_limit;
    double all = 0, above = 0, either = 0;
    for (size_t i = 0; i < profile->p2p_count; i++) {
        const struct profile_size *size = &profile->p2p[i];
        all += size->messages;
        if (size->high > limit)
            *(size->low > limit ? &above : &either) += size->messages;
    }
    if (all == 0)
        table_add_note(table, "No point-to-point message was sent.");
    else if (!limit)
        table_add_note(table, "The eager limit is not set, so these are the sizes where it usually "
                              "lies. The replay measures it; put it in site.eager_limit.");
    else if (either == 0)
        table_add_note(table, "%s of all messages are above the eager limit of %s bytes.",
                       format_percent(above / all).text, format_count((double)limit).text);
    else
        table_add_note(table,
                       "From %s to %s of all messages are above the eager limit of %s bytes, "
                       "which lies inside a bin.",
                       format_percent(above / all).text,
                       format_percent((above + either) / all).text,
                       format_count((double)limit).text);
}

void profile_eager_table(const struct profile *profile, struct table *table)
{
    int64_t limit = profile->eager_limit;
    int64_t least = limit ? limit : USUAL_LEAST_LIMIT, most = limit ? limit : USUAL_MOST_LIMIT;
    table_add_column(table, "library", UNIT_PLAIN);
    table_add_column(table, "size", UNIT_PLAIN);
    table_add_column(table, "protocol", UNIT_PLAIN);
    table_add_column(table, "messages", UNIT_COUNT);
    table_add_column(table, "share", UNIT_FRACTION);
    for (size_t i = 0; i < profile->p2p_count; i++) {
        const struct profile_size *size = &profile->p2p[i];
        if (size->high < least / EAGER_REACH || size->low / EAGER_REACH > most)
            continue;
        add_library(table, size->library, size->library_version);
        table_add_text(table, format_size_bin(size->low).text);
        table_add_text(table, protocol_of(size, limit));
        table_add_real(table, size->messages);
        table_add_real(table, size->messages / library_messages(profile, size));
    }
    add_eager_note(profile, table);
}

static void feature_table(const struct profile *profile, struct table *table)
{
    table_add_column(table, "feature", UNIT_PLAIN);
    table_add_column(table, "runs", UNIT_COUNT);
    table_add_column(table, "core_hours", UNIT_NUMBER);
    for (size_t i = 0; i < profile->feature_count; i++) {
        table_add_text(table, profile->features[i].name);
        table_add_integer(table, profile->features[i].runs);
        table_add_real(table, profile->features[i].core_hours);
    }
}

static void print_section(const char *heading, struct table *table)
{
    printf("\n%s\n", heading);
    struct table notes = {.notes = table->notes, .note_count = table->note_count};
    if (!table_rows(table))
        puts("None.");
    table_print(table_rows(table) ? table : &notes, TABLE_TEXT);
    table_free(table);
}

static void print_ranking(const char *title, const struct ranking *ranking, double share)
{
    struct table table = {0};
    struct ranking top = *ranking;
    top.cell_count = MIN(ranking->cell_count, MOST_CELLS_SHOWN);
    profile_ranking_table(&top, &table);
    if (top.cell_count < ranking->cell_count)
        table_add_note(&table, "These are the first %d; the file has them all.", MOST_CELLS_SHOWN);
    char *heading = g_strdup_printf("%s: %zu of %lld cells make up %g%% of %s core-hours", title,
                                    ranking->cell_count, (long long)ranking->all_cells, 100 * share,
                                    format_number(ranking->core_hours).text);
    print_section(ranking->cell_count ? heading : title, &table);
    free(heading);
}

void profile_print(const struct profile *profile)
{
    printf("%s %s%s and %s core-hours, from %s to %s\n", format_count((double)profile->runs).text,
           profile->synthetic ? "SYNTHETIC " : "", profile->runs == 1 ? "run" : "runs",
           format_number(profile->core_hours).text, format_time(profile->from).text,
           format_time(profile->to).text);
    print_ranking("Transfer time in collectives", &profile->transfer, profile->share);
    print_ranking("Upper bounds, where waiting is unknown", &profile->upper_bounds, profile->share);

    struct table table = {0};
    profile_eager_table(profile, &table);
    print_section("Point-to-point sizes around the eager limit", &table);
    feature_table(profile, &table);
    print_section("Features in use", &table);
}
