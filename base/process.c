#include "base/process.h"

#include <fcntl.h>
#include <grp.h>
#include <paths.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/format.h"
#include "base/memory.h"

enum { POLL_MICROSECONDS = 5000, GRACE_SECONDS = 3, OUTPUT_LIMIT = 1 << 20, CANNOT_RUN = 127 };

static _Noreturn void become(const struct process *process, int output)
{
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(process->results ? fileno(process->results) : output, STDOUT_FILENO);
    dup2(output, STDERR_FILENO);
    for (const char *const *setting = process->settings; setting && *setting; setting++)
        putenv((char *)*setting);
    const struct stat *owner = geteuid() == 0 ? process->as_owner : NULL;
    if (!owner ||
        (setgroups(0, NULL) == 0 && setgid(owner->st_gid) == 0 && setuid(owner->st_uid) == 0))
        execvp(process->words[0], (char *const *)process->words);
    perror("cannot start it");
    _exit(CANNOT_RUN);
}

static bool ends_within(pid_t pid, double seconds, int *status)
{
    double deadline = clock_elapsed() + seconds;
    while (waitpid(pid, status, WNOHANG) == 0) {
        if (seconds > 0 && clock_elapsed() > deadline)
            return false;
        usleep(POLL_MICROSECONDS);
    }
    return true;
}

/* SIGTERM comes first, so that a launcher can end its ranks. */
static int await(const struct process *process, pid_t pid, struct error *err)
{
    const char *name = process->name ? process->name : process->words[0];
    int status = 0;
    if (!ends_within(pid, process->timeout_seconds, &status)) {
        kill(pid, SIGTERM);
        if (!ends_within(pid, GRACE_SECONDS, &status) && kill(pid, SIGKILL) == 0)
            waitpid(pid, &status, 0);
        return error_set(err, "%s took more than %s", name,
                         format_seconds(process->timeout_seconds).text);
    }
    if (WIFSIGNALED(status))
        return error_set(err, "%s was ended by signal %d", name, WTERMSIG(status));
    return WEXITSTATUS(status) ? error_set(err, "%s exited with %d", name, WEXITSTATUS(status)) : 0;
}

int process_run(const struct process *process, struct text *output, struct error *err)
{
    int fd = memfd_create("output", MFD_CLOEXEC);
    pid_t pid = fd < 0 ? -1 : fork();
    if (pid == 0)
        become(process, fd);
    int result =
        pid < 0 ? error_errno(err, "cannot run %s", process->words[0]) : await(process, pid, err);
    if (fd < 0)
        return result;

    struct text said = {0};
    struct error too_long;
    if (lseek(fd, 0, SEEK_SET) == 0)
        file_read_fd(fd, "the output", OUTPUT_LIMIT, &said, &too_long);
    close(fd);
    const char *first = text_get(&said) + strspn(text_get(&said), "-= \n");
    if (result < 0 && first[0])
        error_set(err, "%s: %.*s", err->text, (int)strcspn(first, "\n"), first);
    if (output)
        text_add(output, text_get(&said));
    text_free(&said);
    return result;
}

bool process_exists(const char *program)
{
    if (strchr(program, '/'))
        return access(program, X_OK) == 0;
    char *folders = mem_strdup(getenv("PATH") ? getenv("PATH") : _PATH_DEFPATH);
    char *rest = folders;
    bool found = false;
    for (const char *folder; !found && (folder = strsep(&rest, ":"));) {
        char *path = mem_printf("%s/%s", folder[0] ? folder : ".", program);
        found = access(path, X_OK) == 0;
        free(path);
    }
    free(folders);
    return found;
}
