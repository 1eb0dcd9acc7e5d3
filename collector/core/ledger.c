#include "collector/core/ledger.h"

#include "collector/core/ticks.h"

#include <sys/mman.h>
#include <unistd.h>

struct ledger *ledger_map(int file, off_t offset)
{
    int sharing = file < 0 ? MAP_PRIVATE | MAP_ANONYMOUS : MAP_SHARED;
    struct ledger *ledger =
        mmap(NULL, sizeof *ledger, PROT_NONE, sharing | MAP_NORESERVE, file, offset);
    if (ledger == MAP_FAILED)
        return NULL;
    madvise(ledger, sizeof *ledger, MADV_NOHUGEPAGE);
    madvise(ledger, sizeof *ledger, MADV_DONTDUMP);
    if (ledger_open(ledger, offsetof(struct ledger, samples)))
        return ledger;
    munmap(ledger, sizeof *ledger);
    return NULL;
}

bool ledger_open(void *start, size_t bytes)
{
    size_t lead = (uintptr_t)start % (size_t)getpagesize();
    return mprotect((char *)start - lead, lead + bytes, PROT_READ | PROT_WRITE) == 0;
}

uint64_t ledger_paused(uint64_t gate, uint64_t paused_since, uint64_t now)
{
    return (gate >> GATE_BITS) + (gate & GATE_PAUSED ? excess(now, paused_since) : 0);
}
