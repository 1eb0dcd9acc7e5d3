#include "base/memory.h"
#include "collector/common/program.h"
#include "collector/common/settings.h"
#include "collector/common/site_file.h"
#include "collector/record/events.h"
#include "collector/record/launch.h"
#include "collector/record/tuning.h"
#include "tests/unit/unit.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

/* Each test runs in a process of its own, so the environment and the descriptor need no cleaning.
 */
static const char *use_site_file(const char *text)
{
    static char path[sizeof "/proc/self/fd/2147483647"];
    int file = memfd_create("site", 0);
    ck_assert_int_eq(write(file, text, strlen(text)), strlen(text));
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    clearenv();
    setenv("AP_SITE_FILE", path, 1);
    return path;
}

START_TEST(a_site_file_reads_the_same_however_it_was_saved)
{
    static const char *const files[] = {
        "spool = /a b\nskip_users = x y*\n",
        "spool\xc2\xa0=\xc2\xa0/a b\nskip_users = x\xc2\xa0y*\n",
        "\xef\xbb\xbfSPOOL=/a b\r\n\r\nSkip_Users = x, y*\r\n",
        "Settings\n[collector]\n  spool: \"/a b\"  # "
        "why\rskip_users=x\n;skip_users=z\nskip_users=y*",
    };
    struct site_file site;
    for (size_t i = 0; i < G_N_ELEMENTS(files); i++) {
        site_file_read(&site, use_site_file(files[i]));
        ck_assert_str_eq(site.values[SITE_SPOOL], "/a b");
        ck_assert(site_file_lists(&site, SITE_SKIP_USERS, "x"));
        ck_assert(site_file_lists(&site, SITE_SKIP_USERS, "yz"));
        ck_assert(!site_file_lists(&site, SITE_SKIP_USERS, "z"));
        site_file_free(&site);
    }
}

START_TEST(a_pattern_with_a_slash_is_for_the_whole_path)
{
    struct site_file site;
    site_file_read(&site, use_site_file("skip_executables = solver* /opt/*"));
    ck_assert(site_file_lists(&site, SITE_SKIP_EXECUTABLES, "/home/user1/solver2"));
    ck_assert(site_file_lists(&site, SITE_SKIP_EXECUTABLES, "/opt/a/b"));
    ck_assert(!site_file_lists(&site, SITE_SKIP_EXECUTABLES, "/solver/opt/run"));
    site_file_free(&site);
}

START_TEST(a_period_is_seconds_and_nonsense_is_the_default)
{
    static const struct {
        const char *text;
        int64_t ns;
    } cases[] = {{"30", 30000000000},        {"0.25", 250000000},
                 {"0", SNAPSHOTS_OFF},       {"0.000001", 10000000},
                 {"-1", SNAPSHOTS_DOUBLING}, {"1e9", SNAPSHOTS_DOUBLING},
                 {".", SNAPSHOTS_DOUBLING},  {"99999999999999999999", SNAPSHOTS_DOUBLING}};
    use_site_file("spool = /spool");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct settings settings;
        setenv("AP_SNAPSHOT", cases[i].text, 1);
        ck_assert_ptr_null(settings_read(&settings));
        ck_assert_int_eq(settings.snapshot_ns, cases[i].ns);
        settings_free(&settings);
    }
}

START_TEST(only_nothing_and_no_leave_the_collector_on)
{
    static const struct {
        const char *text;
        bool is_off;
    } cases[] = {{"", false}, {"0", false}, {"No", false}, {"1", true}, {"please", true}};
    use_site_file("spool = /spool");
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        struct settings settings;
        setenv("AP_DISABLE", cases[i].text, 1);
        ck_assert_int_eq(settings_read(&settings) != NULL, cases[i].is_off);
        settings_free(&settings);
    }
}

START_TEST(a_python_run_is_named_by_its_script_and_never_by_its_text)
{
    static const char *const cases[][2] = {
        {"python3 run.py secret", "run.py"},
        {"python3 -u -W ignore -Xdev run.py", "run.py"},
        {"python3 -um package.main secret", "package.main"},
        {"python3 -mpackage", "package"},
        {"python3 -m mpi4py -rc threads=no run.py", "run.py"},
        {"python3 -m mpi4py.futures -m package", "package"},
        {"python3 -m mpi4py -c secret", NULL},
        {"python3 -Bc secret", NULL},
        {"python3 - secret", NULL},
        {"python3 -W", NULL},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        char *words = strdup(cases[i][0]);
        for (char *rest = words; strsep(&rest, " ");)
            continue;
        char *script = python_script_of(words, strlen(cases[i][0]) + 1);
        ck_assert_pstr_eq(script, cases[i][1]);
        free(script);
        free(words);
    }
}

START_TEST(the_allow_list_keeps_secrets_out)
{
    ck_assert(tuning_allows("MPIR_CVAR_BCAST_INTRA_ALGORITHM"));
    ck_assert(tuning_allows("OMPI_MCA_btl_vader_eager_limit"));
    ck_assert(!tuning_allows("OMPI_MCA_orte_precondition_transports"));
    ck_assert(!tuning_allows("FI_CXI_auth_key"));
    ck_assert(!tuning_allows("HOME"));
}

START_TEST(what_intels_launcher_sets_is_no_tuning)
{
    ck_assert(tuning_allows("I_MPI_PIN_DOMAIN") && tuning_allows("I_MPI_ADJUST_BCAST"));
    ck_assert(!tuning_allows("I_MPI_PIN_MAPPING") && !tuning_allows("I_MPI_PIN_INFO"));
    ck_assert(!tuning_allows("I_MPI_OFFLOAD_INFO_SET_GPU_ID"));
}

START_TEST(intels_launcher_names_the_launch_and_the_node)
{
    clearenv();
    setenv("MPI_LOCALNRANKS", "3", 1);
    setenv("PMI_FD", "999", 1);
    setenv("I_MPI_HYDRA_UUID", "8214-c236", 1);
    setenv("HYDRA_BSTRAP_PGID", "1", 1);
    setenv("HYDRA_BSTRAP_LOCALHOST", "n7", 1);
    struct launch launch;
    launch_read(&launch);
    ck_assert_str_eq(launch.hint, "intel:8214-c236:1");
    ck_assert_str_eq(launch.host, "n7");
    ck_assert_int_eq(launch.local_ranks, 3);
}

START_TEST(papi_5_has_no_minor_version_in_its_name)
{
    char name[PAPI_NAME_BYTES];
    papi_library_name(name, 5, 6);
    ck_assert_str_eq(name, "libpapi.so.5");
    papi_library_name(name, 6, 0);
    ck_assert_str_eq(name, "libpapi.so.6.0");
}

START_TEST(srun_tells_the_ranks_of_a_node)
{
    clearenv();
    setenv("SLURM_JOB_ID", "7", 1);
    setenv("SLURM_STEP_ID", "2", 1);
    setenv("SLURM_PROCID", "13", 1);
    setenv("SLURM_NODEID", "3", 1);
    setenv("SLURMD_NODENAME", "n4", 1);
    setenv("SLURM_STEP_TASKS_PER_NODE", "4(x3),2,1", 1);
    struct launch launch;
    launch_read(&launch);
    ck_assert_str_eq(launch.hint, "slurm:7.2");
    ck_assert_str_eq(launch.host, "n4");
    ck_assert_int_eq(launch.rank, 13);
    ck_assert_int_eq(launch.local_ranks, 2);
    ck_assert_int_eq(slurm_tasks_on_node("4(x3),2,1", 2), 4);
    ck_assert_int_eq(slurm_tasks_on_node("4(x3),2,1", 5), -1);

    /* On a Cray, with srun and then with the real PALS. */
    setenv("PALS_APID", "7.2", 1);
    setenv("PALS_RANKID", "13", 1);
    launch_read(&launch);
    ck_assert_str_eq(launch.hint, "pals:7.2");
    ck_assert_str_eq(launch.host, "n4");
    ck_assert(launch.rank == 13 && launch.local_ranks == 2);
    setenv("PALS_LOCAL_SIZE", "8", 1);
    launch_read(&launch);
    ck_assert(launch.rank == 13 && launch.local_ranks == 8);
}

UNIT_SUITE(collector_settings, a_site_file_reads_the_same_however_it_was_saved,
           a_pattern_with_a_slash_is_for_the_whole_path,
           a_period_is_seconds_and_nonsense_is_the_default,
           only_nothing_and_no_leave_the_collector_on,
           a_python_run_is_named_by_its_script_and_never_by_its_text,
           the_allow_list_keeps_secrets_out, what_intels_launcher_sets_is_no_tuning,
           intels_launcher_names_the_launch_and_the_node, papi_5_has_no_minor_version_in_its_name,
           srun_tells_the_ranks_of_a_node)
