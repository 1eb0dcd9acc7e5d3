#include <stdio.h>

#include "cli/help.h"

static int run(struct invocation *call, struct error *err)
{
    (void)call;
    (void)err;
    struct text out = {0};
    help_overview(&out);
    fputs(text_get(&out), stdout);
    text_free(&out);
    return 0;
}

const struct command command_help = {
    .name = "help",
    .summary = "list the commands",
    .description = "Lists the commands.",
    .examples = "mpicensus help",
    .run = run,
};
