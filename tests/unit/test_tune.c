#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "tests/unit/unit.h"
#include "tune/mpich_tree.h"
#include "tune/open_mpi_rules.h"

/* The published table for the median: with 20 values, the 6th and the 15th give 95.9%. */
START_TEST(median_intervals_match_the_sign_test)
{
    double values[20];
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++)
        values[i] = (double)(i * 7 % 20 + 1);
    struct estimate estimate = estimate_median(values, 20, 0.025);
    ck_assert_double_eq(estimate.median, 10.5);
    ck_assert_double_eq(estimate.low, 6);
    ck_assert_double_eq(estimate.high, 15);
    ck_assert_double_eq(estimate_median(values, 20, 0.005).low, 4);
    ck_assert(isinf(estimate_median(values, 5, 0.025).low));
    ck_assert(isfinite(estimate_median(values, 6, 0.025).low));
}
END_TEST

START_TEST(a_line_is_recovered_from_its_points)
{
    struct pingpong points[] = {{1, 0}, {100, 0}, {5000, 0}, {1000000, 0}};
    for (size_t i = 0; i < G_N_ELEMENTS(points); i++)
        points[i].seconds = 2e-6 + 1e-10 * (double)points[i].bytes;
    struct line line = line_fit(points, G_N_ELEMENTS(points));
    ck_assert_double_eq_tol(line.alpha, 2e-6, 1e-12);
    ck_assert_double_eq_tol(line.beta, 1e-10, 1e-16);
    ck_assert_double_lt(line.worst_error, 1e-6);
}
END_TEST

START_TEST(a_fit_is_never_negative)
{
    ck_assert_double_eq(line_fit((struct pingpong[]){{1, 2e-6}, {100, 1e-6}}, 2).beta, 0);
    struct line steep = line_fit((struct pingpong[]){{100, 1e-6}, {200, 4e-6}}, 2);
    ck_assert_double_eq(steep.alpha, 0);
    ck_assert_double_gt(steep.worst_error, 0.1);
}
END_TEST

START_TEST(the_latency_share_uses_each_side_of_the_limit)
{
    struct line lines[] = {{1, 1000, 1, 0.125, 0}, {1001, 2000, 6, 0.5, 0}};
    struct profile_size sizes[] = {
        {"MPICH", "4", 8, 8, 1027}, {"MPICH", "4", 4096, 4096, 1}, {"MPICH", "5", 8, 8, 1e9}};
    struct results results = {.library = "MPICH", .library_version = "4"};
    struct profile profile = {.p2p = sizes, .p2p_count = G_N_ELEMENTS(sizes)};
    ck_assert(isnan(results_latency_share(&results, &profile)));
    results.p2p = (struct p2p_results){.lines = lines, .line_count = G_N_ELEMENTS(lines)};
    ck_assert_double_eq_tol(results_latency_share(&results, &profile), 1033.0 / 4108, 1e-12);
}
END_TEST

static char *scratch_file(const char *text)
{
    char *path = g_strdup("/tmp/mpicensus-test-XXXXXX");
    int fd = mkstemp(path);
    ck_assert_int_ge(fd, 0);
    ck_assert_int_eq(file_write_all(fd, text, strlen(text)), 0);
    close(fd);
    return path;
}

START_TEST(an_mpich_file_never_fills_its_last_page)
{
    char *path = scratch_file("");
    struct error err;
    for (int length = 4070; length < 4100; length++) {
        char *key = g_strdup_printf("%*s", length, "");
        json_t *tree = json_pack("{s:{}}", key);
        struct stat status;
        ck_assert_int_eq(mpich_tree_write(tree, path, &err), 0);
        ck_assert_int_eq(stat(path, &status), 0);
        ck_assert_int_ne(status.st_size, 4096);
        json_decref(tree);
        free(key);
    }
    unlink(path);
    free(path);
}
END_TEST

static const char *bcast_leaf(json_t *tree, int64_t ranks, int64_t bytes)
{
    return mpich_tree_leaf(tree, &(struct call){&collectives[BCAST], ranks, 1, bytes});
}

START_TEST(an_mpich_tree_is_followed_as_the_library_does)
{
    json_t *tree = json_pack("{s:{s:{s:{}}, s:{s:{s:{s:{}}, s:{s:{}}}, s:{s:{}}}}}",
                             "collective=bcast", "comm_size<4", "algorithm=few", "comm_size=any",
                             "avg_msg_size<16", "comm_size<8", "algorithm=some", "comm_size=any",
                             "algorithm=many", "novel=yes", "algorithm=novel");
    ck_assert_str_eq(bcast_leaf(tree, 3, 8), "algorithm=few");
    ck_assert_str_eq(bcast_leaf(tree, 4, 8), "algorithm=some");
    ck_assert_str_eq(bcast_leaf(tree, 8, 8), "algorithm=some");
    ck_assert_str_eq(bcast_leaf(tree, 9, 8), "algorithm=many");
    ck_assert_ptr_null(bcast_leaf(tree, 9, 16));
    json_decref(tree);
}
END_TEST

static struct result_cell cell_won_by(struct trial *trial, char *function, char *algorithm)
{
    static double slow[] = {2, 2, 2, 2, 2, 2, 2, 2}, fast[] = {1, 1, 1, 1, 1, 1, 1, 1};
    static struct timing timings[2];
    static struct point point = {.timings = timings, .timing_count = 2};
    timings[0] = (struct timing){DEFAULT_ALGORITHM, false, 0, slow, G_N_ELEMENTS(slow)};
    timings[1] = (struct timing){algorithm, false, 0, fast, G_N_ELEMENTS(fast)};
    trial->points = &point;
    trial->point_count = 1;
    return (struct result_cell){.key.function = function, .trials = trial, .trial_count = 1};
}

static struct rules rules_for(char *version, struct result_cell *cell)
{
    struct results results = {
        .library = LIBRARY_MPICH, .library_version = version, .cells = cell, .cell_count = 1};
    struct rules rules = {0};
    struct error err;
    ck_assert_int_eq(rules_choose(&results, RULES_LEAST_GAIN, &rules, &err), 0);
    return rules;
}

/* The keys are those that MPICH 5.0 reads in src/mpi/coll/src/csel_container.c. */
START_TEST(an_mpich_5_leaf_lists_all_its_parameters)
{
    static char *const cases[][3] = {
        {"MPI_Barrier", "k_dissemination", "MPIR_Barrier_intra_k_dissemination\":{\"k=2\":{}}"},
        {"MPI_Alltoall", "k_brucks", "MPIR_Alltoall_intra_k_brucks\":{\"k=2\":{}}"},
        {"MPI_Allreduce", "recexch", "_recexch\":{\"k=2\":{},\"single_phase_recv=0\":{}}"},
        {"MPI_Bcast", "tree",
         "_tree\":{\"tree_type=kary\":{},\"k=2\":{},\"is_non_blocking=1\":{}}"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct result_cell cell =
            cell_won_by(&(struct trial){.ranks = 4, .nodes = 2}, cases[i][0], cases[i][1]);
        struct rules rules = rules_for("5.0.2", &cell);
        ck_assert_int_eq(rules.count, 1);
        const struct collective *collective = rules.chosen->collective;
        g_autofree char *leaf = mpich_leaf_of(collective, cases[i][1]);
        g_autofree char *key = g_strconcat("collective=", collective->name, NULL);
        struct library_file library = {g_string_new_len(leaf, (gssize)strlen(leaf) + 1)};
        struct mpich_trees tuned,
            built_in = {json_pack("{s:{s:{s:{}}}}", key, "comm_type=intra", "algorithm=old"), NULL};
        struct error err;
        ck_assert_int_eq(mpich_trees_graft(&built_in, &rules, &library, &tuned, &err), 0);
        g_autofree char *text = json_dumps(tuned.generic, JSON_COMPACT);
        ck_assert_msg(strstr(text, cases[i][2]), "%s", text);
        mpich_trees_free(&tuned);
        mpich_trees_free(&built_in);
        library_file_free(&library);
        rules_free(&rules);
    }
}
END_TEST

START_TEST(mpich_5_gets_no_rule_for_one_rank_per_node)
{
    struct result_cell cell =
        cell_won_by(&(struct trial){.ranks = 4, .nodes = 4}, "MPI_Barrier", "nb");
    struct rules older = rules_for("4.3.0", &cell), newer = rules_for("5.0.2", &cell);
    ck_assert(older.count == 1 && older.withheld_count == 0);
    ck_assert(newer.count == 0 && newer.withheld_count == 1);
    rules_free(&older);
    rules_free(&newer);
}
END_TEST

static int read_rules(const char *text, struct open_mpi_steps *steps, struct error *err)
{
    char *path = scratch_file(text);
    int result = open_mpi_rules_read(path, steps, err);
    unlink(path);
    free(path);
    return result;
}

START_TEST(open_mpi_rules_are_followed_as_the_library_does)
{
    static const int64_t cases[][3] = {{2, 8, 5},    {3, 99, 0},   {4, 4095, 0},
                                       {4, 4096, 1}, {7, 9999, 1}, {8, 4096, 0}};
    struct open_mpi_steps steps = {0};
    struct error err;
    ck_assert_int_eq(read_rules("1 # one\r\n2 3\n3 2 0 5 0 0 9 0 0 0\n4 2 0 0 0 0 4096 1 0 0\n"
                                "8 1 0 0 0 0",
                                &steps, &err),
                     0);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct call call = {&collectives[ALLREDUCE], cases[i][0], 1, cases[i][1]};
        ck_assert_int_eq(open_mpi_rules_choice(&steps, &call), cases[i][2]);
        call.collective = &collectives[BCAST];
        ck_assert_int_eq(open_mpi_rules_choice(&steps, &call), 0);
    }
    free(steps.steps);
}
END_TEST

START_TEST(open_mpi_rules_that_would_be_misread_are_refused)
{
    static const char *const cases[][2] = {{"", "ends too early"},
                                           {"1 2 1 1 1 8 1 0 0", "must start at 0"},
                                           {"1 2 1 1 2 0 0 0 0\n4k 1 0 0", "line 2: expected"},
                                           {"1 2 1 010 1 0 0 0 0", "expected a plain"},
                                           {"1 2 2 4 1 0 0 0 0 2 1 0 0 0 0", "must rise"},
                                           {"1 2 1 1 1 0 0 0 0 7", "past the counts"}};
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct open_mpi_steps steps = {0};
        struct error err;
        ck_assert_int_eq(read_rules(cases[i][0], &steps, &err), -1);
        ck_assert_msg(strstr(err.text, cases[i][1]), "%s", err.text);
        free(steps.steps);
    }
}
END_TEST

UNIT_SUITE(tune, median_intervals_match_the_sign_test, a_line_is_recovered_from_its_points,
           a_fit_is_never_negative, the_latency_share_uses_each_side_of_the_limit,
           an_mpich_file_never_fills_its_last_page, an_mpich_tree_is_followed_as_the_library_does,
           an_mpich_5_leaf_lists_all_its_parameters, mpich_5_gets_no_rule_for_one_rank_per_node,
           open_mpi_rules_are_followed_as_the_library_does,
           open_mpi_rules_that_would_be_misread_are_refused)
