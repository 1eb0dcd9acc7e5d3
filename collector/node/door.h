/* How the ranks of a node find each other without MPI. The first binds an abstract socket, which
 * leaves nothing behind, and hands the node's memory file to those who come after. Each end checks
 * that the other is the same user. No step waits for more than a second. */
#pragma once

#include <stdint.h>

struct door {
    int socket; /* -1 unless this rank was the first, and still lets others in */
    int file;   /* the node's memory file, or -1 */
    int admitted;
};

/* Joins the ranks that have the same key, or becomes the first of them. */
struct door door_enter(uint64_t key);

/* Lets in whoever is waiting, or comes within the time. */
void door_serve(struct door *door, int milliseconds);

void door_close(struct door *door);
