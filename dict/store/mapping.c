/*
 * The SIGBUS handler takes a mutex. That is safe here: a fault is raised by an access to a mapping,
 * and no thread makes one while it holds the mutex.
 */
#include "dict/store/mapping.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>

/* A signal belongs to the process, so these do too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mapping *mappings;
static struct sigaction displaced;

static bool blank_mapping_at(const char *address)
{
    HOLD(&lock);

    for (struct mapping *mapping = mappings; mapping; mapping = mapping->next)
        if ((uintptr_t)address - (uintptr_t)mapping->data < mapping->size)
            return mmap(mapping->data, mapping->size, PROT_READ,
                        MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1,
                        0) != MAP_FAILED;
    return false;
}

static void handle_fault(int signal, siginfo_t *info, UNUSED void *context)
{
    int saved_errno = errno;
    bool from_kernel = info->si_code > 0;

    if (!from_kernel || !blank_mapping_at(info->si_addr)) {
        sigaction(signal, &displaced, NULL);
        raise(signal);
    }
    errno = saved_errno;
}

/* Done for every mapping, since whoever embeds the engine may have set a handler meanwhile. */
static void install_handler(void)
{
    struct sigaction previous, action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO};

    if (sigaction(SIGBUS, &action, &previous) == 0 && previous.sa_sigaction != handle_fault)
        displaced = previous;
}

int mapping_open(struct mapping *mapping, int fd, size_t size)
{
    char *data = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);

    if (data == MAP_FAILED)
        return -errno;

    /* Reading around each fault would thrash as soon as the file is larger than memory. */
    madvise(data, size, MADV_RANDOM);

    HOLD(&lock);

    install_handler();
    *mapping = (struct mapping){data, size, mappings, &mappings};
    if (mappings)
        mappings->link = &mapping->next;
    mappings = mapping;
    return 0;
}

static void unlist(struct mapping *mapping)
{
    HOLD(&lock);

    *mapping->link = mapping->next;
    if (mapping->next)
        mapping->next->link = mapping->link;
}

void mapping_close(struct mapping *mapping)
{
    if (!mapping->data)
        return;
    unlist(mapping);
    munmap(TAKE(mapping->data), mapping->size);
}
