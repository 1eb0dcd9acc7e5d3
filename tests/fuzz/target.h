/* What each fuzz target defines. Whatever the bytes, it must neither crash nor leak. */
#pragma once

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);
