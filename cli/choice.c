#include "cli/choice.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "reports/advice/scan.h"
#include "reports/advice/track.h"
#include "reports/show/launch.h"

enum { PAGE_MODE = 0666, USUAL_LINES = 40 };

const struct option_spec choice_options[] = {
    {"html", "FILE", NULL,
     "Also write a page, with plots, the spread over ranks and the timeline."},
    {"all", NULL, NULL, "Show every run, function, size and finding, and not just one screen."},
    {0}};

static int find_stored(struct choice *choice, const char *id, struct error *err)
{
    choice->db = db_open(config_text(choice->config, "site.db"), DB_READ, err);
    if (!choice->db || db_begin(choice->db, err) < 0)
        return -1;
    const char *statement =
        logs_is_run_id(id) ? "reports/show/find.sql#by_run_id" : "reports/show/find.sql#by_job_id";
    sqlite3_stmt *rows = db_query(choice->db, err, statement, "s", id);
    int result;
    for (size_t count = 0; (result = db_step(choice->db, rows, err)) > 0;) {
        int64_t row = sqlite3_column_int64(rows, 0);
        struct run *run = run_load(choice->db, row, err);
        if (!run)
            return -1;
        *MEM_APPEND(choice->rows, count) = row;
        *MEM_APPEND(choice->list.runs, choice->list.count) = run;
    }
    if (result == 0 && !choice->list.count)
        return error_set(err, "%s has no %s %s, and there is no such file", choice->db->path,
                         logs_is_run_id(id) ? "run" : "MPI run of a job", id);
    return result;
}

static int find_own(struct choice *choice, const char *id, struct error *err)
{
    if (!config_text(choice->config, "ingest.user_logs"))
        return error_set(err,
                         "there is no file %s, and no database that you can read at %s: name one "
                         "with --db, or run with AP_OUTPUT_LOCAL=1 and name the record files",
                         id, config_text(choice->config, "site.db"));
    if (logs_from_user_copies(choice->config, id, &choice->list, err) < 0)
        return -1;
    if (!choice->list.count)
        return error_set(err,
                         "none of your recent MPI runs has the run id or job id %s; a run shows "
                         "here soon after it ends",
                         id);
    return logs_from_user_copies(choice->config, NULL, &choice->history, err);
}

/* A folder named after the job is common, and should not hide the job. */
static bool names_records(const char *name)
{
    struct stat status;
    if (strchr(name, '/') || string_ends_with(name, ".mpicensus"))
        return true;
    return stat(name, &status) == 0 &&
           (S_ISDIR(status.st_mode) ? launch_has_records(name) || name[0] == '.'
                                    : !isdigit((unsigned char)name[0]));
}

int choice_find(struct choice *choice, const char *const *names, struct error *err)
{
    if (names[1] || names_records(names[0])) {
        if (logs_from_files(names, &choice->list, err) < 0)
            return -1;
        return choice->list.count ? 0 : error_set(err, "there are no records in %s", names[0]);
    }
    bool staff = access(config_text(choice->config, "site.db"), R_OK) == 0;
    bool named = config_layer_of(choice->config, "site.db") == CONFIG_OPTION;
    return staff || named ? find_stored(choice, names[0], err) : find_own(choice, names[0], err);
}

static void add_extras(struct choice *choice, size_t index)
{
    struct error err = {0};
    struct run *whole = logs_from_archive(choice->config, choice->db, choice->rows[index], &err);
    if (!whole) {
        notice("single ranks and the timeline are left out: %s", err.text);
        return;
    }
    run_free(choice->list.runs[index]);
    choice->list.runs[index] = whole;
}

static int judge(struct choice *choice, size_t index, struct shown *shown, struct error *err)
{
    struct advice_limits limits;
    if (advice_read_limits(&limits, choice->config, err) < 0)
        return -1;
    if (choice->db && !choice->list.runs[index]->extras)
        add_extras(choice, index);
    shown->run = choice->list.runs[index];
    shown->withheld = advice_withheld(shown->run, &limits);
    if (choice->db)
        return advice_judge_stored(choice->db, choice->rows[index], shown->run, &limits,
                                   &shown->advice, err);
    const struct run_list *history = choice->history.count ? &choice->history : &choice->list;
    struct track track = {0};
    track_add_earlier(&track, history->runs, history->count, shown->run, &limits);
    advice_judge(&(struct subject){shown->run, &limits, &track, .job_cores = NAN}, &shown->advice);
    track_free(&track);
    return 0;
}

static int judge_largest(struct choice *choice, struct shown *shown, struct error *err)
{
    return judge(choice, show_largest(choice->list.runs, choice->list.count), shown, err);
}

static int write_page(const char *path, const struct shown *shown, const struct shown *against,
                      struct error *err)
{
    struct text page = {0};
    int result =
        against ? show_page_comparison(&page, shown, against, err) : show_page(&page, shown, err);
    if (result == 0)
        result = file_write(path, page.data, page.length, PAGE_MODE, err);
    text_free(&page);
    return result;
}

static int describe_several(struct text *out, struct choice *choice, const struct shown *largest,
                            struct show_style style, struct error *err)
{
    show_list(out, choice->list.runs, choice->list.count, style);
    if (!style.everything) {
        text_add(out, "\nThe largest follows; --all shows each.\n\n");
        show_terminal(out, largest, style);
    }
    for (size_t i = 0; style.everything && i < choice->list.count; i++) {
        struct shown shown;
        if (judge(choice, i, &shown, err) < 0)
            return -1;
        text_add(out, "\n\n");
        show_terminal(out, &shown, style);
    }
    return 0;
}

/* One line is left for the prompt. */
static size_t screen_lines(void)
{
    struct winsize size;
    bool known = ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_row > 0;
    return known ? size.ws_row - 1U : USUAL_LINES;
}

static struct show_style style_of(const struct invocation *call)
{
    const char *terminal = getenv("TERM");
    bool capable = isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
    return (struct show_style){option_given(call, "all"), capable && !getenv("NO_COLOR"),
                               screen_lines()};
}

int choice_show(struct choice *choice, struct choice *against, const struct invocation *call,
                struct error *err)
{
    struct shown shown;
    struct shown other;
    if (judge_largest(choice, &shown, err) < 0 ||
        (against && judge_largest(against, &other, err) < 0))
        return -1;
    struct text out = {0};
    int result = 0;
    if (against && choice->list.count + against->list.count > 2)
        notice("where a name stands for several runs, the largest is compared");
    if (against)
        show_terminal_comparison(&out, &shown, &other, style_of(call));
    else if (choice->list.count > 1)
        result = describe_several(&out, choice, &shown, style_of(call), err);
    else
        show_terminal(&out, &shown, style_of(call));
    fputs(text_get(&out), stdout);
    text_free(&out);
    const char *page = option_value(call, "html");
    return result == 0 && page ? write_page(page, &shown, against ? &other : NULL, err) : result;
}

void choice_free(struct choice *choice)
{
    run_list_free(&choice->list);
    run_list_free(&choice->history);
    db_close(choice->db);
    free(choice->rows);
}
