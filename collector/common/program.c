#include "collector/common/program.h"

#include "collector/common/system.h"

#include <errno.h>
#include <fnmatch.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { COMMAND_LINE_BYTES = 8192, PASSWD_BYTES = 65536 };

char *program_executable(void)
{
    static const char deleted[] = " (deleted)";
    const ssize_t suffix = sizeof deleted - 1;
    char path[PATH_MAX];
    ssize_t length = readlink("/proc/self/exe", path, sizeof path);
    if (length <= 0)
        return *program_invocation_name ? strndup(program_invocation_name, PATH_MAX) : NULL;
    if (length > suffix && memcmp(path + length - suffix, deleted, suffix) == 0)
        length -= suffix;
    return strndup(path, (size_t)length);
}

static const char *word_after(const char *word, const char *end)
{
    const char *next = word ? word + strlen(word) + 1 : end;
    return next < end ? next : NULL;
}

/* The first argument that is no option, or the module after -m. */
static const char *python_target(const char *word, const char *end, bool *is_module)
{
    *is_module = false;
    for (; word && word[0] == '-'; word = word_after(word, end)) {
        if (word[1] == '\0')
            return NULL;
        if (strcmp(word, "--") == 0)
            return word_after(word, end);
        if (strcmp(word, "--check-hash-based-pycs") == 0)
            word = word_after(word, end);
        else if (word[1] != '-') {
            const char *option = strpbrk(word, "cmWX"); /* the ones that take a value */
            if (!option)
                continue;
            if (*option == 'c')
                return NULL;
            word = option[1] ? option + 1 : word_after(word, end);
            *is_module = *option == 'm';
            if (*is_module)
                return word;
        }
    }
    return word;
}

/* These modules only start the script or module that follows them. */
static bool is_runner(const char *module)
{
    return strcmp(module, "mpi4py") == 0 || strcmp(module, "mpi4py.run") == 0 ||
           strcmp(module, "mpi4py.futures") == 0;
}

char *python_script_of(const char *words, size_t length)
{
    const char *end = words + length;
    bool is_module;
    const char *target = python_target(word_after(words, end), end, &is_module);
    if (target && is_module && is_runner(target)) {
        const char *word = word_after(target, end);
        while (word && (strcmp(word, "-rc") == 0 || strcmp(word, "-p") == 0))
            word = word_after(word_after(word, end), end);
        target = python_target(word, end, &is_module);
    }
    return target && *target ? strdup(target) : NULL;
}

char *program_script(const char *executable)
{
    const char *name = path_last_part(executable);
    if (fnmatch("@(python|pypy|platform-python)*([0-9.])?([dmt])", name, FNM_EXTMATCH) != 0)
        return NULL;
    size_t length;
    char *words = small_file_read("/proc/self/cmdline", COMMAND_LINE_BYTES, &length);
    char *script = words ? python_script_of(words, length) : NULL;
    free(words);
    return script;
}

static char *name_in_passwd(char *lines, uid_t uid)
{
    for (char *line; (line = strsep(&lines, "\n"));) {
        const char *name = strsep(&line, ":");
        strsep(&line, ":");
        int number = number_of(strsep(&line, ":"));
        if (line && number >= 0 && (uid_t)number == uid)
            return strdup(name);
    }
    return NULL;
}

char *program_user(void)
{
    static const char *const variables[] = {"SLURM_JOB_USER", "USER", "LOGNAME"};
    char *passwd = small_file_read("/etc/passwd", PASSWD_BYTES, NULL);
    char *name = name_in_passwd(passwd, geteuid());
    free(passwd);
    for (size_t i = 0; !name && i < sizeof variables / sizeof *variables; i++) {
        const char *value = env_text(variables[i]);
        name = value ? strndup(value, LOGIN_NAME_MAX) : NULL;
    }
    return name;
}
