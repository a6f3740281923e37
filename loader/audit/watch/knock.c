#include "audit/watch/knock.h"

#include "audit/kernel.h"
#include "audit/strings.h"

#include <errno.h>
#include <poll.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>

enum {
    PATIENCE_SECONDS = 2 /* mcaload may be stopped */
};

/* Anyone can take the name of an abstract socket once mcaload has gone, so the user must be ours.
 */
static bool reach(long channel, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    struct ucred peer = {0};
    socklen_t size = sizeof peer;
    if (string_length(name) + 2 > sizeof address.sun_path)
        return false;
    const char *end = string_write(address.sun_path + 1, name);
    return KERNEL(connect, channel, &address, end - (const char *)&address) == 0 &&
           KERNEL(getsockopt, channel, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           peer.uid == (uid_t)KERNEL(geteuid, 0);
}

static long receive(long channel, uint32_t *pid)
{
    struct timespec left = {.tv_sec = PATIENCE_SECONDS};
    struct pollfd ready = {(int)channel, POLLIN, 0};
    while (KERNEL(ppoll, &ready, 1, &left) == -EINTR)
        continue;
    int descriptor = -1;
    uint32_t number = 0;
    _Alignas(struct cmsghdr) unsigned char control[CMSG_LEN(sizeof descriptor)] = {0};
    struct msghdr message = {.msg_iov = &(struct iovec){&number, sizeof number},
                             .msg_iovlen = 1,
                             .msg_control = control,
                             .msg_controllen = sizeof control};
    if (KERNEL(recvmsg, channel, &message, MSG_CMSG_CLOEXEC) != sizeof number ||
        message.msg_controllen != sizeof control)
        return -1;
    memcpy(&descriptor, control + CMSG_LEN(0), sizeof descriptor);
    *pid = number;
    return descriptor;
}

long knock_for_recording(const char *name, uint32_t *pid)
{
    const long channel = KERNEL(socket, AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC);
    if (channel < 0)
        return channel;
    const long recording = reach(channel, name) ? receive(channel, pid) : -1;
    KERNEL(close, channel);
    return recording;
}
