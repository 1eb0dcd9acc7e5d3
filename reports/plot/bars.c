/* Bars in rows, side by side or stacked, and upright columns. */
#include <math.h>
#include <string.h>

#include "base/map.h"
#include "reports/plot/canvas.h"

enum { BAR = 15, THIN_BAR = 14, X_TICK_SPACING = 60, WIDEST_COLUMN = 64, SEGMENT_PADDING = 6 };

#define MOST_LABEL_SHARE 0.37
#define COLUMN_FILL 0.8

/* The marks that share a label. */
struct group {
    size_t index;
    double total;
    double drawn; /* how much of the stack stands so far */
};

struct bars {
    struct canvas *canvas;
    const struct plot_axis *axis; /* of the values */
    bool stacked;
    struct map groups;
    struct range range;
    struct scale scale;
    double first, pitch; /* where the first group starts, and the distance to the next */
    double thickness;
};

static struct group *group_of(const struct bars *bars, const struct plot_mark *mark)
{
    return map_find(&bars->groups, mark->label, strlen(mark->label));
}

static struct bars gather(struct canvas *canvas, const struct plot_axis *axis, bool stacked)
{
    const struct plot *plot = canvas->plot;
    struct bars bars = {canvas, axis, stacked, MAP_OF(struct group), .range = RANGE_EMPTY};
    for (size_t i = 0; i < plot->mark_count; i++) {
        const struct plot_mark *mark = &plot->marks[i];
        bool added;
        struct group *group = map_add(&bars.groups, mark->label, strlen(mark->label), &added);
        if (added)
            group->index = bars.groups.count - 1;
        if (axis_shows(axis, mark->value))
            group->total += mark->value;
        range_include(&bars.range, axis, stacked ? group->total : mark->value);
        range_include(&bars.range, axis, mark->high);
    }
    for (size_t i = 0; i < plot->reference_count; i++)
        range_include(&bars.range, axis,
                      axis == &plot->x ? plot->references[i].x : plot->references[i].y);
    if (axis->log)
        bars.range.low /= 2; /* or the shortest bar might have no length */
    return bars;
}

static double widest_label(const struct bars *bars)
{
    double widest = 0;
    for (size_t i = 0; i < bars->groups.count; i++)
        widest = fmax(widest, canvas_text_width(map_key_at(&bars->groups, i)));
    return widest;
}

/* Where the mark's bar starts and ends, in pixels along the value axis. */
static struct range place(struct bars *bars, const struct plot_mark *mark)
{
    struct group *group = group_of(bars, mark);
    double base = bars->stacked ? group->drawn : 0;
    group->drawn += mark->value;
    double start = scale_position(&bars->scale, base);
    double end = scale_position(&bars->scale, base + mark->value);
    return (struct range){fmin(start, end), fmax(start, end)};
}

static bool has_error_bars(const struct plot *plot)
{
    for (size_t i = 0; i < plot->mark_count; i++) {
        if (mark_has_error_bar(&plot->marks[i]))
            return true;
    }
    return false;
}

static void fill(struct bars *bars, const struct plot_mark *mark, struct box box)
{
    const struct plot *plot = bars->canvas->plot;
    g_autofree char *hover = describe_mark(plot, mark, mark->label, bars->axis, mark->value);
    bool under_error_bar = plot->series_count == 1 && has_error_bars(plot);
    canvas_box(bars->canvas, box, under_error_bar ? LIGHT_BLUE : series_colour(plot, mark->series),
               hover);
}

static void label_segment(struct bars *bars, const struct plot_mark *mark, struct box box)
{
    struct formatted label = abbreviate_value(mark->value, bars->axis->unit);
    if (canvas_text_width(label.text) + SEGMENT_PADDING > box.width)
        return;
    bool on_dark = strcmp(series_colour(bars->canvas->plot, mark->series), DARK_BLUE) == 0;
    g_string_append(bars->canvas->svg, "<g pointer-events=\"none\">");
    canvas_text(bars->canvas, box.x + box.width / 2, box.y + box.height / 2 + TEXT_MIDDLE,
                label.text,
                (struct text_style){.anchor = "middle", .colour = on_dark ? BACKGROUND : "#000"});
    g_string_append(bars->canvas->svg, "</g>");
}

static void draw_bar(struct bars *bars, const struct plot_mark *mark)
{
    struct canvas *canvas = bars->canvas;
    double y = bars->first + (double)group_of(bars, mark)->index * bars->pitch +
               (bars->stacked ? 0 : (double)mark->series * bars->thickness);
    double middle = y + bars->thickness / 2;
    double end = scale_position(&bars->scale, 0);
    if (axis_shows(bars->axis, mark->value)) {
        struct range span = place(bars, mark);
        struct box box = {span.low, y, span.high - span.low, bars->thickness};
        fill(bars, mark, box);
        if (bars->stacked)
            label_segment(bars, mark, box);
        end = span.high;
    }
    if (bars->stacked)
        return;
    if (mark_has_error_bar(mark)) {
        end = scale_position(&bars->scale, mark->high);
        canvas_error_bar(canvas, scale_position(&bars->scale, mark->low), middle, end, middle);
    }
    canvas_text(canvas, end + TEXT_MIDDLE, middle + TEXT_MIDDLE,
                !isfinite(mark->value) ? "unknown"
                                       : abbreviate_value(mark->value, bars->axis->unit).text,
                (struct text_style){.halo = true});
}

/* The room that the values need beyond the ends of the bars. */
static double value_margin(const struct bars *bars)
{
    const struct plot *plot = bars->canvas->plot;
    double widest = 0;
    for (size_t i = 0; i < plot->mark_count && !bars->stacked; i++)
        widest =
            fmax(widest,
                 canvas_text_width(abbreviate_value(plot->marks[i].value, bars->axis->unit).text));
    return widest + GAP;
}

static void label_rows(const struct bars *bars, double height, bool above)
{
    for (size_t i = 0; i < bars->groups.count; i++) {
        double y = bars->first + (double)i * bars->pitch;
        const char *label = map_key_at(&bars->groups, i);
        if (above)
            canvas_text(bars->canvas, bars->scale.from, y - TEXT_MIDDLE, label,
                        (struct text_style){.colour = TEXT_COLOUR,
                                            .halo = true,
                                            .room = bars->canvas->width - GAP});
        else
            canvas_text(bars->canvas, bars->scale.from - GAP, y + height / 2 + TEXT_MIDDLE, label,
                        (struct text_style){.anchor = "end",
                                            .colour = TEXT_COLOUR,
                                            .room = bars->scale.from - GAP + 1});
    }
}

void draw_bars(struct canvas *canvas)
{
    const struct plot *plot = canvas->plot;
    struct bars bars = gather(canvas, &plot->x, plot->kind == PLOT_STACKED);
    size_t abreast = bars.stacked ? 1 : plot->series_count;
    bars.thickness = abreast > 1 ? THIN_BAR : BAR + (bars.stacked ? 2 : 0);
    double height = bars.thickness * (double)abreast;
    double left = widest_label(&bars) + GAP;
    bool labels_above = left > MOST_LABEL_SHARE * canvas->width;
    left = labels_above ? 1 : left;
    double right = canvas->width - value_margin(&bars);
    bars.scale = scale_fit(bars.axis, bars.range, (right - left) / X_TICK_SPACING + 1);
    bars.scale.from = left;
    bars.scale.to = right;

    canvas_y_title(canvas, &plot->y);
    double top = canvas->top + (plot->reference_count ? FONT_SIZE + TEXT_MIDDLE : 0);
    bars.pitch = height + GAP + (labels_above ? LINE_HEIGHT : 0);
    bars.first = top + bars.pitch - height - GAP / 2.0;
    double bottom = top + bars.pitch * (double)bars.groups.count;
    canvas_x_axis(canvas, &bars.scale, top, bottom);
    canvas_references(canvas, &bars.scale, NULL,
                      (struct box){left, top, right - left, bottom - top});
    label_rows(&bars, height, labels_above);
    for (size_t i = 0; i < plot->mark_count; i++)
        draw_bar(&bars, &plot->marks[i]);
    map_free(&bars.groups);
}

static void label_columns(const struct bars *bars)
{
    struct canvas *canvas = bars->canvas;
    double room = fmin(widest_label(bars), canvas->width / 4) + 1;
    size_t stride = (size_t)ceil((room + 2 * GAP) / bars->pitch);
    double free_from = 0;
    for (size_t i = 0; i < bars->groups.count; i += stride) {
        const char *label = map_key_at(&bars->groups, i);
        double half = fmin(canvas_text_width(label), room) / 2;
        double at = bars->first + ((double)i + 0.5) * bars->pitch;
        double middle = fmax(fmin(at, canvas->width - half), half);
        if (middle - half < free_from)
            continue;
        canvas_line(canvas, at, bars->scale.from, at, bars->scale.from + TEXT_MIDDLE, AXIS_INK);
        canvas_text(canvas, middle, bars->scale.from + LINE_HEIGHT, label,
                    (struct text_style){.anchor = "middle", .room = room});
        free_from = middle + half;
    }
}

void draw_columns(struct canvas *canvas)
{
    const struct plot *plot = canvas->plot;
    struct bars bars = gather(canvas, &plot->y, true);
    bars.first = canvas_y_axis(canvas, &bars.scale, bars.range);
    double width = canvas->width - GAP - bars.first;
    double bottom = bars.scale.from;
    bars.pitch = width / (double)bars.groups.count;
    bars.thickness = fmin(bars.pitch * COLUMN_FILL, WIDEST_COLUMN);
    for (size_t i = 0; i < plot->mark_count; i++) {
        const struct plot_mark *mark = &plot->marks[i];
        if (!axis_shows(bars.axis, mark->value))
            continue;
        double middle = bars.first + ((double)group_of(&bars, mark)->index + 0.5) * bars.pitch;
        struct range span = place(&bars, mark);
        fill(&bars, mark,
             (struct box){middle - bars.thickness / 2, span.low, bars.thickness,
                          span.high - span.low});
        if (mark_has_error_bar(mark))
            canvas_error_bar(canvas, middle, scale_position(&bars.scale, mark->low), middle,
                             scale_position(&bars.scale, mark->high));
    }
    canvas_line(canvas, bars.first, bottom, bars.first + width, bottom, AXIS_INK);
    label_columns(&bars);
    canvas_references(canvas, NULL, &bars.scale,
                      (struct box){bars.first, bars.scale.to, width, bottom - bars.scale.to});
    canvas->top = bottom + LINE_HEIGHT + GAP;
    canvas_x_title(canvas, &plot->x, bars.first + width / 2);
    map_free(&bars.groups);
}
