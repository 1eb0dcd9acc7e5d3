#include "collector/node/door.h"

#include "collector/common/debug.h"
#include "collector/common/direct.h"
#include "collector/common/system.h"
#include "collector/node/node.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdio.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#define PATIENCE_NS SECOND_NS
enum { RETRY_MICROSECONDS = 200 };

struct address {
    struct sockaddr_un name;
    socklen_t length;
};

/* A message of one byte and one descriptor. */
struct parcel {
    char byte;
    struct iovec payload;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
};

static void parcel_init(struct parcel *parcel)
{
    *parcel = (struct parcel){.payload = {&parcel->byte, 1}};
    parcel->header = (struct msghdr){.msg_iov = &parcel->payload,
                                     .msg_iovlen = 1,
                                     .msg_control = parcel->control,
                                     .msg_controllen = sizeof parcel->control};
}

static void send_file(int socket, int file)
{
    struct parcel parcel;
    parcel_init(&parcel);
    struct cmsghdr *rights = (struct cmsghdr *)parcel.control;
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &file, sizeof file);
    DIRECT_CALL(sendmsg, socket, &parcel.header, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int receive_file(int socket)
{
    struct parcel parcel;
    parcel_init(&parcel);
    int file = -1;
    const struct cmsghdr *rights = (struct cmsghdr *)parcel.control;
    if (DIRECT_CALL(recvmsg, socket, &parcel.header, MSG_CMSG_CLOEXEC) == 1 &&
        rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof file))
        memcpy(&file, CMSG_DATA(rights), sizeof file);
    return descriptor_lift(file);
}

static bool is_same_user(int socket)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return DIRECT_CALL(getsockopt, socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
           peer.uid == geteuid();
}

static struct address address_of(uint64_t key)
{
    struct address address = {.name.sun_family = AF_UNIX};
    int length = snprintf(address.name.sun_path + 1, sizeof address.name.sun_path - 1,
                          "mpicensus-%u-%016" PRIx64, (unsigned)geteuid(), key);
    address.length = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + (size_t)length);
    return address;
}

static void become_first(struct door *door, int socket)
{
    if (DIRECT_CALL(listen, socket, MOST_SEATS) == 0 &&
        DIRECT_CALL(fcntl, socket, F_SETFL, O_NONBLOCK) == 0)
        door->file = node_file_create();
    door->socket = door->file >= 0 ? socket : -1;
}

/* Returns whether to try again: the first rank may not be listening yet, or may just have left. */
static bool knock(struct door *door, int socket, const struct address *address)
{
    const struct timeval patience = {.tv_sec = PATIENCE_NS / SECOND_NS};
    DIRECT_CALL(setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    DIRECT_CALL(setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (DIRECT_CALL(connect, socket, (const struct sockaddr *)&address->name, address->length) != 0)
        return errno == ECONNREFUSED;
    if (!is_same_user(socket))
        return false;
    errno = 0;
    door->file = receive_file(socket);
    return door->file < 0 && errno == ECONNRESET;
}

struct door door_enter(uint64_t key)
{
    const struct address address = address_of(key);
    struct door door = {.socket = -1, .file = -1};
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + PATIENCE_NS;
    for (;;) {
        int own = descriptor_lift(DIRECT_CALL(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
        if (own < 0) {
            debug("no socket: %m");
            return door;
        }
        bool try_again = false;
        if (DIRECT_CALL(bind, own, (const struct sockaddr *)&address.name, address.length) == 0)
            become_first(&door, own);
        else if (errno == EADDRINUSE)
            try_again = knock(&door, own, &address);
        if (door.socket != own)
            DIRECT_CALL(close, own);
        if (!try_again || clock_ns(CLOCK_MONOTONIC) > deadline)
            return door;
        usleep(RETRY_MICROSECONDS);
    }
}

void door_serve(struct door *door, int milliseconds)
{
    struct pollfd watched = {.fd = door->socket, .events = POLLIN};
    int64_t patience_ns = milliseconds * MILLISECOND_NS;
    struct timespec patience = {patience_ns / SECOND_NS, patience_ns % SECOND_NS};
    if (DIRECT_CALL(ppoll, &watched, 1, &patience, NULL, (size_t)0) == 0)
        return;
    int guest = descriptor_lift(DIRECT_CALL(accept4, door->socket, NULL, NULL, SOCK_CLOEXEC));
    if (guest < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED)
            door_close(door);
        return;
    }
    if (is_same_user(guest)) {
        send_file(guest, door->file);
        door->admitted++;
    }
    DIRECT_CALL(close, guest);
}

void door_close(struct door *door)
{
    if (door->socket >= 0)
        DIRECT_CALL(close, door->socket);
    door->socket = -1;
}
