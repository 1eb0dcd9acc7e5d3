#include "base/delimited.h"

#include <glib.h>
#include <string.h>

char delimited_separator(const char *row)
{
    bool quoted = false;
    for (const char *c = row; *c; c++) {
        quoted ^= *c == '"';
        if (!quoted && strchr(",;\t|\x1f", *c))
            return *c;
    }
    return 0;
}

/* For the text after an opening quote; NULL if it is not closed. */
static const char *closing_quote(const char *text)
{
    const char *quote = strchr(text, '"');
    while (quote && quote[1] == '"')
        quote = strchr(quote + 2, '"');
    return quote;
}

bool delimited_is_open(const char *row, char separator)
{
    for (const char *field = row;; field++) {
        field += strspn(field, " ");
        if (*field == '"')
            field = closing_quote(field + 1);
        if (!field)
            return true;
        field = strchrnul(field, separator);
        if (!*field)
            return false;
    }
}

static void unquote(char *field, const char *closing)
{
    char *to = field;
    for (const char *from = field + 1; from < closing; from += *from == '"' ? 2 : 1)
        *to++ = *from;
    memmove(to, closing + 1, strlen(closing + 1) + 1);
}

char *delimited_next(char **rest, char separator)
{
    char *field = *rest + strspn(*rest, " ");
    const char *closing = *field == '"' ? closing_quote(field + 1) : NULL;
    char *end = strchrnul(closing ? closing : field, separator);
    *rest = *end ? end + 1 : NULL;
    *end = '\0';
    if (closing)
        unquote(field, closing);
    return g_strstrip(field);
}
