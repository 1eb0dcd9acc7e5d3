#include "reports/plot/canvas.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#include "base/escape.h"

#define ELLIPSIS "\xe2\x80\xa6"
#define BOLD_WIDENING 1.07

enum { CAP = 3, DIAMOND = 5, TICK_LENGTH = 4, Y_TICK_SPACING = 38 };

/* In ems. */
static double letter_width(char letter)
{
    unsigned char byte = (unsigned char)letter;
    if (byte >= 0x80)
        return 0.36; /* a byte of a longer character */
    if (strchr("ijl.,:;'|! It/f", letter))
        return 0.28;
    if (strchr("r()-[]", letter))
        return 0.34;
    if (strchr("mMW%@", letter))
        return 0.92;
    return isupper(byte) || letter == 'w' || letter == '&' ? 0.72 : 0.56;
}

double canvas_text_width(const char *string)
{
    double ems = 0;
    for (; *string; string++)
        ems += letter_width(*string);
    return ems * FONT_SIZE;
}

/* How many of the string's bytes fit, in whole characters. */
static size_t fitting_length(const char *string, double room)
{
    size_t length = 0;
    for (; string[length]; length++) {
        room -= letter_width(string[length]) * FONT_SIZE;
        if (room < 0)
            break;
    }
    while (length && (string[length] & 0xc0) == 0x80)
        length--;
    return length;
}

void canvas_end_shape(struct canvas *canvas, const char *element, const char *hover)
{
    if (!hover) {
        g_string_append(canvas->svg, "/>\n");
        return;
    }
    g_string_append(canvas->svg, "><title>");
    escape_html(canvas->svg, hover);
    g_string_append_printf(canvas->svg, "</title></%s>\n", element);
}

void canvas_text(struct canvas *canvas, double x, double y, const char *string,
                 struct text_style style)
{
    GString *svg = canvas->svg;
    g_string_append_printf(svg, "<text x=\"%.1f\" y=\"%.1f\"", x, y);
    if (style.anchor)
        g_string_append_printf(svg, " text-anchor=\"%s\"", style.anchor);
    if (style.colour)
        g_string_append_printf(svg, " fill=\"%s\"", style.colour);
    if (style.halo)
        g_string_append(svg,
                        " stroke=\"" BACKGROUND "\" stroke-width=\"3\" paint-order=\"stroke\"");
    g_string_append(svg, style.bold ? " font-weight=\"bold\">" : ">");
    if (style.room > 0 && canvas_text_width(string) > style.room) {
        g_autofree char *start = g_strndup(string, fitting_length(string, style.room - FONT_SIZE));
        escape_html(svg, start);
        g_string_append(svg, ELLIPSIS "<title>");
        escape_html(svg, string);
        g_string_append(svg, "</title>");
    } else {
        escape_html(svg, string);
    }
    g_string_append(svg, "</text>\n");
}

void canvas_paragraph(struct canvas *canvas, const char *prose, struct text_style style)
{
    while (*prose) {
        size_t length = fitting_length(prose, canvas->width / (style.bold ? BOLD_WIDENING : 1));
        const char *space = prose[length] ? memrchr(prose, ' ', length + 1) : NULL;
        if (space && space > prose)
            length = (size_t)(space - prose);
        g_autofree char *line = g_strndup(prose, length ? length : 1);
        canvas_text(canvas, 0, canvas->top + FONT_SIZE, line, style);
        canvas->top += LINE_HEIGHT;
        prose += strlen(line);
        prose += strspn(prose, " ");
    }
}

void canvas_line(struct canvas *canvas, double x1, double y1, double x2, double y2,
                 const char *colour)
{
    g_string_append_printf(canvas->svg, "<path d=\"M%.1f %.1fL%.1f %.1f\" stroke=\"%s\"/>\n", x1,
                           y1, x2, y2, colour);
}

void canvas_box(struct canvas *canvas, struct box box, const char *fill, const char *hover)
{
    g_string_append_printf(canvas->svg,
                           "<rect x=\"%.1f\" y=\"%.1f\" width=\"%.1f\" height=\"%.1f\" fill=\"%s\"",
                           box.x, box.y, fmax(box.width, 0), fmax(box.height, 0), fill);
    canvas_end_shape(canvas, "rect", hover);
}

void canvas_error_bar(struct canvas *canvas, double x1, double y1, double x2, double y2)
{
    double across_x = y1 == y2 ? 0 : CAP;
    double across_y = CAP - across_x;
    canvas_line(canvas, x1, y1, x2, y2, TEXT_COLOUR);
    canvas_line(canvas, x1 - across_x, y1 - across_y, x1 + across_x, y1 + across_y, TEXT_COLOUR);
    canvas_line(canvas, x2 - across_x, y2 - across_y, x2 + across_x, y2 + across_y, TEXT_COLOUR);
}

const char *series_colour(const struct plot *plot, size_t series)
{
    static const char *const colours[] = {DARK_BLUE,  "#e69f00", "#009e73", "#cc79a7",
                                          LIGHT_BLUE, "#d55e00", "#f0e442"};
    if (series < plot->series_count && g_str_has_prefix(plot->series[series], "Other"))
        return "#c3cad1";
    /* Yellow is too faint for a line. */
    if (plot->kind <= PLOT_POINTS && series + 1 == G_N_ELEMENTS(colours))
        return TEXT_COLOUR;
    return colours[series % G_N_ELEMENTS(colours)];
}

const char *series_dashes(const struct plot *plot, size_t series)
{
    static const char *const dashes[] = {"", " stroke-dasharray=\"7 3\"",
                                         " stroke-dasharray=\"2 3\""};
    bool overlap = plot->kind == PLOT_CDF || plot->kind == PLOT_CCDF;
    return overlap ? dashes[series % G_N_ELEMENTS(dashes)] : "";
}

char *describe_mark(const struct plot *plot, const struct plot_mark *mark, const char *where,
                    const struct plot_axis *axis, double value)
{
    GString *text = g_string_new(NULL);
    if (plot->series_count > 1)
        g_string_append_printf(text, "%s\n", plot->series[mark->series]);
    g_string_append_printf(text, "%s\n%s: %s", where, axis->label ? axis->label : "Value",
                           describe_value(value, axis->unit).text);
    if (mark_has_error_bar(mark))
        g_string_append_printf(text, " (%s to %s)", describe_value(mark->low, axis->unit).text,
                               describe_value(mark->high, axis->unit).text);
    if (mark->note)
        g_string_append_printf(text, "\n%s", mark->note);
    return g_string_free(text, FALSE);
}

static char *axis_title(const struct plot_axis *axis)
{
    return g_strdup_printf("%s%s", axis->label ? axis->label : "", axis->log ? " (log scale)" : "");
}

void canvas_y_title(struct canvas *canvas, const struct plot_axis *axis)
{
    g_autofree char *title = axis_title(axis);
    canvas_paragraph(canvas, title, (struct text_style){.colour = TEXT_COLOUR});
}

void canvas_x_title(struct canvas *canvas, const struct plot_axis *axis, double middle)
{
    g_autofree char *title = axis_title(axis);
    double half = fmin(canvas_text_width(title), canvas->width) / 2;
    canvas_text(
        canvas, fmax(fmin(middle, canvas->width - half), half), canvas->top + FONT_SIZE, title,
        (struct text_style){.anchor = "middle", .colour = TEXT_COLOUR, .room = canvas->width});
    canvas->top += LINE_HEIGHT;
}

double canvas_y_axis(struct canvas *canvas, struct scale *y, struct range range)
{
    double height = canvas->width > PLOT_NARROW ? 230 : 200;
    *y = scale_fit(&canvas->plot->y, range, height / Y_TICK_SPACING + 1);
    canvas_y_title(canvas, y->axis);
    y->to = canvas->top + FONT_SIZE;
    y->from = y->to + height;
    double left = 0;
    for (size_t i = 0; i < y->tick_count; i++)
        left = fmax(left, canvas_text_width(y->ticks[i].label.text) + GAP);
    for (size_t i = 0; i < y->tick_count; i++) {
        double at = scale_position(y, y->ticks[i].value);
        canvas_line(canvas, left, at, canvas->width - GAP, at, GRID_INK);
        canvas_text(canvas, left - GAP, at + TEXT_MIDDLE, y->ticks[i].label.text,
                    (struct text_style){.anchor = "end"});
    }
    return left;
}

void canvas_x_axis(struct canvas *canvas, const struct scale *x, double grid_top, double bottom)
{
    double free_from = 0;
    for (size_t i = 0; i < x->tick_count; i++) {
        const char *label = x->ticks[i].label.text;
        double at = scale_position(x, x->ticks[i].value);
        double half = canvas_text_width(label) / 2;
        double middle = fmax(fmin(at, canvas->width - half), half);
        canvas_line(canvas, at, grid_top, at, bottom, GRID_INK);
        canvas_line(canvas, at, bottom, at, bottom + TICK_LENGTH, AXIS_INK);
        if (middle - half < free_from)
            continue;
        canvas_text(canvas, middle, bottom + LINE_HEIGHT, label,
                    (struct text_style){.anchor = "middle"});
        free_from = middle + half + TICK_LENGTH;
    }
    canvas_line(canvas, x->from, bottom, x->to, bottom, AXIS_INK);
    canvas->top = bottom + LINE_HEIGHT + GAP;
    canvas_x_title(canvas, x->axis, (x->from + x->to) / 2);
}

static void label_reference(struct canvas *canvas, const char *label, double x, double y)
{
    bool fits = x + GAP + canvas_text_width(label) <= canvas->width;
    canvas_text(
        canvas, fits ? x + GAP : x - GAP, y, label,
        (struct text_style){.anchor = fits ? NULL : "end", .colour = TEXT_COLOUR, .halo = true});
}

static void draw_rule(struct canvas *canvas, struct box line)
{
    g_string_append_printf(canvas->svg,
                           "<path d=\"M%.1f %.1fl%.1f %.1f\" stroke=\"" TEXT_COLOUR
                           "\" stroke-dasharray=\"3 3\"/>\n",
                           line.x, line.y, line.width, line.height);
}

static void draw_diamond(struct canvas *canvas, const struct plot_mark *mark, double x, double y)
{
    const struct plot *plot = canvas->plot;
    g_autofree char *hover =
        g_strdup_printf("%s: %s at %s", mark->label, describe_value(mark->y, plot->y.unit).text,
                        describe_value(mark->x, plot->x.unit).text);
    g_string_append_printf(canvas->svg,
                           "<path d=\"M%.1f %.1fl%d %dl-%d %dl-%d -%dz\" fill=\"" TEXT_COLOUR
                           "\" stroke=\"" BACKGROUND "\"",
                           x, y - DIAMOND, DIAMOND, DIAMOND, DIAMOND, DIAMOND, DIAMOND, DIAMOND);
    canvas_end_shape(canvas, "path", hover);
}

void canvas_references(struct canvas *canvas, const struct scale *x, const struct scale *y,
                       struct box area)
{
    for (size_t i = 0; i < canvas->plot->reference_count; i++) {
        const struct plot_mark *mark = &canvas->plot->references[i];
        double across = x && !isnan(mark->x) ? scale_position(x, mark->x) : NAN;
        double down = y && !isnan(mark->y) ? scale_position(y, mark->y) : NAN;
        if (!isnan(across) && !isnan(down)) {
            draw_diamond(canvas, mark, across, down);
            label_reference(canvas, mark->label, across, down - DIAMOND);
        } else if (!isnan(across)) {
            draw_rule(canvas, (struct box){across, area.y - FONT_SIZE, 0, area.height + FONT_SIZE});
            label_reference(canvas, mark->label, across, area.y - TEXT_MIDDLE);
        } else if (!isnan(down)) {
            draw_rule(canvas, (struct box){area.x, down, area.width, 0});
            label_reference(canvas, mark->label, area.x, down - DIAMOND);
        }
    }
}
