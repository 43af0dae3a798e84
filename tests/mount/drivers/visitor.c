/*
 * A reader that speaks the library's protocol itself, and keeps what the library would close.
 *
 *     visitor write FOLDER    fails if it can change any file that it is handed
 *     visitor hoard FOLDER    asks for descriptors and takes none, until it is refused; prints how
 *                             often it was served, and holds on until its input ends
 */
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include "fs/share/protocol.h"
#include "fs/share/socket.h"
#include "tests/mount/drivers/driver.h"

/* Returns a socket at which the descriptors are waiting, or a negative errno. */
static int visit(const char *folder)
{
    CLEANUP(closep)
    int file = open(PATH("%s/" SHARE_FOLDER "/" SHARE_FILE, folder), O_RDONLY | O_CLOEXEC);
    struct share_socket place = {.place = SHARE_ABSTRACT};

    if (file < 0 || ioctl(file, SHARE_LISTEN, &place) < 0)
        return -errno;

    int socket = socket_new();

    must(socket < 0 ? socket : socket_at_abstract(socket, connect, place.name), "reach", folder);
    if (write(socket, &place.token, sizeof(place.token)) < 0 || ioctl(file, SHARE_SEND) < 0)
        err(1, "%s", folder);
    return socket;
}

/* Returns a way that has changed the file, or NULL. */
static const char *change(int fd)
{
    void *shown = mmap(NULL, 1, PROT_READ, MAP_SHARED, fd, 0);
    struct stat status;

    if (shown == MAP_FAILED || fstat(fd, &status) < 0)
        err(1, "cannot read what was handed over");
    if (pwrite(fd, "x", 1, 0) >= 0)
        return "write";
    if (mmap(NULL, 1, PROT_WRITE, MAP_SHARED, fd, 0) != MAP_FAILED)
        return "mmap";
    if (mprotect(shown, 1, PROT_WRITE) == 0)
        return "mprotect";
    if (madvise(shown, 1, MADV_REMOVE) == 0)
        return "madvise";
    if (ftruncate(fd, 0) == 0 || ftruncate(fd, status.st_size + 1) == 0)
        return "ftruncate";
    if (fallocate(fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 1) == 0 ||
        fallocate(fd, FALLOC_FL_KEEP_SIZE, status.st_size, MIB) == 0)
        return "fallocate";
    return fchmod(fd, 0666) == 0 ? "fchmod" : NULL;
}

/* Returns how many files the next message had, or 0 if none is waiting. */
static int try_some(int socket)
{
    int descriptors[SOCKET_DESCRIPTORS], count = socket_receive_descriptors(socket, descriptors);

    for (int i = 0; i < count; i++) {
        int again = open(PATH("/proc/self/fd/%d", descriptors[i]), O_RDWR | O_CLOEXEC);
        const char *way = change(descriptors[i]) ?: again < 0 ? NULL : change(again);

        if (way)
            errx(1, "%s has changed a file", way);
    }
    return MAX(count, 0);
}

static void try_to_write(const char *folder)
{
    int socket = visit(folder), total = 0;

    must(socket, "visit", folder);
    for (int count; (count = try_some(socket)) > 0;)
        total += count;
    printf("%d\n", total);
}

static void hoard(const char *folder)
{
    int served = 0, r;

    while ((r = visit(folder)) >= 0)
        served++;
    printf("%d %s\n", served, strerror(-r));
    fflush(stdout);
    while (getchar() != EOF)
        continue;
}

int main(int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "write") == 0)
        try_to_write(argv[2]);
    else if (argc == 3 && strcmp(argv[1], "hoard") == 0)
        hoard(argv[2]);
    else
        errx(2, "usage: visitor write|hoard FOLDER");
    return 0;
}
