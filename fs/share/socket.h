/* Unix sockets that carry descriptors. Each function returns a negative errno on failure. */
#pragma once

#include <stddef.h>
#include <sys/socket.h>

#include "fs/share/descriptor.h"

/* The most descriptors in one message. */
#define SOCKET_DESCRIPTORS 32

/* bind or connect. */
typedef int socket_verb(int socket, const struct sockaddr *address, socklen_t size);

/* A socket that never blocks. */
int socket_new(void);

int socket_at_abstract(int socket, socket_verb *verb, const char *name);

/* The folder's path may be longer than an address holds. */
int socket_at_path(int socket, socket_verb *verb, const char *folder, const char *name);

int socket_send_descriptors(int socket, const int *descriptors, size_t count);

/* Takes one message, and returns how many it had. */
int socket_receive_descriptors(int socket, int descriptors[SOCKET_DESCRIPTORS]);
