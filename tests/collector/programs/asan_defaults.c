/* How programs silence AddressSanitizer about the leaks of their MPI library. */
const char *__asan_default_options(void);
const char *__asan_default_options(void)
{
    return "detect_leaks=0";
}
