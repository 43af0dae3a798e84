#include "dict/image/shared.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

static char *map_at(char *place, int fd, size_t offset, size_t size)
{
    char *data =
        mmap(place, size, PROT_READ, MAP_SHARED | (place ? MAP_FIXED : 0), fd, (off_t)offset);

    return data == MAP_FAILED ? NULL : data;
}

char *shared_map(int fd, size_t offset, size_t size)
{
    if (size < HUGE_PAGE)
        return map_at(NULL, fd, offset, size);

    size_t pages = roundup(size, (size_t)sysconf(_SC_PAGESIZE));
    char *room = mmap(NULL, pages + HUGE_PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (room == MAP_FAILED)
        return NULL;

    size_t head = -(uintptr_t)room % HUGE_PAGE;

    if (!map_at(room + head, fd, offset, size)) {
        munmap(room, pages + HUGE_PAGE);
        return NULL;
    }
    if (head > 0)
        munmap(room, head);
    munmap(room + head + pages, HUGE_PAGE - head);
    return room + head;
}

int shared_seal(int fd)
{
    int seals = F_SEAL_FUTURE_WRITE | F_SEAL_GROW | F_SEAL_SHRINK | F_SEAL_SEAL;

    return fcntl(fd, F_ADD_SEALS, seals) < 0 ? -errno : 0;
}
