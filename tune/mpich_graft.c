/* Grafts rules onto MPICH's trees. Each old leaf becomes a test for the rules that falls back on
 * that leaf. The old tests keep their places, which matters: MPICH reads comm_size<8 in one way at
 * the top of a tree, and in another below a test of the message. */
#include <string.h>

#include "base/memory.h"
#include "tune/mpich_parameters.h"
#include "tune/mpich_tree.h"

/* The rules of one collective, and the tree that they go into. */
struct graft {
    const struct collective *collective;
    const struct rule *rules, *end;
    bool device;
};

/* `leads_to` is taken over. */
static void add_limit(json_t *chain, const char *measure, int64_t limit, json_t *leads_to)
{
    char *key = g_strdup_printf("%s<=%lld", measure, (long long)limit);
    json_object_set_new(chain, key, leads_to);
    free(key);
}

/* Adds a range to a chain whose earlier ranges end at `*covered`. The gap between keeps `old`. */
static void add_range(json_t *chain, const char *measure, int64_t *covered, int64_t low,
                      int64_t high, json_t *tuned, json_t *old)
{
    if (low - 1 > *covered)
        add_limit(chain, measure, low - 1, json_incref(old));
    add_limit(chain, measure, high, tuned);
    *covered = high;
}

static json_t *end_chain(json_t *chain, const char *measure, json_t *old)
{
    char *key = g_strdup_printf("%s=any", measure);
    json_object_set(chain, key, old);
    free(key);
    return chain;
}

static char *new_leaf(const struct graft *graft, const struct rule *rule)
{
    return graft->device ? g_strdup_printf("composition=%s", graft->collective->mpich_whole)
                         : mpich_leaf_of(graft->collective, rule->name);
}

/* A parameter is a key such as "k=2", below the leaf's own. */
static json_t *parameters_of(const struct rule *rule)
{
    json_t *keys = json_object();
    for (const struct mpich_parameter *row = mpich_parameters; row->algorithm; row++)
        if (row->collective == rule->collective->id && strcmp(row->algorithm, rule->name) == 0) {
            char *key = g_strdup_printf("%s=%s", row->key, row->value);
            json_object_set_new(keys, key, json_object());
            free(key);
        }
    return keys;
}

static json_t *unless(const char *misfit, json_t *old, const char *fit, json_t *tuned)
{
    return json_pack("{s:O, s:o}", misfit, old, fit, tuned);
}

/* A leaf has no fallback, so a call that the algorithm cannot serve must never reach it. */
static json_t *guarded(const struct graft *graft, const struct rule *rule, json_t *old)
{
    char *leaf = new_leaf(graft, rule);
    json_t *node = json_pack("{s:o}", leaf, graft->device ? json_object() : parameters_of(rule));
    free(leaf);
    unsigned needs = rule->algorithm->needs;
    if (needs & NEEDS_LONG_COUNT)
        node = unless("count<pow2", old, "count=any", node);
    if (needs & NEEDS_BUILT_IN_OP)
        node = unless("is_op_built_in=no", old, "is_op_built_in=yes", node);
    if (needs & NEEDS_COMMUTATIVE)
        node = unless("is_commutative=no", old, "is_commutative=yes", node);
    if (needs & NEEDS_SHARED_NODES)
        return json_pack("{s:o, s:O}", "comm_hierarchy=parent", node, "comm_hierarchy=any", old);
    /* The pieces of a larger call that the device has split were not measured. */
    return json_pack("{s:O, s:O, s:o}", "comm_hierarchy=node", old, "comm_hierarchy=node_roots",
                     old, "comm_hierarchy=any", node);
}

/* For the rules from `rule` to `end`, which have the same ranks. */
static json_t *by_size(const struct graft *graft, const struct rule *rule, const struct rule *end,
                       json_t *old)
{
    if (graft->collective->id == BARRIER)
        return guarded(graft, rule, old);
    bool total = graft->collective->id == ALLGATHER; /* avg_msg_size aborts there */
    const char *measure = total ? "total_msg_size" : "avg_msg_size";
    int64_t scale = total ? rule->ranks : 1, covered = -1;
    json_t *chain = json_object();
    for (; rule < end; rule++)
        add_range(chain, measure, &covered, rule->low * scale, rule->high * scale,
                  guarded(graft, rule, old), old);
    return end_chain(chain, measure, old);
}

static json_t *by_ranks(const struct graft *graft, json_t *old)
{
    json_t *chain = json_object();
    int64_t covered = 0;
    for (const struct rule *rule = graft->rules, *end = rule; rule < graft->end; rule = end) {
        while (end < graft->end && end->ranks == rule->ranks)
            end++;
        add_range(chain, "comm_size", &covered, rule->ranks, rule->ranks,
                  by_size(graft, rule, end, old), old);
    }
    end_chain(chain, "comm_size", old);
    /* An in-place call has one algorithm, and no send type for a test of its size to read. */
    if (graft->collective->id == ALLTOALL)
        return unless("is_sendbuf_inplace=yes", old, "is_sendbuf_inplace=no", chain);
    return chain;
}

/* NOLINTNEXTLINE(misc-no-recursion): as deep as the library's own tree. */
static json_t *graft_below(const struct graft *graft, json_t *old)
{
    if (mpich_is_leaf(old)) {
        char *leaf = new_leaf(graft, graft->rules);
        bool whole_already = graft->device && json_object_get(old, leaf);
        free(leaf);
        return whole_already ? json_incref(old) : by_ranks(graft, old);
    }
    json_t *node = json_object();
    for (void *at = json_object_iter(old); at; at = json_object_iter_next(old, at))
        json_object_set_new(node, json_object_iter_key(at),
                            graft_below(graft, json_object_iter_value(at)));
    return node;
}

static int graft_collective(json_t *tree, const struct graft *graft,
                            const struct library_file *library, struct error *err)
{
    for (const struct rule *rule = graft->rules; rule < graft->end; rule++) {
        char *leaf = new_leaf(graft, rule);
        int result =
            library_file_has(library, leaf) ? 0 : error_set(err, "this MPICH has no %s", leaf);
        free(leaf);
        if (result < 0)
            return -1;
    }
    char *key = g_strdup_printf("collective=%s", graft->collective->name);
    json_t *branch = json_object_get(tree, key),
           *intra = json_object_get(branch, "comm_type=intra");
    free(key);
    if (!intra)
        return error_set(err, "this MPICH selects %s in a way that this release does not know",
                         graft->collective->function);
    json_object_set_new(branch, "comm_type=intra", graft_below(graft, intra));
    return 0;
}

int mpich_trees_graft(const struct mpich_trees *built_in, const struct rules *rules,
                      const struct library_file *library, struct mpich_trees *tuned,
                      struct error *err)
{
    tuned->generic = json_deep_copy(built_in->generic);
    tuned->device = json_deep_copy(built_in->device);
    const struct rule *last = rules->chosen + rules->count;
    for (const struct rule *rule = rules->chosen, *end = rule; rule < last; rule = end) {
        while (end < last && end->collective == rule->collective)
            end++;
        struct graft graft = {rule->collective, rule, end, false};
        if (graft_collective(tuned->generic, &graft, library, err) < 0)
            return -1;
        graft.device = true;
        if (tuned->device && rule->collective->mpich_whole &&
            graft_collective(tuned->device, &graft, library, err) < 0)
            return -1;
    }
    return 0;
}
