#include "base/process.h"

#include <grp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/format.h"

enum { POLL_MICROSECONDS = 5000, GRACE_SECONDS = 3, OUTPUT_LIMIT = 1 << 20, CANNOT_RUN = 127 };

struct child {
    int stdout_fd, stderr_fd;
    const struct stat *owner; /* or NULL */
};

static void set_up_child(void *context)
{
    const struct child *child = context;
    const struct stat *owner = child->owner;
    if (dup2(child->stdout_fd, STDOUT_FILENO) < 0 || dup2(child->stderr_fd, STDERR_FILENO) < 0 ||
        (owner && (setgroups(0, NULL) || setgid(owner->st_gid) || setuid(owner->st_uid)))) {
        perror("cannot start it");
        _exit(CANNOT_RUN);
    }
}

static pid_t spawn(const struct process *process, int output, struct error *err)
{
    g_auto(GStrv) environment = g_get_environ();
    for (const char *const *setting = process->settings; setting && *setting; setting++) {
        g_auto(GStrv) pair = g_strsplit(*setting, "=", 2);
        environment = g_environ_setenv(environment, pair[0], pair[1], TRUE);
    }
    /* Whoever started us may have ignored it, and then the kernel discards exit codes. */
    signal(SIGCHLD, SIG_DFL);
    struct child child = {process->results ? fileno(process->results) : output, output,
                          geteuid() == 0 ? process->as_owner : NULL};
    g_autoptr(GError) cause = NULL;
    pid_t pid;
    if (!g_spawn_async(NULL, (char **)process->words, environment,
                       G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD |
                           G_SPAWN_LEAVE_DESCRIPTORS_OPEN,
                       set_up_child, &child, &pid, &cause))
        return error_set(err, "%s", cause->message);
    return pid;
}

/* As waitpid(): 0 if it still runs after so many seconds. */
static pid_t wait_at_most(pid_t pid, double seconds, int *status)
{
    double deadline = clock_elapsed() + seconds;
    pid_t ended;
    while (!(ended = waitpid(pid, status, WNOHANG)) && (seconds <= 0 || clock_elapsed() < deadline))
        usleep(POLL_MICROSECONDS);
    return ended;
}

/* SIGTERM comes first, so that a launcher can end its ranks. */
static int await(const struct process *process, pid_t pid, struct error *err)
{
    const char *name = process->name ? process->name : process->words[0];
    int status;
    pid_t ended = wait_at_most(pid, process->timeout_seconds, &status);
    if (ended < 0)
        return error_errno(err, "cannot tell how %s ended", name);
    if (!ended) {
        kill(pid, SIGTERM);
        if (!wait_at_most(pid, GRACE_SECONDS, &status) && kill(pid, SIGKILL) == 0)
            waitpid(pid, &status, 0);
        return error_set(err, "%s took more than %s", name,
                         format_seconds(process->timeout_seconds).text);
    }
    if (WIFSIGNALED(status))
        return error_set(err, "%s was ended by signal %d", name, WTERMSIG(status));
    return WEXITSTATUS(status) ? error_set(err, "%s exited with %d", name, WEXITSTATUS(status)) : 0;
}

int process_run(const struct process *process, GString *output, struct error *err)
{
    int fd = memfd_create("output", MFD_CLOEXEC);
    if (fd < 0)
        return error_errno(err, "cannot run %s", process->words[0]);
    pid_t pid = spawn(process, fd, err);
    int result = pid < 0 ? -1 : await(process, pid, err);

    g_autoptr(GString) said = g_string_new(NULL);
    struct error too_long;
    if (lseek(fd, 0, SEEK_SET) == 0)
        file_read_fd(fd, "the output", OUTPUT_LIMIT, said, &too_long);
    close(fd);
    const char *first = said->str + strspn(said->str, "-= \n");
    if (result < 0 && first[0])
        error_set(err, "%s: %.*s", err->text, (int)strcspn(first, "\n"), first);
    if (output)
        g_string_append(output, said->str);
    return result;
}

bool process_exists(const char *program)
{
    g_autofree char *path = g_find_program_in_path(program);
    return path != NULL;
}
