#include "collector/core/call.h"

struct call call_start_compactly(struct thread *self, route_arg via, enum function_mode mode)
{
    return call_start(self, via, mode);
}

void call_stop_compactly(struct call *call)
{
    call_stop(call);
}
