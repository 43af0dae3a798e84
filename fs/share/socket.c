#include "fs/share/socket.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/un.h>
#include <unistd.h>

#include "dict/base/util.h"

union control {
    struct cmsghdr header;
    char room[CMSG_SPACE(SOCKET_DESCRIPTORS * sizeof(int))];
};

int socket_new(void)
{
    int made = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);

    return made < 0 ? -errno : made;
}

int socket_at_abstract(int socket, socket_verb *verb, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    snprintf(address.sun_path + 1, sizeof(address.sun_path) - 1, "%s", name);
    return verb(socket, (struct sockaddr *)&address, sizeof(address)) < 0 ? -errno : 0;
}

int socket_at_path(int socket, socket_verb *verb, const char *folder, const char *name)
{
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    const size_t room = sizeof(address.sun_path);
    CLEANUP(closep) int opened = -1;

    if ((size_t)snprintf(address.sun_path, room, "%s/%s", folder, name) >= room) {
        opened = open(folder, O_PATH | O_DIRECTORY | O_CLOEXEC);
        if (opened < 0)
            return -errno;
        snprintf(address.sun_path, room, "/proc/thread-self/fd/%d/%s", opened, name);
    }
    return verb(socket, (struct sockaddr *)&address, sizeof(address)) < 0 ? -errno : 0;
}

int socket_send_descriptors(int socket, const int *descriptors, size_t count)
{
    union control control = {.room = {0}};
    char byte = 0;
    struct msghdr message = {
        .msg_iov = &(struct iovec){&byte, 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = CMSG_SPACE(count * sizeof(int)),
    };

    control.header.cmsg_len = CMSG_LEN(count * sizeof(int));
    control.header.cmsg_level = SOL_SOCKET;
    control.header.cmsg_type = SCM_RIGHTS;
    memcpy(control.room + CMSG_LEN(0), descriptors, count * sizeof(int));
    return sendmsg(socket, &message, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

int socket_receive_descriptors(int socket, int descriptors[SOCKET_DESCRIPTORS])
{
    union control control = {.room = {0}};
    char byte;
    struct msghdr message = {
        .msg_iov = &(struct iovec){&byte, 1},
        .msg_iovlen = 1,
        .msg_control = &control,
        .msg_controllen = sizeof(control),
    };
    size_t count = 0;

    if (recvmsg(socket, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC) < 0)
        return -errno;
    if (control.header.cmsg_level == SOL_SOCKET && control.header.cmsg_type == SCM_RIGHTS)
        count = (control.header.cmsg_len - CMSG_LEN(0)) / sizeof(int);
    memcpy(descriptors, control.room + CMSG_LEN(0), count * sizeof(int));
    if (message.msg_flags & MSG_CTRUNC) {
        close_descriptors(descriptors, count);
        return -EMFILE;
    }
    return count > 0 ? (int)count : -EPROTO;
}
