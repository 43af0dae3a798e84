#include "fs/mount.h"

#include <sys/stat.h>
#include <unistd.h>

#include "fs/machine.h"
#include "fs/mountpoint.h"
#include "fs/ops.h"
#include "fs/process.h"
#include "fs/report.h"
#include "fs/tree/kinds.h"

static int open_catalog(struct mount *mount, struct error *error)
{
    const struct options *options = mount->options;
    struct engine_options wanted = {
        .store = options->store,
        .spill = options->spill,
        .size = options->size,
        .work_mem = options->work_mem,
        .max_load_factor = options->max_load_factor,
        .threads = (unsigned)options->threads,
        .report = report,
    };
    int r = catalog_open(&wanted, &mount->catalog, error);

    if (r < 0)
        return r;
    mount->engine = catalog_engine(mount->catalog);

    uint64_t disk = machine_disk(mount->engine->options.spill).size;

    quotas_init(&mount->quotas, options, options->user_bytes ?: options->work_mem + disk / 2);
    return 0;
}

int mount_start(struct mount *mount, struct options *options, struct error *error)
{
    *mount = (struct mount){
        .options = options,
        .owner = geteuid(),
        .group = getegid(),
        .started = time(NULL),
        .sees_processes = !options->no_proc && process_table_is_ours(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        /* Shared like /tmp: anyone may make a dictionary, and only its owner may drop it. */
        .root_access = {geteuid(), getegid(), options->shared ? S_ISVTX | 0777 : 0755},
    };
    handles_init(&mount->handles);
    annexes_init(&mount->annexes);
    logs_init(&mount->logs);
    intents_init(&mount->intents);
    tray_init(&mount->tray);
    key_lists_init(&mount->key_lists);
    janitor_init(&mount->janitor);
    workers_init(&mount->workers, options->max_threads);

    if (nodes_init(&mount->nodes, &root_kind, options->node_cache) < 0)
        return error_set(error, -ENOMEM, "out of memory");
    if (!kernel_open(&mount->kernel, &options->for_libfuse, &ops, mount))
        return error_set(error, -EINVAL, "cannot use these options; see dictfs --help");

    int r = mountpoint_prepare(options, error);

    if (r == 0)
        r = open_catalog(mount, error);
    if (r < 0)
        return r;
    if (!kernel_mount(&mount->kernel, options->mountpoint))
        return mountpoint_explain(options, error);
    r = workers_start(&mount->workers, mount->kernel.session);
    if (r == 0)
        r = janitor_start(&mount->janitor);
    return r < 0 ? error_set(error, r, "cannot start a thread: %s", strerror(-r)) : 0;
}

void mount_stop(struct mount *mount)
{
    /* Both of these may be waiting for a request, so the workers outlast them. */
    janitor_stop(&mount->janitor);
    tray_settle(&mount->tray, &(struct scope){.everything = true});

    workers_stop(&mount->workers);
    kernel_close(&mount->kernel);

    handles_close_all(&mount->handles);
    tray_expire(&mount->tray, UINT64_MAX);
    key_lists_expire(&mount->key_lists, UINT64_MAX);
    nodes_free(&mount->nodes);
    annexes_free(&mount->annexes);
    log_clear(&mount->logs, &mount->logs.of_mount);
    if (mount->catalog)
        catalog_close(mount->catalog);
}
