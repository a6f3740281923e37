#include "job/launch/door.h"

#include "base/procfs.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

enum {
    MOST_AT_ONCE = 64,
    MOST_ANCESTORS = 256
};

door door_open(const char *name, int recording)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t length = strnlen(name, sizeof address.sun_path - 1);
    memcpy(address.sun_path + 1, name, length);
    door opened = {socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0), recording};
    if (opened.socket >= 0 &&
        (bind(opened.socket, (const struct sockaddr *)&address,
              (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length)) != 0 ||
         listen(opened.socket, SOMAXCONN) != 0))
        door_close(&opened);
    return opened;
}

/* An abstract socket has no permissions, so anyone on the machine may have connected. */
static bool is_of_the_job(const struct ucred *peer)
{
    long ancestor = peer->uid == geteuid() && procfs_self() == getpid() ? peer->pid : 0;
    for (int i = 0; i < MOST_ANCESTORS && ancestor > 0 && ancestor != getpid(); i++)
        ancestor = procfs_read_status(ancestor).parent;
    return ancestor == getpid();
}

/* Each process gets a file that is opened anew if possible, since its lock lasts as long as that.
 */
static void hand_over(int channel, int shared, uint32_t pid)
{
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", shared);
    const int own = open(path, O_RDWR | O_CLOEXEC), recording = own < 0 ? shared : own;
    union {
        struct cmsghdr header;
        char bytes[CMSG_SPACE(sizeof recording)];
    } control = {.bytes = ""};
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof recording), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(&control.header), &recording, sizeof recording);
    const struct msghdr message = {.msg_iov = &(struct iovec){&pid, sizeof pid},
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = sizeof control};
    sendmsg(channel, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (own >= 0)
        close(own);
}

void door_answer(const door *opened)
{
    for (int i = 0; i < MOST_AT_ONCE; i++) {
        const int channel = accept4(opened->socket, NULL, NULL, SOCK_CLOEXEC);
        if (channel < 0)
            return;
        struct ucred peer;
        socklen_t size = sizeof peer;
        if (getsockopt(channel, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 && is_of_the_job(&peer))
            hand_over(channel, opened->recording, (uint32_t)peer.pid);
        close(channel);
    }
}

void door_close(door *opened)
{
    if (opened->socket >= 0)
        close(opened->socket);
    opened->socket = -1;
}
