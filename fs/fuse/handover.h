/*
 * A handover passes descriptors to one reader, over a socket of its own. No call waits for the
 * reader. What it ties up is charged to the reader's user until the reader has taken it.
 */
#pragma once

#include "dict/base/link.h"
#include "fs/fuse/request.h"
#include "fs/share/protocol.h"

/* Where in the root the daemon binds sockets. Its name is too long to shadow a dictionary's. */
#define FOUR_TIMES(text) text text text text
#define SOCKETS_FOLDER FOUR_TIMES(FOUR_TIMES(".library-sockets"))
_Static_assert(sizeof(SOCKETS_FOLDER) - 1 > NAME_MAX, "no dictionary can have this name");

struct handover;

/* Those whose readers have left them unfinished. */
struct handovers {
    pthread_mutex_t lock;
    struct link lingering;
};

void handovers_init(struct handovers *handovers);

/* Frees those that have finished since. */
void handovers_expire(struct handovers *handovers);

/* Frees all. The connection to the kernel must be closed. */
void handovers_free(struct handovers *handovers);

/* For passing `count` descriptors. */
int handover_new(const struct request *request, size_t count, struct handover **result,
                 struct error *error);
void handover_free(struct handover *handover);

/* Answers SHARE_LISTEN. A socket in the mount takes a while, during which this gives -EAGAIN. */
int handover_listen(struct handover *handover, struct share_socket *socket, struct error *error);

/* Takes the reader's connection, which must be waiting, and stops listening. */
int handover_accept(struct handover *handover, struct error *error);

/* Sends up to SOCKET_DESCRIPTORS. */
int handover_send(struct handover *handover, const int *descriptors, size_t count,
                  struct error *error);

/* Whether all that was sent has been received, or thrown away. */
bool handover_is_complete(const struct handover *handover);
