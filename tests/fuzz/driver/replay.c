/* Gives files to a fuzz target, so that the tests need no libFuzzer. */
#include <string.h>

#include "base/file.h"
#include "base/memory.h"
#include "tests/fuzz/target.h"

enum { INPUT_LIMIT = 64 << 20 };

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        g_autoptr(GString) text = g_string_new(NULL);
        struct error err;
        if (file_read(argv[i], INPUT_LIMIT, text, &err) < 0) {
            notice("%s", err.text);
            return EXIT_FAILURE;
        }
        /* A copy of the exact size lets the sanitizer see a read past the end. */
        uint8_t *data = memcpy(g_malloc0(MAX(text->len, 1)), text->str, text->len);
        LLVMFuzzerTestOneInput(data, text->len);
        free(data);
    }
    return EXIT_SUCCESS;
}
