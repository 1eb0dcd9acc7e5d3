/* Reads collector.conf or rollout.conf for the nodes' scripts. It needs only libc.
 * usage: read-settings FILE
 *
 * It prints LINE:KEY=VALUE for each setting, and LINE:= for a line that is none. */
#include <stdio.h>

#include "collector/common/key_values.h"

int main(int argc, char **argv)
{
    static char text[KEY_VALUES_BYTES + 1];
    if (argc != 2) {
        fputs("usage: read-settings FILE\n", stderr);
        return 2;
    }
    FILE *input = fopen(argv[1], "r");
    size_t length = input ? fread(text, 1, KEY_VALUES_BYTES, input) : 0;
    if (!input || ferror(input) || fclose(input) != 0) {
        perror(argv[1]);
        return 1;
    }
    for (struct key_values file = key_values_start(text, length); key_values_next(&file);)
        printf("%d:%s=%s\n", file.line, file.key ? file.key : "", file.key ? file.value : "");
    return fflush(stdout) != 0;
}
