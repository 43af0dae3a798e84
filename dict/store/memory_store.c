/* The store of a mount that has none: its images are in memory, and it remembers no manifest. */
#include "dict/store/store.h"
#include "dict/store/stored_image.h"

struct memory_store {
    struct store store;
    struct stored_images images;
};

static int memory_list(UNUSED struct store *store, struct store_listing *listing,
                       UNUSED struct error *error)
{
    *listing = (struct store_listing){.generation = 1};
    return 0;
}

static int memory_commit(UNUSED struct store *store, UNUSED uint64_t generation,
                         UNUSED const struct store_change *changes, UNUSED size_t count,
                         UNUSED struct error *error)
{
    return 0;
}

static int memory_check_room(UNUSED struct store *store, UNUSED size_t bytes,
                             UNUSED struct error *error)
{
    return 0;
}

static void memory_close(struct store *store)
{
    free(store);
}

int memory_store_open(const struct store_options *options, struct store **result,
                      struct error *error)
{
    static const struct store_ops ops = {memory_list, memory_commit, memory_check_room,
                                         .close = memory_close};
    struct memory_store *store = malloc(sizeof(*store));

    if (!store)
        return error_memory(error);
    *store = (struct memory_store){
        .store = {&ops, .images = &store->images.factory},
        .images = stored_images(&home_memory, options->size, NULL),
    };
    *result = &store->store;
    return 0;
}
