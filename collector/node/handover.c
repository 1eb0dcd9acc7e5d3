#include "collector/node/handover.h"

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

#define TIMEOUT_NS SECOND_NS
enum { RETRY_MICROSECONDS = 200 };

struct address {
    struct sockaddr_un name;
    socklen_t length;
};

/* A message of one byte and one descriptor. */
struct file_message {
    char byte;
    struct iovec payload;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
    struct msghdr header;
};

static void message_init(struct file_message *message)
{
    *message = (struct file_message){.payload = {&message->byte, 1}};
    message->header = (struct msghdr){.msg_iov = &message->payload,
                                      .msg_iovlen = 1,
                                      .msg_control = message->control,
                                      .msg_controllen = sizeof message->control};
}

static void send_file(int socket, int file)
{
    struct file_message message;
    message_init(&message);
    struct cmsghdr *rights = (struct cmsghdr *)message.control;
    *rights = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof file), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(rights), &file, sizeof file);
    DIRECT_CALL(sendmsg, socket, &message.header, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static int receive_file(int socket)
{
    struct file_message message;
    message_init(&message);
    int file = -1;
    const struct cmsghdr *rights = (struct cmsghdr *)message.control;
    if (DIRECT_CALL(recvmsg, socket, &message.header, MSG_CMSG_CLOEXEC) == 1 &&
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

static void become_first(struct handover *handover, int socket)
{
    if (DIRECT_CALL(listen, socket, MOST_SLOTS) == 0 &&
        DIRECT_CALL(fcntl, socket, F_SETFL, O_NONBLOCK) == 0)
        handover->file = node_file_create();
    handover->socket = handover->file >= 0 ? socket : -1;
}

/* Returns whether to try again: the first rank may not be listening yet, or may just have left. */
static bool ask_first_rank(struct handover *handover, int socket, const struct address *address)
{
    const struct timeval timeout = {.tv_sec = TIMEOUT_NS / SECOND_NS};
    DIRECT_CALL(setsockopt, socket, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
    DIRECT_CALL(setsockopt, socket, SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
    if (DIRECT_CALL(connect, socket, (const struct sockaddr *)&address->name, address->length) != 0)
        return errno == ECONNREFUSED;
    if (!is_same_user(socket))
        return false;
    errno = 0;
    handover->file = receive_file(socket);
    return handover->file < 0 && errno == ECONNRESET;
}

struct handover handover_join(uint64_t key)
{
    const struct address address = address_of(key);
    struct handover handover = {.socket = -1, .file = -1};
    int64_t deadline = clock_ns(CLOCK_MONOTONIC) + TIMEOUT_NS;
    for (;;) {
        int own = descriptor_lift(DIRECT_CALL(socket, AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
        if (own < 0) {
            debug("no socket: %m");
            return handover;
        }
        bool try_again = false;
        if (DIRECT_CALL(bind, own, (const struct sockaddr *)&address.name, address.length) == 0)
            become_first(&handover, own);
        else if (errno == EADDRINUSE)
            try_again = ask_first_rank(&handover, own, &address);
        if (handover.socket != own)
            DIRECT_CALL(close, own);
        if (!try_again || clock_ns(CLOCK_MONOTONIC) > deadline)
            return handover;
        usleep(RETRY_MICROSECONDS);
    }
}

void handover_serve(struct handover *handover, int milliseconds)
{
    struct pollfd watched = {.fd = handover->socket, .events = POLLIN};
    int64_t timeout_ns = milliseconds * MILLISECOND_NS;
    struct timespec timeout = {timeout_ns / SECOND_NS, timeout_ns % SECOND_NS};
    if (DIRECT_CALL(ppoll, &watched, 1, &timeout, NULL, (size_t)0) == 0)
        return;
    int peer = descriptor_lift(DIRECT_CALL(accept4, handover->socket, NULL, NULL, SOCK_CLOEXEC));
    if (peer < 0) {
        if (errno != EAGAIN && errno != ECONNABORTED)
            handover_close(handover);
        return;
    }
    if (is_same_user(peer)) {
        send_file(peer, handover->file);
        handover->ranks_served++;
    }
    DIRECT_CALL(close, peer);
}

void handover_close(struct handover *handover)
{
    if (handover->socket >= 0)
        DIRECT_CALL(close, handover->socket);
    handover->socket = -1;
}
