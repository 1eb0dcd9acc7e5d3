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
} checks[] = {{"database", check_database},   {"spool", check_spools},
              {"user logs", check_user_logs}, {"disk space", check_disk_space},
              {"backup", check_backups},      {"daemon", check_daemon},
              {"collector", check_collector}, {"MPI", check_mpi},
              {"scheduler", check_scheduler}, {"mail", check_mail},
              {"tasks", check_tasks}};

static void print_finding(const char *verdict, const char *topic, const char *format, va_list args)
{
    char message[MESSAGE_BYTES];
    vsnprintf(message, sizeof message, format, args);
    g_autoptr(GString) safe = g_string_new(NULL);
    g_autoptr(GString) out = g_string_new(NULL);
    escape_terminal(safe, message);
    g_string_append_printf(out, "%-8s %-11s ", verdict, topic);
    wrap_text(out, safe->str, INDENT, WIDTH);
    fputs(out->str, stdout);
    fflush(stdout);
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
void doctor_fix(const char *path, const char *format, ...)
{
    char advice[MESSAGE_BYTES];
    va_list args;
    va_start(args, format);
    vsnprintf(advice, sizeof advice, format, args);
    va_end(args);
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GString) safe = g_string_new(NULL);
    g_string_append(line, advice);
    if (path) {
        g_string_append_c(line, ' ');
        escape_shell(line, path);
    }
    escape_terminal(safe, line->str);
    printf(INDENT "To fix: %s\n", safe->str);
}

int doctor_examine(struct doctor *doctor)
{
    for (size_t i = 0; i < G_N_ELEMENTS(checks); i++) {
        doctor->topic = checks[i].topic;
        checks[i].run(doctor);
    }
    db_close(doctor->db);
    printf("\n%d %s, %d %s\n", doctor->faults, doctor->faults == 1 ? "fault" : "faults",
           doctor->warnings, doctor->warnings == 1 ? "warning" : "warnings");
    return doctor->faults;
}
