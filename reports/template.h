/* Templates in the manner of Mustache, filled from jansson values.
 *
 *     {{name}}  {{a.b}}  {{.}}    a value, escaped for the output format; null gives "-"
 *     {{name|bytes}}              a number as count, number, bytes, seconds, percent, date or time
 *     {{name|rough}}              the same as number, but from a million on: "12.3 million"
 *     {{name|count:run}}          "1 run" or "1,420 runs"
 *     {{#name}} ... {{/name}}     once for each item of a list, or once for any other value but
 *                                 null, false and ""; the item's members come into reach
 *     {{^name}} ... {{/name}}     only where {{#name}} would give nothing
 *     {{@first}} {{@last}} {{@number}}   about the item of the innermost list; it counts from 1
 *     {{>file}}                   another template from the same folder
 *     {{! a comment }}
 *
 * A line that holds only a section, an inclusion or a comment leaves no blank line. A name that the
 * values lack is an error, so give null for what is absent. No tag turns escaping off: only the
 * program can say that a value is markup. Errors name the file and the line. */
#pragma once

#include <jansson.h>

#include "base/text.h"

enum template_format {
    TEMPLATE_HTML,
    TEMPLATE_TEXT /* for terminals and plain mail: a value stays on one line */
};

/* Reads a built-in template, such as "reports/page.html". Where `site_folder` is not NULL,
 * a file of the same name in it goes first; so too for what the template includes. */
struct compiled_template *template_load(const char *asset, const char *site_folder,
                                        struct error *err);
/* Takes NULL. */
void template_free(struct compiled_template *compiled);

/* Appends to `out`. */
int template_render(GString *out, const struct compiled_template *compiled,
                    enum template_format format, const json_t *values, struct error *err);

/* Loads a built-in template, renders it once and frees it. */
int template_expand(GString *out, const char *asset, enum template_format format,
                    const json_t *values, struct error *err);

/* New values, for json_object_set_new() or the "o" of json_pack(). Unlike jansson's own, they take
 * bytes that are not UTF-8, and give null for NULL and NaN. */
json_t *template_string(const char *string);
json_t *template_number(double number);
/* As template_string(), and frees the string. */
json_t *template_take_string(char *string);
/* Goes into the output as it is: a plot, or another template's result. */
json_t *template_markup(const char *markup);
