#include "site/doctor.h"

#include <stdarg.h>
#include <stdio.h>

#include "base/escape.h"
#include "base/memory.h"
#include "base/wrap.h"

enum { WIDTH = 100, MESSAGE_BYTES = 2048 };
#define INDENT "                     "

static const struct {
    const char *topic;
    void (*run)(struct doctor *doctor);
} checks[] = {{"database", check_database},
              {"spool", check_spools},
              {"user logs", check_user_logs},
              {"disk space", check_disk_space},
              {"daemon", check_daemon},
              {"collector", check_collector},
              {"MPI", check_mpi},
              {"scheduler", check_scheduler},
              {"mail", check_mail},
              {"tasks", check_tasks}};

static void print_finding(const char *verdict, const char *topic, const char *format, va_list args)
{
    char message[MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, args);
    struct text safe = {0};
    struct text out = {0};
    escape_terminal(&safe, message);
    text_printf(&out, "%-8s %-11s ", verdict, topic);
    wrap_text(&out, text_get(&safe), INDENT, WIDTH);
    fputs(text_get(&out), stdout);
    fflush(stdout);
    text_free(&out);
    text_free(&safe);
}

void doctor_ok(struct doctor *doctor, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_finding("ok", doctor->topic, format, args);
    va_end(args);
}

void doctor_warn(struct doctor *doctor, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_finding("warning", doctor->topic, format, args);
    va_end(args);
    doctor->warnings++;
}

void doctor_fault(struct doctor *doctor, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    print_finding("FAULT", doctor->topic, format, args);
    va_end(args);
    doctor->faults++;
}

/* Not wrapped, so that a command can be pasted. */
void doctor_mend(const char *path, const char *format, ...)
{
    char advice[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(advice, sizeof advice, format, args);
    va_end(args);
    struct text line = {0};
    struct text safe = {0};
    text_add(&line, advice);
    if (path) {
        text_add_char(&line, ' ');
        escape_shell(&line, path);
    }
    escape_terminal(&safe, text_get(&line));
    printf(INDENT "To mend: %s\n", text_get(&safe));
    text_free(&safe);
    text_free(&line);
}

int doctor_examine(struct doctor *doctor)
{
    for (size_t i = 0; i < COUNT_OF(checks); i++) {
        doctor->topic = checks[i].topic;
        checks[i].run(doctor);
    }
    db_close(doctor->db);
    printf("\n%d %s, %d %s\n", doctor->faults, doctor->faults == 1 ? "fault" : "faults",
           doctor->warnings, doctor->warnings == 1 ? "warning" : "warnings");
    return doctor->faults;
}
