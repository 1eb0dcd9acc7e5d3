/* Runs a program with a group of system calls failing, or stalling for good as on a dead server.
 * usage: restrict RESTRICTION PROGRAM [ARGUMENT...] */
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <stddef.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { MOST_CALLS = 4, UNAVAILABLE = 77 };

#ifndef SYS_rename
#define SYS_rename SYS_renameat
#endif

/* A call that is passed to a listener stalls, because nobody reads the listener. */
#define STALL SECCOMP_RET_USER_NOTIF
#define FAIL(error) (SECCOMP_RET_ERRNO | (error))

static const struct restriction {
    const char *name;
    unsigned action;
    int calls[MOST_CALLS]; /* ends at the first zero */
} RESTRICTIONS[] = {
    {"no-memfd", FAIL(ENOSYS), {SYS_memfd_create}},
    {"no-random", FAIL(ENOSYS), {SYS_getrandom}},
    {"no-counters", FAIL(EACCES), {SYS_perf_event_open}},
    {"no-rename", FAIL(EIO), {SYS_rename, SYS_renameat, SYS_renameat2}},
    {"stalled-rename", STALL, {SYS_rename, SYS_renameat, SYS_renameat2}},
};

static int impose(const struct restriction *restriction)
{
    struct sock_filter code[2 * MOST_CALLS + 2], *next = code;
    *next++ =
        (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr));
    for (const int *call = restriction->calls; *call; call++) {
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, *call, 0, 1);
        *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, restriction->action);
    }
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
    struct sock_fprog filter = {(unsigned short)(next - code), code};
    unsigned flags = restriction->action == STALL ? SECCOMP_FILTER_FLAG_NEW_LISTENER : 0;
    prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0);
    int listener = (int)syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags, &filter);
    return listener > 0 ? fcntl(listener, F_SETFD, 0) : listener;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc > 2 && i < sizeof RESTRICTIONS / sizeof *RESTRICTIONS; i++) {
        if (strcmp(argv[1], RESTRICTIONS[i].name) != 0)
            continue;
        if (impose(&RESTRICTIONS[i]) != 0) {
            perror("seccomp");
            return UNAVAILABLE;
        }
        execvp(argv[2], argv + 2);
    }
    fputs("usage: restrict RESTRICTION PROGRAM [ARGUMENT...]\n", stderr);
    return 2;
}
