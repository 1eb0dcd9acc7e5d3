/* Finds, reads, writes and follows MPICH's selection trees. */
#include "tune/mpich_tree.h"

#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "tune/document.h"

#define TREE_START "{\"collective="
/* Every size of memory page is a multiple of this. */
enum { SMALLEST_PAGE = 4096 };
/* MPICH's JSON parser stops there. */
enum { MOST_DEPTH = 32 };

int mpich_trees_built_in(const struct library_file *library, struct mpich_trees *trees,
                         struct error *err)
{
    const char *generic = library_file_string(library, TREE_START, "algorithm=MPIR_Bcast");
    const char *device = library_file_string(library, TREE_START, "composition=MPIDI_Bcast");
    trees->generic = generic ? json_loads(generic, JSON_REJECT_DUPLICATES, NULL) : NULL;
    trees->device = device ? json_loads(device, JSON_REJECT_DUPLICATES, NULL) : NULL;
    if (!trees->generic || (device && !trees->device))
        return error_set(err, "this MPICH has no selection tree of a known form, so no complete "
                              "tuning file can be made for it");
    return 0;
}

void mpich_trees_free(struct mpich_trees *trees)
{
    json_decref(trees->generic);
    json_decref(trees->device);
    *trees = (struct mpich_trees){0};
}

char *mpich_leaf_of(const struct collective *collective, const char *name)
{
    return g_strdup_printf("algorithm=MPIR_%s_%s_%s", collective->function + strlen("MPI_"),
                           strcmp(name, "nb") == 0 ? "allcomm" : "intra", name);
}

static const char *first_key(json_t *node)
{
    return json_object_iter_key(json_object_iter(node));
}

bool mpich_is_leaf(json_t *node)
{
    const char *key = first_key(node);
    return key && (g_str_has_prefix(key, "algorithm=") || g_str_has_prefix(key, "composition="));
}

int mpich_tree_write(const json_t *tree, const char *path, struct error *err)
{
    char *dump = json_dumps(tree, JSON_INDENT(1));
    if (!dump)
        return error_set(err, "cannot write %s: out of memory", path);
    /* MPICH maps the file and reads it as a C string, which a file of whole pages does not end. */
    char *text = g_strdup_printf("%s\n%s", dump, (strlen(dump) + 1) % SMALLEST_PAGE ? "" : "\n");
    int result = file_write(path, text, strlen(text), 0666, err);
    free(text);
    free(dump);
    return result;
}

/* NOLINTNEXTLINE(misc-no-recursion): `depth` bounds it. */
static int check_node(json_t *node, int depth, const struct library_file *library,
                      struct error *err)
{
    if (depth >= MOST_DEPTH || !json_object_size(node))
        return error_set(err, "a branch does not end in an algorithm");
    if (mpich_is_leaf(node))
        return library_file_has(library, first_key(node))
                   ? 0
                   : error_set(err, "this MPICH has no %s", first_key(node));
    for (void *at = json_object_iter(node); at; at = json_object_iter_next(node, at))
        if (check_node(json_object_iter_value(at), depth + 1, library, err) < 0)
            return -1;
    return 0;
}

static int check_tree(json_t *tree, json_t *built_in, const struct library_file *library,
                      struct error *err)
{
    for (void *at = json_object_iter(built_in); at; at = json_object_iter_next(built_in, at))
        if (!json_object_get(tree, json_object_iter_key(at)))
            return error_set(err, "it lacks %s", json_object_iter_key(at));
    return check_node(tree, 1, library, err);
}

/* What document_load() forgives, MPICH does not. */
static int check_plain(const char *path, struct error *err)
{
    json_t *tree = json_load_file(path, 0, NULL);
    int result = tree ? 0 : error_set(err, "save it as UTF-8 without a byte-order mark");
    json_decref(tree);
    return result;
}

json_t *mpich_tree_read(const char *path, json_t *built_in, const struct library_file *library,
                        struct error *err)
{
    json_t *tree = document_load(path, err);
    if (tree && (check_plain(path, err) < 0 || check_tree(tree, built_in, library, err) < 0)) {
        error_write_context(err, "%s is not a tuning file for this MPICH", path);
        json_decref(tree);
        return NULL;
    }
    return tree;
}

enum verdict { UNKNOWN = -1, FAILS, HOLDS };

/* The tests that are not numeric, for a call as the replay makes it. */
static enum verdict judge_fact(const char *key, const struct call *call)
{
    int64_t count = call->bytes / call_element_bytes(call->bytes), power = 1;
    while (2 * power <= call->ranks)
        power *= 2;
    const struct {
        const char *key;
        bool holds;
    } facts[] = {{"comm_type=intra", true},
                 {"comm_type=inter", false},
                 {"comm_hierarchy=parent", call->nodes < call->ranks},
                 {"comm_hierarchy=flat", call->nodes == call->ranks},
                 {"comm_hierarchy=node", false},
                 {"comm_hierarchy=node_roots", false},
                 {"comm_size=pow2", power == call->ranks},
                 {"comm_size=node_comm_size", call->nodes == 1},
                 {"count<pow2", count < power},
                 {"is_commutative=yes", true},
                 {"is_commutative=no", false},
                 {"is_op_built_in=yes", true},
                 {"is_op_built_in=no", false},
                 {"is_sendbuf_inplace=yes", false},
                 {"is_sendbuf_inplace=no", true},
                 {"is_multi_threaded=yes", false},
                 {"is_multi_threaded=no", true}};
    for (size_t i = 0; i < G_N_ELEMENTS(facts); i++)
        if (strcmp(facts[i].key, key) == 0)
            return facts[i].holds ? HOLDS : FAILS;
    return g_str_has_suffix(key, "=any") ? HOLDS : UNKNOWN;
}

/* MPICH settles the leading tests of a communicator when it is made, and the rest at each call,
 * where it reads comm_size<N as comm_size<=N. */
static enum verdict judge(const char *key, const struct call *call, bool at_call)
{
    const struct {
        const char *start;
        int64_t value;
    } measures[] = {{"comm_size<", call->ranks},
                    {"avg_msg_size<", call->bytes},
                    {"total_msg_size<", call->bytes * call->ranks},
                    {"count<", call->bytes / call_element_bytes(call->bytes)}};
    for (size_t i = 0; i < G_N_ELEMENTS(measures); i++) {
        if (!g_str_has_prefix(key, measures[i].start) || strcmp(key, "count<pow2") == 0)
            continue;
        const char *rest = key + strlen(measures[i].start);
        bool inclusive = *rest == '=' || (at_call && g_str_has_prefix(key, "comm_size"));
        int64_t limit = strtoll(rest + (*rest == '='), NULL, 10);
        return measures[i].value - inclusive < limit ? HOLDS : FAILS;
    }
    return judge_fact(key, call);
}

const char *mpich_tree_leaf(json_t *tree, const struct call *call)
{
    char *key = g_strdup_printf("collective=%s", call->collective->name);
    json_t *node = json_object_get(tree, key);
    free(key);
    bool at_call = false;
    void *at = json_object_iter(node);
    while (at && !mpich_is_leaf(node)) {
        const char *test = json_object_iter_key(at);
        at_call |= !g_str_has_prefix(test, "comm_");
        enum verdict verdict = judge(test, call, at_call);
        if (verdict == UNKNOWN)
            return NULL;
        if (verdict == HOLDS)
            node = json_object_iter_value(at);
        at = verdict == HOLDS ? json_object_iter(node) : json_object_iter_next(node, at);
    }
    return at ? first_key(node) : NULL;
}
