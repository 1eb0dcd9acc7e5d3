/* Lines, steps, distributions and points. */
#include <math.h>

#include "base/memory.h"
#include "reports/plot/canvas.h"

/* In pixels. Points closer than these are thinned out, so that size does not grow with the data. */
#define PATH_GRAIN 0.7
enum { HOVER_GRAIN = 9, DOT_RADIUS = 3, HOVER_RADIUS = 6, X_TICK_SPACING = 56 };
enum { MOST_VISIBLE_DOTS = 40 };

struct curve {
    struct canvas *canvas;
    const struct scale *x, *y;
    size_t series;
    const struct plot_mark **marks;
    size_t count;
};

static bool is_shown(const struct plot *plot, const struct plot_mark *mark)
{
    return axis_shows(&plot->x, mark->x) && axis_shows(&plot->y, mark->y);
}

static void add_segment(GString *svg, enum plot_kind kind, double x, double y)
{
    if (kind == PLOT_LINES)
        g_string_append_printf(svg, "L%.1f %.1f", x, y);
    else if (kind == PLOT_CCDF)
        g_string_append_printf(svg, "V%.1fH%.1f", y, x);
    else
        g_string_append_printf(svg, "H%.1fV%.1f", x, y);
}

static void draw_path(const struct curve *curve)
{
    const struct plot *plot = curve->canvas->plot;
    GString *svg = curve->canvas->svg;
    double x =
        plot->kind == PLOT_CCDF ? curve->x->from : scale_position(curve->x, curve->marks[0]->x);
    double y =
        plot->kind == PLOT_CDF ? curve->y->from : scale_position(curve->y, curve->marks[0]->y);
    g_string_append_printf(svg, "<path d=\"M%.1f %.1f", x, y);
    for (size_t i = 0; i < curve->count; i++) {
        double next_x = scale_position(curve->x, curve->marks[i]->x);
        double next_y = scale_position(curve->y, curve->marks[i]->y);
        if (hypot(next_x - x, next_y - y) < PATH_GRAIN && i + 1 < curve->count)
            continue;
        x = next_x;
        y = next_y;
        add_segment(svg, plot->kind, x, y);
    }
    if (plot->kind == PLOT_CDF)
        g_string_append_printf(svg, "H%.1f", curve->x->to);
    else if (plot->kind == PLOT_CCDF)
        g_string_append_printf(svg, "V%.1f", curve->y->from);
    g_string_append_printf(
        svg, "\" fill=\"none\" stroke=\"%s\" stroke-width=\"2\" stroke-linejoin=\"round\"%s/>\n",
        series_colour(plot, curve->series), series_dashes(plot, curve->series));
}

static void draw_dot(const struct curve *curve, const struct plot_mark *mark, bool visible)
{
    struct canvas *canvas = curve->canvas;
    const struct plot *plot = canvas->plot;
    double x = scale_position(curve->x, mark->x);
    if (mark_has_error_bar(mark))
        canvas_error_bar(canvas, x, scale_position(curve->y, mark->low), x,
                         scale_position(curve->y, mark->high));
    g_autofree char *where = mark->label
                                 ? g_strdup(mark->label)
                                 : g_strdup_printf("%s: %s", plot->x.label ? plot->x.label : "At",
                                                   describe_value(mark->x, plot->x.unit).text);
    g_autofree char *hover = describe_mark(plot, mark, where, &plot->y, mark->y);
    g_string_append_printf(canvas->svg, "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"%d\"%s", x,
                           scale_position(curve->y, mark->y), visible ? DOT_RADIUS : HOVER_RADIUS,
                           visible ? "" : " fill-opacity=\"0\"");
    canvas_end_shape(canvas, "circle", hover);
}

static void draw_dots(const struct curve *curve)
{
    const struct plot *plot = curve->canvas->plot;
    bool visible = plot->kind == PLOT_POINTS || curve->count == 1 ||
                   (plot->kind == PLOT_LINES && curve->count <= MOST_VISIBLE_DOTS);
    double last_x = -INFINITY, last_y = 0;
    g_string_append_printf(curve->canvas->svg, "<g fill=\"%s\">\n",
                           series_colour(plot, curve->series));
    for (size_t i = 0; i < curve->count; i++) {
        double x = scale_position(curve->x, curve->marks[i]->x);
        double y = scale_position(curve->y, curve->marks[i]->y);
        if (hypot(x - last_x, y - last_y) < (visible ? PATH_GRAIN : HOVER_GRAIN))
            continue;
        draw_dot(curve, curve->marks[i], visible);
        last_x = x;
        last_y = y;
    }
    g_string_append(curve->canvas->svg, "</g>\n");
}

static void draw_series(struct curve curve)
{
    const struct plot *plot = curve.canvas->plot;
    for (size_t i = 0; i < plot->mark_count; i++) {
        if (plot->marks[i].series == curve.series && is_shown(plot, &plot->marks[i]))
            *MEM_APPEND(curve.marks, curve.count) = &plot->marks[i];
    }
    if (curve.count && plot->kind != PLOT_POINTS)
        draw_path(&curve);
    draw_dots(&curve);
    free(curve.marks);
}

static void find_ranges(const struct plot *plot, struct range *x, struct range *y)
{
    for (size_t i = 0; i < plot->mark_count; i++) {
        const struct plot_mark *mark = &plot->marks[i];
        if (!is_shown(plot, mark))
            continue;
        range_include(x, &plot->x, mark->x);
        range_include(y, &plot->y, mark->y);
        range_include(y, &plot->y, mark->low);
        range_include(y, &plot->y, mark->high);
    }
    for (size_t i = 0; i < plot->reference_count; i++) {
        range_include(x, &plot->x, plot->references[i].x);
        range_include(y, &plot->y, plot->references[i].y);
    }
}

void draw_curves(struct canvas *canvas)
{
    const struct plot *plot = canvas->plot;
    struct range x_range = RANGE_EMPTY, y_range = RANGE_EMPTY;
    find_ranges(plot, &x_range, &y_range);
    if (plot->x.unit == UNIT_BYTES &&
        x_range.low == x_range.high) /* keep a lone size off the edge */
        x_range = (struct range){fmax(x_range.low / 4, 1), x_range.high * 4};
    struct scale y;
    double left = canvas_y_axis(canvas, &y, y_range);
    double right = canvas->width - GAP;
    struct scale x = scale_fit(&plot->x, x_range, (right - left) / X_TICK_SPACING + 1);
    x.from = left;
    x.to = right;
    canvas_x_axis(canvas, &x, y.from, y.from);
    for (size_t series = 0; series < plot->series_count; series++)
        draw_series((struct curve){canvas, &x, &y, series, NULL, 0});
    canvas_references(canvas, &x, &y, (struct box){left, y.to, right - left, y.from - y.to});
}
