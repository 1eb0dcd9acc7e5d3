/* How the ranks of a node find each other without MPI. The first binds an abstract socket, which
 * leaves nothing behind, and hands the node's memory file to those who come after. Each end checks
 * that the other is the same user. No step waits for more than a second. */
#pragma once

#include <stdint.h>

struct handover {
    int socket; /* -1 unless this rank was the first, and still serves others */
    int file;   /* the node's memory file, or -1 */
    int ranks_served;
};

/* Joins the ranks that have the same key, or becomes the first of them. */
struct handover handover_join(uint64_t key);

/* Sends the file to one rank that has connected, or connects within the time. */
void handover_serve(struct handover *handover, int milliseconds);

void handover_close(struct handover *handover);
