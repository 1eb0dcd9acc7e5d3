/* Fuzzes the reader of the site's patterns, and matching by them. */
#include "ingest/apps/patterns.h"
#include "base/memory.h"
#include "tests/fuzz/target.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = g_strndup((const char *)data, size);
    for (enum pattern_kind kind = PATTERNS_OF_APPS; kind <= PATTERNS_OF_PROJECTS; kind++) {
        struct patterns list = {0};
        struct error err;
        patterns_add(&list, kind, text, "input", &err);
        const struct pattern *match = patterns_match(&list, "/opt/apps/solver");
        if (match && !(kind == PATTERNS_OF_APPS ? match->app : match->field))
            abort();
        patterns_free(&list);
    }
    free(text);
    return 0;
}
