#include "fs/daemon/daemon.h"

#include <sys/stat.h>
#include <unistd.h>

#include "dict/catalog/expirer.h"
#include "dict/s3/config.h"
#include "fs/base/machine.h"
#include "fs/base/process.h"
#include "fs/base/report.h"
#include "fs/daemon/handlers.h"
#include "fs/daemon/listener.h"
#include "fs/daemon/mountpoint.h"
#include "fs/daemon/storage.h"
#include "fs/tree/kinds.h"

/* A process serves one mount. */
static struct mount *reporting_mount;

/* A host that has fallen behind looks no different, so its users need to be able to find out. */
static void report_and_log(const char *message)
{
    report(message);
    log_event((struct log_source){reporting_mount, NULL, reporting_mount->owner, true}, "%s",
              message);
}

static int open_catalog(struct mount *mount, struct options *options, struct error *error)
{
    struct engine_options wanted = {
        .spill = options->spill,
        .size = options->size,
        .work_mem = options->work_mem,
        .max_load_factor = options->max_load_factor,
        .threads = (unsigned)options->threads,
        .report = options->bucket ? report_and_log : report,
        .listener = listener_for(mount),
    };

    reporting_mount = mount;

    int r =
        storage_choose(options, &wanted, error) ?: catalog_open(&wanted, &mount->catalog, error);

    s3_hide_secrets();
    if (r < 0)
        return r;
    mount->engine = catalog_engine(mount->catalog);

    uint64_t disk = machine_disk(mount->engine->options.spill).size;

    quotas_init(&mount->quotas, options, options->user_bytes ?: options->work_mem + disk / 2);
    r = expirer_start(mount->catalog);
    return r < 0 ? error_set(error, r, "cannot start a thread: %s", strerror(-r)) : 0;
}

int daemon_start(struct daemon *daemon, struct options *options, struct error *error)
{
    struct mount *mount = &daemon->mount;

    *mount = (struct mount){
        .options = options,
        .owner = geteuid(),
        .group = getegid(),
        .started = time(NULL),
        .sees_processes = !options->no_proc && process_table_is_ours(),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        /* Shared like /tmp: anyone may make a dictionary, and only its owner may drop it. */
        .root_access = {geteuid(), getegid(), options->shared ? S_ISVTX | 0777 : 0755},
        .uploads = &daemon->uploads,
        .key_lists = &daemon->key_lists,
    };
    beacon_start(&mount->beacon);
    handles_init(&mount->handles);
    handovers_init(&mount->handovers);
    mounted_table_init(&mount->mounted_table);
    misses_init(&mount->misses);
    logs_init(&mount->logs);
    hints_init(&mount->hints);
    upload_table_init(mount->uploads);
    key_lists_init(mount->key_lists);
    reclaimer_init(&daemon->reclaimer);
    workers_init(&mount->workers, options->max_threads);

    if (nodes_init(&mount->nodes, &root_kind, options->node_cache) < 0)
        return error_set(error, -ENOMEM, "out of memory");
    if (!kernel_open(&mount->kernel, &options->for_libfuse, &request_handlers, mount))
        return error_set(error, -EINVAL, "cannot use these options; see dictfs --help");

    int r = mountpoint_prepare(options, error);

    if (r == 0)
        r = open_catalog(mount, options, error);
    if (r < 0)
        return r;
    if (!kernel_mount(&mount->kernel, options->mountpoint))
        return mountpoint_explain(options, error);
    r = workers_start(&mount->workers, mount->kernel.session);
    if (r == 0)
        r = reclaimer_start(&daemon->reclaimer) ?: catalog_follow(mount->catalog);
    return r < 0 ? error_set(error, r, "cannot start a thread: %s", strerror(-r)) : 0;
}

void daemon_stop(struct daemon *daemon)
{
    struct mount *mount = &daemon->mount;

    /* Commits and these threads may wait for a request, so the workers outlast them. */
    beacon_stop(&mount->beacon);
    reclaimer_stop(&daemon->reclaimer);
    upload_table_await_commits(mount->uploads, &(struct scope){.everything = true});
    if (mount->catalog) {
        catalog_stop_following(mount->catalog);
        expirer_stop(mount->catalog);
    }

    workers_stop(&mount->workers);
    kernel_close(&mount->kernel);

    handles_close_all(&mount->handles);
    handovers_free(&mount->handovers);
    upload_table_expire(mount->uploads, UINT64_MAX);
    key_lists_expire(mount->key_lists, UINT64_MAX);
    misses_free(&mount->misses);
    nodes_free(&mount->nodes);
    mounted_table_free(&mount->mounted_table);
    log_clear(&mount->logs, &mount->logs.of_mount);
    if (mount->catalog)
        catalog_close(mount->catalog);
    beacon_free(&mount->beacon);
}
