/* From the words of --function to rows of the table `function`. */
#include <string.h>
#include <strings.h>

#include "base/functions.h"
#include "base/memory.h"
#include "base/suggest.h"
#include "queries/request.h"

static const char PREFIX[] = "MPI_";

static int add_functions(struct db *db, const char *statement, const char *name, struct error *err)
{
    return db_finish(db, db_query(db, err, statement, "s", name), err);
}

/* A class, or a function in any letter case, with or without its prefix. */
static int add_word(struct db *db, const char *word, struct error *err)
{
    size_t prefix_length = strlen(PREFIX);
    bool prefixed = strncasecmp(word, PREFIX, prefix_length) == 0;
    struct suggestion suggestion = {.typed = word};
    for (enum function_class class = 0; class < CLASS_COUNT; class ++) {
        const char *name = function_class_name(class);
        if (strcmp(word, name) == 0)
            return add_functions(db, "queries/request_functions.sql#add_class", name, err);
        suggest_consider(&suggestion, name);
    }
    for (size_t i = 0; i < function_count; i++) {
        const char *name = functions[i].name + (prefixed ? 0 : prefix_length);
        if (strcasecmp(word, name) == 0)
            return add_functions(db, "queries/request_functions.sql#add_name", functions[i].plain,
                                 err);
        suggest_consider(&suggestion, name);
    }
    return error_usage(err, "there is no MPI function or class '%s'%s", word, suggestion.hint);
}

static int add_words(struct db *db, const char *list, struct error *err)
{
    char *words = mem_strdup(list);
    char *rest = words;
    int result = 0;
    for (char *word; result == 0 && (word = strsep(&rest, ","));)
        result = add_word(db, string_trim(word), err);
    free(words);
    return result;
}

int request_choose_functions(struct session *session, const char *list, struct error *err)
{
    struct db *db = session->db;
    if (db_script(db, "queries/request_functions.sql#clear", err) < 0)
        return -1;
    return list ? add_words(db, list, err)
                : db_script(db, "queries/request_functions.sql#add_all", err);
}
