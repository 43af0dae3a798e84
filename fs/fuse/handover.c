/*
 * The kernel counts a descriptor in flight against its sender, even once that has closed the
 * socket. So the connection is kept, and charged, until it is seen to be empty.
 *
 * A socket in the mount keeps the mount busy, which is why none stays there for good.
 */
#include "fs/fuse/handover.h"

#include <inttypes.h>
#include <linux/sockios.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "dict/base/seed.h"
#include "fs/fuse/mount.h"
#include "fs/share/socket.h"

#ifndef SO_PASSRIGHTS
#define SO_PASSRIGHTS 83 /* Linux 6.16 */
#endif

/* Charged besides the descriptors that are passed: for the sockets, and perhaps a thread. */
#define OVERHEAD 8

/* Room for the reader among strangers, who may connect too. */
#define BACKLOG 128

struct handover {
    struct mount *mount;
    struct claim claim;
    struct share_socket socket;
    int listener, connection;
    bool listening;
    struct link link;

    /* The thread that binds the listener in the mount. */
    pthread_t binder;
    bool binding;
    sem_t separated;
    int bound; /* its result */
};

static int cannot(int code, const char *what, struct error *error)
{
    return error_set(error, code, "cannot %s for the library: %s", what, strerror(-code));
}

/*
 * Binding in the mount is a request to this very daemon, and not even SIGKILL ends the wait for
 * its reply. Closing /dev/fuse does, which a killed daemon would never get to if the waiting
 * thread shared its descriptors.
 */
static void *bind_in_mount(void *context)
{
    struct handover *handover = context;
    int listener = handover->listener;
    char folder[PATH_MAX + sizeof(SOCKETS_FOLDER)];
    int r = close_range((unsigned)listener + 1, ~0U, CLOSE_RANGE_UNSHARE) < 0 ? -errno : 0;

    if (r == 0)
        close_range(0, (unsigned)listener - 1, 0);
    sem_post(&handover->separated);
    if (r == 0) {
        snprintf(folder, sizeof(folder), "%s/" SOCKETS_FOLDER,
                 handover->mount->options->mountpoint);
        r = socket_at_path(listener, bind, folder, handover->socket.name);
        close_range(0, ~0U, 0);
    }
    handover->bound = r;
    return NULL;
}

static int start_binding(struct handover *handover)
{
    struct share_socket *socket = &handover->socket;

    if (socket->place != SHARE_IN_MOUNT) {
        snprintf(socket->name, sizeof(socket->name), "dictfs-%016" PRIx64, seed_new());
        return socket_at_abstract(handover->listener, bind, socket->name);
    }

    /* Names that come round again leave few in the kernel's cache. */
    snprintf(socket->name, sizeof(socket->name), "%d", handover->listener);

    int r = thread_start(&handover->binder, bind_in_mount, handover);

    handover->binding = r == 0;
    if (r == 0)
        TEMP_FAILURE_RETRY(sem_wait(&handover->separated));
    return r;
}

static bool is_binding(struct handover *handover)
{
    if (handover->binding && pthread_tryjoin_np(handover->binder, NULL) == 0)
        handover->binding = false;
    return handover->binding;
}

int handover_listen(struct handover *handover, struct share_socket *socket, struct error *error)
{
    if (handover->socket.token == 0) {
        handover->socket = (struct share_socket){.place = socket->place, .token = seed_new() | 1};
        handover->listener = socket_new();

        int r = handover->listener < 0 ? handover->listener : start_binding(handover);

        if (r < 0)
            handover->bound = r;
    }
    if (is_binding(handover))
        return -EAGAIN;
    if (handover->bound < 0)
        return cannot(handover->bound, "make a socket", error);

    /* Closing what a reader sent could take as long as the reader liked. */
    setsockopt(handover->listener, SOL_SOCKET, SO_PASSRIGHTS, &(int){0}, sizeof(int));
    if (listen(handover->listener, BACKLOG) < 0)
        return cannot(-errno, "listen", error);
    handover->listening = true;
    *socket = handover->socket;
    return 0;
}

int handover_accept(struct handover *handover, struct error *error)
{
    for (unsigned left = BACKLOG + 1; handover->listening && left > 0; left--) {
        int connection = accept4(handover->listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
        uint64_t token;

        if (connection < 0 && errno != EAGAIN)
            return cannot(-errno, "accept a connection", error);
        if (connection < 0)
            break;
        if (recv(connection, &token, sizeof(token), 0) == sizeof(token) &&
            token == handover->socket.token) {
            handover->connection = connection;
            handover->listening = false;
            closep(&handover->listener);
            return 0;
        }
        close(connection);
    }
    return error_set(error, -ECONNREFUSED, "the library has not connected");
}

int handover_send(struct handover *handover, const int *descriptors, size_t count,
                  struct error *error)
{
    int r = socket_send_descriptors(handover->connection, descriptors, count);

    return r < 0 ? cannot(r, "send descriptors", error) : 0;
}

bool handover_is_complete(const struct handover *handover)
{
    int queued;

    return handover->connection >= 0 && ioctl(handover->connection, SIOCOUTQ, &queued) == 0 &&
           queued == 0;
}

int handover_new(const struct request *request, size_t count, struct handover **result,
                 struct error *error)
{
    struct mount *mount = request->mount;
    struct handover *handover = malloc(sizeof(*handover));

    if (!handover)
        return error_memory(error);
    *handover = (struct handover){
        .mount = mount,
        .claim = {&mount->quotas, request->user, QUOTA_DESCRIPTORS, .exempt = false},
        .listener = -1,
        .connection = -1,
    };
    sem_init(&handover->separated, 0, 0);

    int r = claim_set(&handover->claim, count + OVERHEAD, error);

    if (r < 0)
        free(handover);
    else
        *result = handover;
    return r;
}

static bool lingers(struct handover *handover)
{
    return is_binding(handover) || (handover->connection >= 0 && !handover_is_complete(handover));
}

static void destroy(struct handover *handover)
{
    if (handover->binding)
        pthread_join(handover->binder, NULL);
    closep(&handover->listener);
    closep(&handover->connection);
    claim_release(&handover->claim);
    free(handover);
}

void handover_free(struct handover *handover)
{
    if (!handover)
        return;
    if (!lingers(handover)) {
        destroy(handover);
        return;
    }

    struct handovers *handovers = &handover->mount->handovers;
    HOLD(&handovers->lock);

    link_append(&handovers->lingering, &handover->link);
}

void handovers_init(struct handovers *handovers)
{
    *handovers = (struct handovers){.lock = PTHREAD_MUTEX_INITIALIZER};
    link_init(&handovers->lingering);
}

static void sweep(struct handovers *handovers, bool all)
{
    HOLD(&handovers->lock);

    for (struct link *link = handovers->lingering.next; link != &handovers->lingering;) {
        struct handover *handover = CONTAINER_OF(link, struct handover, link);

        link = link->next;
        if (all || !lingers(handover)) {
            link_remove(&handover->link);
            destroy(handover);
        }
    }
}

void handovers_expire(struct handovers *handovers)
{
    sweep(handovers, false);
}

void handovers_free(struct handovers *handovers)
{
    sweep(handovers, true);
}
