#include "ingest/daemon/held_runs.h"

#include "model/match.h"

/* A launcher may repeat its hint, so an id may be that of another run. */
static int choose_id(struct run_index *index, struct map *used, struct log *log, struct error *err)
{
    int taken = 1;
    for (unsigned attempt = 0; taken > 0; attempt++) {
        match_run_id(log->parts, attempt, log->run_id);
        taken = map_find(used, log->run_id, RUN_ID_LENGTH)
                    ? 1
                    : run_index_has_other_run(index, log, err);
    }
    map_add(used, log->run_id, RUN_ID_LENGTH, NULL);
    return taken;
}

void held_runs_copy(struct unloaded *unloaded, struct run_index *index, struct parts held)
{
    struct parts parts = {0};
    for (size_t i = 0; i < held.count; i++)
        parts_add(&parts, held.at[i]);
    struct matches matches = match_parts(parts);
    g_autofree struct log *runs = g_new0(struct log, matches.count);
    struct map used = MAP_OF(char);
    struct error err;
    int result = 0;
    for (size_t i = 0; i < matches.count && result == 0; i++) {
        const struct part *first = matches.at[i].at[0];
        runs[i] = (struct log){.owner = {first->user, first->cluster}, .parts = matches.at[i]};
        result = choose_id(index, &used, &runs[i], &err);
    }
    if (result == 0)
        unloaded_update(unloaded, runs, matches.count);
    else
        notice("%s; the copies of snapshots stay as they are", err.text);
    map_free(&used);
    free(matches.at);
    free(parts.at);
}
