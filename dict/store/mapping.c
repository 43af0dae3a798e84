/*
 * The handler of faults takes a mutex, and a supplier may do anything. That is safe here: a fault
 * is raised by an access to a mapping, and no thread makes one while it holds the mutex, or a lock
 * of a supplier or of the allocator.
 */
#include "dict/store/mapping.h"

#include <errno.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* The kernel caps each MADV_WILLNEED at the disk's read-ahead, which is seldom less than this. */
#define READ_AHEAD (128 * KIB)

/* A signal belongs to the process, so these do too. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct mapping *mappings;
static struct sigaction displaced_bus, displaced_segv;

static struct sigaction *displaced(int signal)
{
    return signal == SIGBUS ? &displaced_bus : &displaced_segv;
}

/* Whoever touches a mapping keeps it open, so it outlasts the lock. */
static struct mapping *mapping_at(const char *address)
{
    HOLD(&lock);
    struct mapping *mapping = mappings;

    while (mapping && (uintptr_t)address - (uintptr_t)mapping->data >= mapping->size)
        mapping = mapping->next;
    return mapping;
}

bool mapping_blank(struct mapping *mapping)
{
    mapping->is_blank = true;
    return mmap(mapping->data, mapping->size, PROT_READ,
                MAP_FIXED | MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0) != MAP_FAILED;
}

static bool mend(int signal, const char *address)
{
    struct mapping *mapping = mapping_at(address);

    if (!mapping || (signal == SIGSEGV && !mapping->supply))
        return false;
    return (signal == SIGSEGV && !mapping->is_blank &&
            mapping->supply(mapping, (size_t)(address - mapping->data))) ||
           mapping_blank(mapping);
}

/* A fault that is not ours comes again on return, and then meets the handler that we displaced. */
static void handle_fault(int signal, siginfo_t *info, UNUSED void *context)
{
    int saved_errno = errno;
    bool from_kernel = info->si_code > 0;

    if (!from_kernel || !mend(signal, info->si_addr))
        sigaction(signal, displaced(signal), NULL);
    if (!from_kernel)
        raise(signal);
    errno = saved_errno;
}

/* Done for every mapping, since whoever embeds the engine may have set a handler meanwhile. */
static void install_handler(int signal)
{
    struct sigaction previous, action = {.sa_sigaction = handle_fault, .sa_flags = SA_SIGINFO};

    if (sigaction(signal, &action, &previous) == 0 && previous.sa_sigaction != handle_fault)
        *displaced(signal) = previous;
}

void mapping_replace(struct mapping *mapping, int fd)
{
    if (mmap(mapping->data, mapping->size, PROT_NONE, MAP_FIXED | MAP_SHARED, fd, 0) == MAP_FAILED)
        mapping_blank(mapping);
    else
        madvise(mapping->data, mapping->size, MADV_RANDOM);
}

int mapping_open(struct mapping *mapping, int fd, size_t size, mapping_supplier *supply)
{
    char *data = mmap(NULL, size, supply ? PROT_NONE : PROT_READ, MAP_SHARED, fd, 0);

    if (data == MAP_FAILED)
        return -errno;

    /* Reading around each fault would thrash as soon as the file is larger than memory. */
    madvise(data, size, MADV_RANDOM);

    HOLD(&lock);

    install_handler(SIGBUS);
    if (supply)
        install_handler(SIGSEGV);
    *mapping = (struct mapping){data, size, supply, .next = mappings, .link = &mappings};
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

void mapping_read_ahead(struct span part)
{
    size_t before = (uintptr_t)part.data % (size_t)sysconf(_SC_PAGESIZE), size = before + part.size;

    for (size_t done = 0; done < size; done += READ_AHEAD)
        madvise((char *)part.data - before + done, MIN(size - done, READ_AHEAD), MADV_WILLNEED);
}
