#include "collector/node/door.h"

#include "collector/common/debug.h"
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
    sendmsg(socket, &parcel.header, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int receive_file(int socket)
{
    struct parcel parcel;
    parcel_init(&parcel);
    int file = -1;
    const struct cmsghdr *rights = (struct cmsghdr *)parcel.control;
    if (recvmsg(socket, &parcel.header, MSG_CMSG_CLOEXEC) == 1 && rights->cmsg_type == SCM_RIGHTS &&
        rights->cmsg_len == CMSG_LEN(sizeof file))
        memcpy(&file, CMSG_DATA(rights), sizeof file);
    return descriptor_lift(file);
}

static bool is_same_user(int socket)
{
    struct ucred peer;
    socklen_t length = sizeof peer;
    return getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &length) == 0 &&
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
    if (listen(socket, MOST_SEATS) == 0 && fcntl(socket, F_SETFL, O_NONBLOCK) == 0)
        door->file = node_file_create();
    door->socket = door->file >= 0 ? socket : -1;
}

/* Returns whether to try again: the first rank may not be listening yet, or may just have left. */
static bool knock(struct door *door, int socket, const struct address *address)
{
    const struct timeval patience = {.tv_sec = PATIENCE_NS / SECOND_NS};
    setsockopt(socket, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience);
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &patience, sizeof patience);
    if (connect(socket, (const struct sockaddr *)&address->name, address->length) != 0)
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
        int own = descriptor_lift(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
        if (own < 0) {
            debug("no socket: %m");
            return door;
        }
        bool try_again = false;
        if (bind(own, (const struct sockaddr *)&address.name, address.length) == 0)
            become_first(&door, own);
        else if (errno == EADDRINUSE)
            try_again = knock(&door, own, &address);
        if (door.socket != own)
            close(own);
        if (!try_again || clock_ns(CLOCK_MONOTONIC) > deadline)
            return door;
        usleep(RETRY_MICROSECONDS);
    }
}

void door_serve(struct door *door, int milliseconds)
{
    if (poll(&(struct pollfd){.fd = door->socket, .events = POLLIN}, 1, milliseconds) == 0)
        return;
    int guest = descriptor_lift(accept4(door->socket, NULL, NULL, SOCK_CLOEXEC));
    if (guest < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED)
            door_close(door);
        return;
    }
    if (is_same_user(guest)) {
        send_file(guest, door->file);
        door->admitted++;
    }
    close(guest);
}

void door_close(struct door *door)
{
    if (door->socket >= 0)
        close(door->socket);
    door->socket = -1;
}
