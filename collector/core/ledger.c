#include "collector/core/ledger.h"

#include "collector/common/direct.h"
#include "collector/core/ticks.h"

#include <sys/mman.h>
#include <unistd.h>

struct ledger *ledger_map(int file, off_t offset)
{
    int sharing = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    struct ledger *ledger =
        direct_mmap(sizeof *ledger, PROT_NONE, sharing | MAP_NORESERVE, file, offset);
    if (ledger == MAP_FAILED)
        return NULL;
    madvise(ledger, sizeof *ledger, MADV_NOHUGEPAGE);
    madvise(ledger, sizeof *ledger, MADV_DONTDUMP);
    if (ledger_extend(ledger, offsetof(struct ledger, samples)))
        return ledger;
    munmap(ledger, sizeof *ledger);
    return NULL;
}

bool ledger_extend(void *start, size_t bytes)
{
    size_t lead = (uintptr_t)start % (size_t)getpagesize();
    return mprotect((char *)start - lead, lead + bytes, PROT_READ | PROT_WRITE) == 0;
}

uint64_t flight_ticks(const struct flight *flight, const struct pauses *pauses, uint64_t now)
{
    uint64_t end = pauses->since ? lesser(now, pauses->since) : now;
    uint64_t paused = flight->paused_start == flight->started ? flight->paused : 0;
    return excess(excess(end, flight->started), paused);
}
