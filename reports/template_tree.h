/* A parsed template: what template_parse.c makes and template.c walks. */
#pragma once

#include "base/format.h"
#include "reports/template.h"

enum node_type { NODE_TEXT, NODE_VALUE, NODE_SECTION, NODE_INVERTED };

struct template_filter {
    const char *name;
    struct formatted (*format)(double number);
};

struct template_node {
    enum node_type type;
    char *text; /* the text itself, or the value's name */
    const struct template_filter *filter;
    char *noun;
    size_t end; /* of a section: the index of the first node after it */
    const char *file;
    int line;
};

/* Included templates are spliced in. */
struct compiled_template {
    struct template_node *nodes;
    size_t node_count;
    char **files;
    size_t file_count;
};

enum { TEMPLATE_DEPTH_LIMIT = 32 };
