#include "fs/fuse/beacon.h"

#include <sys/syscall.h>
#include <unistd.h>

#include "dict/base/seed.h"
#include "dict/image/shared.h"
#include "fs/share/descriptor.h"

/*
 * A robust pthread mutex would do the same, but would show the daemon's addresses to its readers.
 * This list displaces the C library's, so the thread must lock no such mutex.
 */
static void *hold_futex(void *context)
{
    struct beacon *beacon = context;

    beacon->entry.next = &beacon->list.list;
    beacon->list = (struct robust_list_head){
        .list = {&beacon->entry},
        .futex_offset = (long)((uintptr_t)&beacon->page->holder - (uintptr_t)&beacon->entry),
    };
    if (syscall(SYS_set_robust_list, &beacon->list, sizeof(beacon->list)) < 0)
        beacon->failure = -errno;
    else
        beacon->page->holder = (uint32_t)gettid();
    sem_post(&beacon->holding);
    TEMP_FAILURE_RETRY(sem_wait(&beacon->ending));
    return NULL;
}

static int make_page(struct beacon *beacon)
{
    beacon->descriptor = memfd_create("dictfs generations", MFD_CLOEXEC | MFD_ALLOW_SEALING);
    if (beacon->descriptor < 0 || ftruncate(beacon->descriptor, sizeof(*beacon->page)) < 0)
        return -errno;

    void *page = mmap(NULL, sizeof(*beacon->page), PROT_READ | PROT_WRITE, MAP_SHARED,
                      beacon->descriptor, 0);

    if (page == MAP_FAILED)
        return -errno;
    beacon->page = page;
    return shared_seal(beacon->descriptor);
}

void beacon_start(struct beacon *beacon)
{
    *beacon = (struct beacon){.daemon = seed_new()};
    sem_init(&beacon->holding, 0, 0);
    sem_init(&beacon->ending, 0, 0);

    int r = make_page(beacon);

    if (r == 0)
        r = thread_start(&beacon->thread, hold_futex, beacon);
    if (r == 0) {
        TEMP_FAILURE_RETRY(sem_wait(&beacon->holding));
        return;
    }
    beacon_free(beacon);
    beacon->failure = r;
}

void beacon_stop(struct beacon *beacon)
{
    if (!beacon->page)
        return;
    sem_post(&beacon->ending);
    pthread_join(beacon->thread, NULL);
}

void beacon_free(struct beacon *beacon)
{
    if (beacon->page)
        munmap(TAKE(beacon->page), sizeof(*beacon->page));
    closep(&beacon->descriptor);
}

void beacon_signal(struct beacon *beacon, const struct dictionary *dictionary)
{
    if (beacon->page)
        beacon->page->generations[beacon_slot(dictionary)]++;
}
