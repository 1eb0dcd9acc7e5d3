/* What a merged run has beyond the database: the four ranks, the spread and the timeline. */
#include <string.h>

#include "base/memory.h"
#include "model/match.h"
#include "model/merge.h"
#include "tests/unit/unit.h"

/* Two ranks of a world of four, which run for 8 s from `start`. Each has a profile. */
static struct part *node(struct part_cache *cache, int first, int start, int mpi_a, int mpi_b,
                         const char *timeline)
{
    char *text = g_strdup_printf(
        "{\"format\":\"mpicensus-record\",\"version\":1,\"id\":\"%032d\",\"sequence\":1,"
        "\"written_us\":1,\"host\":\"node%d\",\"executable\":\"a\",\"world_size\":4,"
        "\"ranks\":{\"rank\":[%d,%d],\"state\":[1,1],\"started_us\":[%d000000,%d000000],"
        "\"ns\":[8000000000,8000000000],\"threads\":[1,1],\"mpi_ns\":[%d000000000,%d000000000]},"
        "\"functions\":[],\"settings\":{\"UCX_TLS\":\"rank%d\"},\"timeline\":%s,"
        "\"profiles\":[{\"rank\":%d,\"functions\":[[\"MPI_Send\",1,1,1,0],[\"MPI_Recv\",7,9,0,5]]},"
        "{\"rank\":%d,\"functions\":[]}]}",
        first, first, first, first + 1, start, start, mpi_a, mpi_b, first, timeline, first,
        first + 1);
    struct error err;
    enum refusal refusal;
    struct record *record = record_parse(text, strlen(text), &refusal, &err);
    ck_assert_msg(record, "%s", err.text);
    struct part *part =
        part_new(cache, (struct part_owner){"user1", NULL}, record, text, strlen(text), &err);
    free(text);
    return part;
}

/* The ranks have 2, 7, 1 and 4 s of MPI. The second node starts 2 s later, with finer steps. */
static struct run *merged(void)
{
    struct part_cache *cache = part_cache_new(NULL);
    struct parts parts = {0};
    parts_add(&parts, node(cache, 2, 12, 1, 4,
                           "{\"started_us\":12000000,\"step_ns\":2000000000,"
                           "\"rank_ns\":[40,40,40,40],\"mpi_ns\":[40,0,0,10]}"));
    parts_add(&parts, node(cache, 0, 10, 2, 7,
                           "{\"started_us\":10000000,\"step_ns\":4000000000,"
                           "\"rank_ns\":[80,80],\"mpi_ns\":[20,80]}"));
    struct error err;
    ck_assert_int_eq(part_move_to_disk(parts.at[0], &err), 0);
    struct matches matches = match_parts(parts);
    ck_assert_uint_eq(matches.count, 1);
    struct run *run = merge_with_extras(matches.at[0], "r0", &err);
    ck_assert_ptr_nonnull(run);
    free(matches.at);
    parts_free(&parts);
    part_cache_free(cache);
    return run;
}

START_TEST(the_four_ranks_are_chosen_across_nodes)
{
    struct run *run = merged();
    struct run_profile **profiles = run->extras->profiles;
    ck_assert_int_eq(profiles[PROFILE_RANK_0]->rank.rank, 0);
    ck_assert_int_eq(profiles[PROFILE_LEAST]->rank.rank, 2);
    ck_assert_int_eq(profiles[PROFILE_AVERAGE]->rank.rank, 3);
    ck_assert_int_eq(profiles[PROFILE_MOST]->rank.rank, 1);
    ck_assert_double_eq(rank_mpi_fraction(&profiles[PROFILE_MOST]->rank), 7.0 / 8);
    ck_assert_str_eq(profiles[PROFILE_LEAST]->calls[0].function->name, "MPI_Recv");
    ck_assert_int_eq(profiles[PROFILE_LEAST]->calls[0].calls, 7);
    ck_assert_str_eq(run->settings[0].value, "rank0");
    run_free(run);
}
END_TEST

START_TEST(the_spread_runs_from_the_least_share_to_the_most)
{
    struct run *run = merged();
    ck_assert_double_eq(run->extras->spread[0], 1.0 / 8);
    ck_assert_double_eq(run->extras->spread[33], 2.0 / 8);
    ck_assert_double_eq(run->extras->spread[67], 4.0 / 8);
    ck_assert_double_eq(run->extras->spread[100], 7.0 / 8);
    run_free(run);
}
END_TEST

START_TEST(timelines_of_different_steps_and_starts_add_up)
{
    struct run *run = merged();
    ck_assert_uint_eq(run->extras->timeline_steps, 3);
    ck_assert_double_eq(run->extras->step_seconds, 4);
    ck_assert_double_eq_tol(run->extras->timeline[0], (20.0 + 40) / (80 + 40), 1e-9);
    ck_assert_double_eq_tol(run->extras->timeline[1], 80.0 / (80 + 80), 1e-9);
    ck_assert_double_eq_tol(run->extras->timeline[2], 10.0 / 40, 1e-9);
    run_free(run);
}
END_TEST

UNIT_SUITE(extras, the_four_ranks_are_chosen_across_nodes,
           the_spread_runs_from_the_least_share_to_the_most,
           timelines_of_different_steps_and_starts_add_up)
