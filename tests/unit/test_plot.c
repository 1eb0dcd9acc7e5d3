#include <math.h>
#include <string.h>

#include "base/clock.h"
#include "base/memory.h"
#include "reports/plot/scale.h"
#include "reports/plot/spec.h"
#include "tests/unit/unit.h"

static void expect_ticks(struct plot_axis axis, double low, double high, const char *expected)
{
    struct scale scale = scale_fit(&axis, (struct range){low, high}, 6);
    g_autoptr(GString) labels = g_string_new(NULL);
    for (size_t i = 0; i < scale.tick_count; i++)
        g_string_append_printf(labels, "%s%s", i ? "|" : "", scale.ticks[i].label.text);
    ck_assert_str_eq(labels->str, expected);
}

START_TEST(ticks_are_round_in_their_unit)
{
    struct error err;
    ck_assert_int_eq(clock_use_zone("UTC", &err), 0);
    expect_ticks((struct plot_axis){.unit = UNIT_FRACTION, .most = 1}, 0.1, 0.3,
                 "0%|20%|40%|60%|80%|100%");
    expect_ticks((struct plot_axis){.unit = UNIT_COUNT}, 1, 2, "0|1|2");
    expect_ticks((struct plot_axis){.unit = UNIT_COUNT, .log = true}, 1, 8, "1|2|5|10");
    expect_ticks((struct plot_axis){.unit = UNIT_NUMBER}, -3, 4, "-4|-2|0|2|4");
    expect_ticks((struct plot_axis){.unit = UNIT_NUMBER}, 5, 1.3e6, "0|500k|1M|1.5M");
    expect_ticks((struct plot_axis){.unit = UNIT_SECONDS}, 5, 500,
                 "0 s|2 min|4 min|6 min|8 min|10 min");
    expect_ticks((struct plot_axis){.unit = UNIT_SECONDS, .log = true}, 2, 9000,
                 "1 s|10 s|1 min|10 min|1 h|10 h");
    expect_ticks((struct plot_axis){.unit = UNIT_BYTES, .log = true}, 8, 2e6,
                 "32 B|1 KiB|32 KiB|1 MiB");
    expect_ticks((struct plot_axis){.unit = UNIT_TIME}, (double)clock_midnight(2026, 1, 1),
                 (double)clock_midnight(2026, 12, 1), "Jan 2026|Apr 2026|Jul 2026|Oct 2026");
}
END_TEST

static size_t count_of(const GString *svg, const char *piece)
{
    size_t count = 0;
    for (const char *at = svg->str; (at = strstr(at, piece)); at++)
        count++;
    return count;
}

/* Draws at both widths, and frees the plot. */
static GString *drawn(struct plot *plot)
{
    GString *svg = g_string_new(NULL);
    plot_draw(svg, plot, PLOT_NARROW);
    plot_draw_file(svg, plot, 1, NULL, 0);
    plot_free(plot);
    return svg;
}

static void add_any_mark(struct plot *plot, const char *label, double x, double y)
{
    if (plot->kind == PLOT_HEAT)
        plot_cell(plot, x, x, y);
    else if (plot->kind <= PLOT_POINTS)
        plot_point(plot, x, y);
    else
        plot_bar(plot, label, y);
}

START_TEST(any_pair_of_values_gives_finite_shapes)
{
    static const double values[] = {NAN, INFINITY, -1e300, -5, 0, 1e-300, 1e-9, 1, 9.3e18, 1e300};
    for (unsigned variant = 0; variant < (PLOT_HEAT + 1) * (UNIT_TIME + 1) * 2; variant++) {
        struct plot_axis axis = {"Axis", variant / 2 % (UNIT_TIME + 1), .log = variant % 2};
        for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
            struct plot plot = {variant / 2 / (UNIT_TIME + 1), "Title", axis, axis, .shade = axis};
            add_any_mark(&plot, "one", values[i], values[i]);
            add_any_mark(&plot, "two", values[variant % G_N_ELEMENTS(values)],
                         values[(i + 3) % G_N_ELEMENTS(values)]);
            g_autoptr(GString) svg = drawn(&plot);
            ck_assert_msg(!count_of(svg, "nan") && !count_of(svg, "inf"), "%u, %zu", variant, i);
        }
    }
}
END_TEST

START_TEST(text_stays_text)
{
    const char *hostile =
        "</text><x y=\"\xff\x01 a name far too long to stand beside any bar at all, even on a desk";
    for (enum plot_kind kind = 0; kind <= PLOT_HEAT; kind++) {
        struct plot_axis axis = {.label = hostile};
        struct plot plot = {kind, hostile, axis, axis, .shade = axis};
        plot_series(&plot, "First");
        plot_series(&plot, hostile);
        add_any_mark(&plot, hostile, 2, 3);
        plot.marks[0].note = g_strdup(hostile);
        plot_reference(&plot, hostile, 1, 1);
        g_autoptr(GString) svg = drawn(&plot);
        ck_assert_uint_gt(count_of(svg, "&lt;x y=&quot;"), 0);
        ck_assert_uint_eq(count_of(svg, "<x") + count_of(svg, "\xff") + count_of(svg, "\x01"), 0);
    }
}
END_TEST

START_TEST(size_does_not_grow_with_the_points)
{
    struct plot plot = {.kind = PLOT_CDF};
    for (int i = 1; i <= 100000; i++)
        plot_point(&plot, i, i / 1e5);
    g_autoptr(GString) svg = drawn(&plot);
    ck_assert_uint_lt(svg->len, 60000);
}
END_TEST

START_TEST(a_heat_cell_adds_up_one_doubling)
{
    struct plot plot = {PLOT_HEAT, .x = {.label = "Size", .unit = UNIT_BYTES},
                        .y = {.label = "Ranks"}, .shade = {.label = "Sum"}};
    plot_cell(&plot, 65, 4, 1);
    plot_cell(&plot, 128, 3, 2);
    plot_cell(&plot, 129, 4, 5);
    g_autoptr(GString) svg = drawn(&plot);
    ck_assert(count_of(svg, "Size: over 64 B, up to 128 B\nRanks: over 2, up to 4\nSum: 3<"));
}
END_TEST

static struct table names_and_numbers(int rows)
{
    struct table table = {0};
    table_add_column(&table, "app", UNIT_PLAIN);
    table_add_column(&table, "function", UNIT_PLAIN);
    table_add_column(&table, "mpi_core_hours", UNIT_NUMBER);
    for (int row = 1; row <= rows; row++) {
        table_add_text(&table, "solver");
        table_add_text(&table, format_count(row).text);
        table_add_real(&table, row);
    }
    return table;
}

START_TEST(the_lightest_series_are_pooled)
{
    struct table table = names_and_numbers(9);
    struct plot_spec spec = {PLOT_STACKED, .keys = {"app"},
                             .series = {{.column = "mpi_core_hours"}}, .split = "function",
                             .rank = "mpi_core_hours"};
    struct plot plot = {0};
    plot_spec_apply(&plot, &spec, &table);
    ck_assert_uint_eq(plot.mark_count, MOST_SERIES);
    ck_assert_str_eq(plot.series[0], "9");
    ck_assert_str_eq(plot.series[MOST_SERIES - 1], "Other");
    ck_assert_double_eq(plot.marks[MOST_SERIES - 1].value, 1 + 2 + 3);
    plot_free(&plot);
    table_free(&table);
}
END_TEST

START_TEST(a_query_without_a_plot_is_drawn_from_its_columns)
{
    struct table table = names_and_numbers(27);
    g_autoptr(GString) svg = g_string_new(NULL);
    struct error err;
    struct request request = {.query.name = "mine"};
    struct filter filter = {0};
    table_add_note(&table, "These runs are synthetic.");
    ck_assert_int_eq(plot_query(svg, &request, &filter, &table, &err), 0);
    ck_assert(count_of(svg, "<title>solver (row 2)\nMPI core-hours: 2<"));
    ck_assert(count_of(svg, "These runs are synthetic.") && count_of(svg, "has 2 more"));
    table_free(&table);

    table_add_column(&table, "app", UNIT_PLAIN);
    table_add_text(&table, "solver");
    ck_assert_int_eq(plot_query(svg, &request, &filter, &table, &err), -1);
    ck_assert_str_eq(err.text, "cannot plot 'mine': no column after its first holds numbers");
    table_free(&table);
}
END_TEST

UNIT_SUITE(plot, ticks_are_round_in_their_unit, any_pair_of_values_gives_finite_shapes,
           text_stays_text, size_does_not_grow_with_the_points, a_heat_cell_adds_up_one_doubling,
           the_lightest_series_are_pooled, a_query_without_a_plot_is_drawn_from_its_columns)
