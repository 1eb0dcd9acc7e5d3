/* Makes ten reductions under some hardship, and prints what a profiler might have changed in the
 * process. Hardships that must begin between the start of MPI and that of the collector need the
 * library built from behind.c.
 * usage: witness [HARDSHIP] */
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fenv.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "behind.h"
#include "scenario.h"

enum { REDUCTIONS = 10, DESCRIPTORS = 256, STANDARD_SIGNALS = 32, STREAMS = 3 };

/* The moments at which a hardship may act. Each may be NULL. */
struct hardship {
    const char *name;
    void (*before)(void), (*inside_init)(void), (*during)(void), (*end)(void);
};

static const struct hardship *hardship;
static const char *own_path;
static bool behind, was_open[DESCRIPTORS];
static int saved_output;

void behind_init_done(void)
{
    behind = true;
    if (hardship->inside_init)
        hardship->inside_init();
}

static void check_errno(void)
{
    REQUIRE(!behind || errno == BEHIND_ERRNO);
}

static void finalize(void)
{
    MPI_Finalize();
    check_errno();
}

/* Of the names, as MPI puts each launch's own values there. */
static unsigned long environment_hash(void)
{
    unsigned long sum = 0;
    for (char **entry = environ; *entry; entry++) {
        unsigned long hash = 0;
        if (strncmp(*entry, "AP_", strlen("AP_")) == 0 || strstr(*entry, "LD_PRELOAD=") == *entry)
            continue;
        for (const char *letter = *entry; *letter && *letter != '='; letter++)
            hash = hash * 31 + (unsigned char)*letter;
        sum += hash;
    }
    return sum;
}

static void describe_process(void)
{
    char signals[STANDARD_SIGNALS] = "";
    sigset_t blocked;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        struct sigaction action = {0};
        sigaction(number, NULL, &action);
        int kind = action.sa_handler == SIG_DFL ? 0 : action.sa_handler == SIG_IGN ? 1 : 2;
        signals[number - 1] = (sigismember(&blocked, number) ? "DIH" : "dih")[kind];
    }
    int level;
    MPI_Query_thread(&level);
    mode_t mask = umask(0);
    umask(mask);
    bool children = waitpid(-1, NULL, WNOHANG | __WALL) >= 0;
    if (rank == 0)
        printf("environment %lx signals %s umask %o children %d thread level %d\n",
               environment_hash(), signals, mask, children, level);
    fflush(stdout);
}

static void limit(int resource, rlim_t value)
{
    REQUIRE(setrlimit(resource, &(struct rlimit){value, value}) == 0);
}

static void forbid_files(void)
{
    limit(RLIMIT_FSIZE, 0);
}

static void allow_tiny_files(void)
{
    limit(RLIMIT_FSIZE, 100);
}

static void allow_small_files(void)
{
    limit(RLIMIT_FSIZE, 16384);
}

static void exhaust_descriptors(void)
{
    limit(RLIMIT_NOFILE, DESCRIPTORS);
    while (open("/dev/null", O_RDONLY) >= 0)
        continue;
}

static void close_streams(void)
{
    saved_output = fcntl(STDOUT_FILENO, F_DUPFD, STREAMS);
    for (int stream = 0; stream < STREAMS; stream++)
        close(stream);
}

/* What the program prints must not land in a file of the collector's. */
static void check_streams_closed(void)
{
    for (int stream = 0; stream < STREAMS; stream++)
        REQUIRE(write(stream, "junk", 4) < 0 && errno == EBADF);
    dup2(saved_output, STDOUT_FILENO);
}

static void note_descriptors(void)
{
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        was_open[descriptor] = fcntl(descriptor, F_GETFD) >= 0;
}

/* As a program does that closes all that it does not know, and then opens files. */
static void take_over_descriptors(void)
{
    int file = open(".", O_TMPFILE | O_RDWR, S_IRWXU);
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        if (!was_open[descriptor])
            REQUIRE(dup2(file, descriptor) == descriptor);
    pause_for(0.1);
}

static void finalize_and_check_descriptors(void)
{
    finalize();
    for (int descriptor = 0; descriptor < DESCRIPTORS; descriptor++)
        REQUIRE(was_open[descriptor] || lseek(descriptor, 0, SEEK_END) == 0);
}

/* The threads that could receive a signal meant for the process. */
static int threads_open_to_signals(void)
{
    int count = 0;
    DIR *tasks = opendir("/proc/self/task");
    for (struct dirent *task; tasks && (task = readdir(tasks));) {
        char path[PATH_MAX], line[LINE_MAX];
        snprintf(path, sizeof path, "/proc/self/task/%s/status", task->d_name);
        FILE *status = task->d_name[0] == '.' ? NULL : fopen(path, "r");
        while (status && fgets(line, sizeof line, status))
            if (strncmp(line, "SigBlk:", strlen("SigBlk:")) == 0)
                count += !(strtoull(line + strlen("SigBlk:"), NULL, 16) >> (SIGTERM - 1) & 1);
        if (status)
            fclose(status);
    }
    REQUIRE(tasks && closedir(tasks) == 0);
    return count;
}

static void count_open_threads(void)
{
    pause_for(0.05);
    printf("%d threads take signals\n", threads_open_to_signals());
}

static void fork_children(void)
{
    int status;
    if (fork() == 0)
        exit(3);
    REQUIRE(wait(&status) > 0 && WEXITSTATUS(status) == 3);
    REQUIRE(system("exit 0") == 0);
}

static void finalize_beside_a_child(void)
{
    pid_t child = fork();
    if (child == 0)
        pause();
    finalize();
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
}

static void delete_executable(void)
{
    unlink(own_path);
}

static void change_directory(void)
{
    REQUIRE(chdir("/") == 0);
}

static void trap_arithmetic(void)
{
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
}

static void finalize_at_exit(void)
{
    atexit(finalize);
}

static void leave_it_to_exit(void)
{
}

static void finalize_and_exec(void)
{
    finalize();
    execlp("true", "true", NULL);
}

static void finalize_and_end_thread(void)
{
    finalize();
    pthread_exit(NULL);
}

static const struct hardship HARDSHIPS[] = {
    {.name = "none"},
    {"no-files", .inside_init = forbid_files},
    {"small-files", .inside_init = allow_small_files},
    {"tiny-files", .inside_init = allow_tiny_files},
    {"tiny-files-later", .during = allow_tiny_files},
    {"no-descriptors", .inside_init = exhaust_descriptors},
    {"no-descriptors-later", .during = exhaust_descriptors},
    {"closed-streams", .inside_init = close_streams, .during = check_streams_closed},
    {"reused-descriptors", .inside_init = note_descriptors, .during = take_over_descriptors,
     .end = finalize_and_check_descriptors},
    {"signals", .during = count_open_threads},
    {"fork", .during = fork_children, .end = finalize_beside_a_child},
    {"deleted", .before = delete_executable},
    {"chdir", .during = change_directory},
    {"trapped-arithmetic", .before = trap_arithmetic},
    {"finalize-at-exit", .before = finalize_at_exit, .end = leave_it_to_exit},
    {"exec", .end = finalize_and_exec},
    {"pthread-exit", .end = finalize_and_end_thread},
};

int main(int argc, char **argv)
{
    own_path = argv[0];
    for (int i = 0; i < LENGTH(HARDSHIPS); i++)
        if (strcmp(argc > 1 ? argv[1] : "none", HARDSHIPS[i].name) == 0)
            hardship = &HARDSHIPS[i];
    REQUIRE(hardship);
    if (hardship->before)
        hardship->before();
    MPI_Init_thread(&argc, &argv, MPI_THREAD_SERIALIZED, &(int){0});
    check_errno();
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &ranks);
    for (int i = 0, sum; i < REDUCTIONS; i++) {
        MPI_Allreduce(&i, &sum, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
        check_errno();
        REQUIRE(sum == i * ranks);
        if (i == REDUCTIONS / 2 && hardship->during)
            hardship->during();
    }
    describe_process();
    (hardship->end ? hardship->end : finalize)();
    return 0;
}
