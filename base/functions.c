#include "base/functions.h"

#include <pthread.h>
#include <stdint.h>
#include <string.h>

const struct function functions[] = {
#define FUNCTION(name, plain, family, class, mode, role, has_waiting, arity)                       \
    {#name, #plain, #family, class, mode, role, has_waiting},
#include "functions.def"
};

const size_t function_count = sizeof functions / sizeof *functions;

enum { INDEX_SIZE = 2048 };
_Static_assert(sizeof functions / sizeof *functions < INDEX_SIZE / 2, "the index must stay sparse");

static const struct function *by_name[INDEX_SIZE];

/* The place in the index that holds the name, or the empty one where it belongs. */
static const struct function **place_of(const char *name)
{
    uint32_t hash = 0;
    for (const char *letter = name; *letter; letter++)
        hash = hash * 31 + (unsigned char)*letter;
    while (by_name[hash % INDEX_SIZE] && strcmp(by_name[hash % INDEX_SIZE]->name, name) != 0)
        hash++;
    return &by_name[hash % INDEX_SIZE];
}

static void build_index(void)
{
    for (size_t i = 0; i < function_count; i++)
        *place_of(functions[i].name) = &functions[i];
}

const struct function *function_find(const char *name)
{
    static pthread_once_t indexed = PTHREAD_ONCE_INIT;
    pthread_once(&indexed, build_index);
    return *place_of(name);
}

const char *function_class_name(enum function_class class)
{
    static const char *const names[CLASS_COUNT] = {
        [CLASS_COLLECTIVE] = "collective",
        [CLASS_P2P] = "p2p",
        [CLASS_RMA] = "rma",
        [CLASS_IO] = "io",
        [CLASS_COMM] = "comm",
        [CLASS_DATATYPE] = "datatype",
        [CLASS_OTHER] = "other",
        [CLASS_INIT] = "init",
    };
    return names[class];
}

const char *function_mode_name(enum function_mode mode)
{
    static const char *const names[] = {
        [MODE_BLOCKING] = "blocking",
        [MODE_NONBLOCKING] = "nonblocking",
        [MODE_PERSISTENT] = "persistent",
        [MODE_PARTITIONED] = "partitioned",
    };
    return names[mode];
}

const char *function_role_name(enum function_role role)
{
    static const char *const names[] = {
        [ROLE_OTHER] = "other",       [ROLE_SEND] = "send",         [ROLE_RECEIVE] = "receive",
        [ROLE_SENDRECV] = "sendrecv", [ROLE_WAIT] = "wait",         [ROLE_POLL] = "poll",
        [ROLE_CREATE] = "create",     [ROLE_NEIGHBOR] = "neighbor",
    };
    return names[role];
}
