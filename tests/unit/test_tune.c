#include <math.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "reports/tune/mpich_tree.h"
#include "reports/tune/open_mpi_rules.h"
#include "tests/unit/unit.h"

/* The published table for the median: with 20 values, the 6th and the 15th give 95.9%. */
START_TEST(median_intervals_match_the_sign_test)
{
    double values[20];
    for (size_t i = 0; i < COUNT_OF(values); i++)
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
    for (size_t i = 0; i < COUNT_OF(points); i++)
        points[i].seconds = 2e-6 + 1e-10 * (double)points[i].bytes;
    struct line line = line_fit(points, COUNT_OF(points));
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
    struct profile profile = {.p2p = sizes, .p2p_count = COUNT_OF(sizes)};
    ck_assert(isnan(results_latency_share(&results, &profile)));
    results.p2p = (struct p2p_results){.lines = lines, .line_count = COUNT_OF(lines)};
    ck_assert_double_eq_tol(results_latency_share(&results, &profile), 1033.0 / 4108, 1e-12);
}
END_TEST

static char *scratch_file(const char *text)
{
    char *path = mem_strdup("/tmp/mpicensus-test-XXXXXX");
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
        char *key = mem_printf("%*s", length, "");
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
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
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
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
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
           open_mpi_rules_are_followed_as_the_library_does,
           open_mpi_rules_that_would_be_misread_are_refused)
