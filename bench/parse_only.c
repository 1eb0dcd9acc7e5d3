/* The floor for ingest: reads every file in a folder, parses it with jansson, and does no more. */
#include <dirent.h>
#include <fcntl.h>
#include <jansson.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char text[16 << 20];

int main(int argc, char **argv)
{
    DIR *folder = argc == 2 ? opendir(argv[1]) : NULL;
    if (!folder) {
        fputs("usage: parse-only FOLDER\n", stderr);
        return EXIT_FAILURE;
    }
    for (struct dirent *entry; (entry = readdir(folder));) {
        if (entry->d_name[0] == '.')
            continue;
        int fd = openat(dirfd(folder), entry->d_name, O_RDONLY);
        ssize_t length = read(fd, text, sizeof text);
        json_t *record = length < 0 ? NULL : json_loadb(text, (size_t)length, 0, NULL);
        if (!record) {
            fprintf(stderr, "cannot parse %s\n", entry->d_name);
            return EXIT_FAILURE;
        }
        json_decref(record);
        close(fd);
    }
    closedir(folder);
    return EXIT_SUCCESS;
}
