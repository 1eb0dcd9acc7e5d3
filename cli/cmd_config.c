#include <stdio.h>

#include "base/suggest.h"
#include "cli/command.h"
#include "queries/table.h"

static int print_value(const struct config *config, const char *key, struct error *err)
{
    if (!setting_find(key)) {
        struct suggestion suggestion = {.typed = key};
        for (size_t i = 0; i < setting_count; i++)
            suggest_consider(&suggestion, settings[i].key);
        return error_usage(err, "there is no setting '%s'%s", key, suggestion.hint);
    }
    for (const char *const *value = config_paths(config, key); *value; value++)
        puts(*value);
    return 0;
}

static void add_rows(struct table *table, const struct config *config, const char *key)
{
    const char *const *values = config_paths(config, key);
    for (size_t i = 0; i == 0 || (values[0] && values[i]); i++) {
        table_add_text(table, key);
        table_add_text(table, config_layer_of(config, key) == CONFIG_DEFAULT ? "default" : "set");
        table_add_text(table, values[i]);
    }
}

static int run(struct invocation *call, struct error *err)
{
    if (call->operand_count)
        return print_value(call->config, call->operands[0], err);
    AUTO_TABLE table = {0};
    table_add_column(&table, "key", UNIT_PLAIN);
    table_add_column(&table, "source", UNIT_PLAIN);
    table_add_column(&table, "value", UNIT_PLAIN);
    for (size_t i = 0; i < setting_count; i++)
        add_rows(&table, call->config, settings[i].key);
    table_print(&table, table_format_named(config_text(call->config, "site.format")));
    return 0;
}

static const struct option_spec options[] = {OPTION_FORMAT, {0}};

const struct command command_config = {
    .name = "config",
    .summary = "check the configuration, and show the settings in force",
    .operands = "[KEY]",
    .description =
        "Reads the configuration file, reports its first mistake by line, and lists every "
        "setting. With a key it prints just that value, for scripts.",
    .examples = "mpicensus config --config new.conf\n"
                "mpicensus config site.db",
    .most_operands = 1,
    .options = {options},
    .run = run,
};
