/* Each -o option is one entry in a table, with the function that reads its kind of value. */
#include "fs/base/options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdio.h>
#include <unistd.h>

#include "dict/base/digits.h"
#include "dict/bucket/bucket.h"
#include "dict/s3/config.h"
#include "fs/base/machine.h"

#define LEAST_WORK_MEM (16 * MIB)
#define LARGEST_SIZE (SIZE_MAX / 4)
#define DAY UINT64_C(86400000) /* milliseconds */

const char options_usage[] =
    "Usage: dictfs [-f] [-o OPTION,...] [STORE] MOUNTPOINT\n"
    "\n"
    "Mounts lookup dictionaries: cp loads one, and cat looks up a key. They live in memory, or\n"
    "in STORE: a folder, or s3://BUCKET/PREFIX, which any number of hosts can mount.\n"
    "Stop the daemon with fusermount3 -u MOUNTPOINT, or with SIGTERM.\n"
    "\n"
    "  -f                     stay in the foreground, and report to stderr instead of syslog\n"
    "  -h, --help             show this help\n"
    "  -V, --version          show the version\n"
    "  -o size=SIZE           cap on all dictionaries (half of memory; with a STORE, the disk)\n"
    "  -o work_mem=SIZE       cap on the memory of loads and queries (an eighth of memory)\n"
    "  -o spill=DIR           where spill files go (the STORE, $TMPDIR or /var/tmp)\n"
    "  -o max_load_factor=F   how full the tables that fold a load get, 0.5 to 0.99 (0.9)\n"
    "  -o threads=N           workers for loads and queries (the CPUs it may use)\n"
    "  -o list_max=N          most keys that keys/ will list (100000)\n"
    "  -o allow_other         let other users in, as each dictionary's mode allows\n"
    "  -o user_writers=N      files that one user may have open for writing (256)\n"
    "  -o user_names=N        staged files and answers that one user may keep (1024)\n"
    "  -o user_bytes=SIZE     what those may hold (work_mem and half of the spill disk)\n"
    "  -o staged_timeout=N    seconds that a staged file waits for its rename (3600)\n"
    "  -o answer_timeout=N    seconds that an idle answer is kept (600)\n"
    "  -o node_cache=SIZE     memory for the names that the kernel has cached (12M)\n"
    "  -o max_threads=N       most requests served at once (512)\n"
    "  -o old_kernel          use no cache control that came after Linux 6.15\n"
    "  -o no_proc             do not look at writers through /proc\n"
    "\n"
    "For a bucket, whose endpoint and credentials come from the AWS_* variables and files:\n"
    "  -o cache=DIR           where its runs are kept (under /var/cache or ~/.cache)\n"
    "  -o cache_size=SIZE     cap on that (half of its disk's free space)\n"
    "  -o poll=SECONDS        how often to look for other hosts' commits (1)\n"
    "  -o ro                  change nothing; queries still work\n"
    "  -o grace=SECONDS       how long a replaced run stays for slow readers (3600)\n"
    "  -o bucket_timeout=N    seconds that a write is tried; a read gets a quarter (60)\n"
    "\n"
    "SIZE takes K, M, G or T. The usual options of libfuse and mount(8) pass.\n";

struct setting {
    const char *name;
    int (*read)(const struct setting *setting, const char *text, void *to, struct error *error);
    size_t offset;
    uint64_t least, most;
    bool for_libfuse_too, needs_bucket;
};

static int read_flag(UNUSED const struct setting *setting, const char *text, void *to,
                     struct error *error)
{
    *(bool *)to = true;
    return *text ? error_set(error, -EINVAL, "takes no value") : 0;
}

static int read_count(const struct setting *setting, const char *text, void *to,
                      struct error *error)
{
    uint64_t *count = to;

    if (!digits_parse(span_of(text), count) || *count < setting->least || *count > setting->most)
        return error_set(error, -EINVAL, "needs a number from %" PRIu64 " to %" PRIu64,
                         setting->least, setting->most);
    return 0;
}

static int read_size(const struct setting *setting, const char *text, void *to, struct error *error)
{
    static const char units[] = "KMGT";
    char *end;
    double size = strtod(text, &end);
    const char *unit = *end ? strchr(units, toupper((unsigned char)*end)) : NULL;

    if (unit)
        size *= (double)((uint64_t)KIB << 10 * (unit - units));
    if (!isdigit((unsigned char)*text) || end[unit != NULL] || size > (double)LARGEST_SIZE)
        return error_set(error, -EINVAL, "needs a size, such as 512M or 4G");
    if (size < (double)setting->least)
        return error_set(error, -EINVAL, "must be at least %" PRIu64 "%s",
                         setting->least / (setting->least < MIB ? KIB : MIB),
                         setting->least < MIB ? "K" : "M");
    *(uint64_t *)to = (uint64_t)size;
    return 0;
}

/* The setting's bounds are in milliseconds. */
static int read_seconds(const struct setting *setting, const char *text, void *to,
                        struct error *error)
{
    double least = (double)setting->least / 1000, most = (double)setting->most / 1000;
    char *end;
    double seconds = strtod(text, &end);

    if (*end || !(seconds >= least && seconds <= most))
        return error_set(error, -EINVAL, "needs a number of seconds from %g to %.0f", least, most);
    *(uint64_t *)to = (uint64_t)(seconds * (double)SECOND);
    return 0;
}

static int read_load_factor(UNUSED const struct setting *setting, const char *text, void *to,
                            struct error *error)
{
    char *end;
    double factor = strtod(text, &end);

    *(double *)to = factor;
    if (*end || !(factor >= 0.5 && factor <= 0.99))
        return error_set(error, -EINVAL, "needs a number from 0.5 to 0.99");
    return 0;
}

/* Resolves what exists of a path: a store may not yet, and a dead mount cannot be entered. */
static int read_path(UNUSED const struct setting *setting, const char *text, void *to,
                     struct error *error)
{
    CLEANUP(freep) char *copy = strdup(text);
    char **path = to;

    if (!*text)
        return error_set(error, -EINVAL, "needs a folder");
    if (!copy)
        return error_set(error, -ENOMEM, "out of memory");
    for (size_t size = strlen(copy); size > 1 && copy[size - 1] == '/'; size--)
        copy[size - 1] = '\0';
    free(*path);
    *path = realpath(copy, NULL);
    if (*path)
        return 0;

    char *slash = strrchr(copy, '/');

    if (slash)
        *slash = '\0';

    CLEANUP(freep) char *parent = realpath(!slash ? "." : *copy ? copy : "/", NULL);

    if (!parent || asprintf(path, "%s/%s", parent[1] ? parent : "", slash ? slash + 1 : copy) < 0) {
        *path = NULL;
        return error_set(error, -errno, "%s: %s", text, strerror(errno));
    }
    return 0;
}

#define SETTING(field, ...) .name = #field, .offset = offsetof(struct options, field), __VA_ARGS__

static const struct setting settings[] = {
    {SETTING(size, .read = read_size, .least = KIB)},
    {SETTING(work_mem, .read = read_size, .least = LEAST_WORK_MEM)},
    {SETTING(spill, .read = read_path)},
    {SETTING(max_load_factor, .read = read_load_factor)},
    {SETTING(threads, .read = read_count, .least = 1, .most = 1024)},
    {SETTING(list_max, .read = read_count, .most = UINT32_MAX)},
    {SETTING(user_writers, .read = read_count, .least = 1, .most = UINT32_MAX)},
    {SETTING(user_names, .read = read_count, .least = 1, .most = UINT32_MAX)},
    {SETTING(user_bytes, .read = read_size, .least = KIB)},
    {SETTING(staged_timeout, .read = read_count, .least = 1, .most = UINT32_MAX)},
    {SETTING(answer_timeout, .read = read_count, .least = 1, .most = UINT32_MAX)},
    {SETTING(node_cache, .read = read_size, .least = 64 * KIB)},
    {SETTING(max_threads, .read = read_count, .least = 2, .most = 100000)},
    {SETTING(max_read, .read = read_count, .most = UINT32_MAX, .for_libfuse_too = true)},
    {SETTING(old_kernel, .read = read_flag)},
    {SETTING(no_proc, .read = read_flag)},
    {SETTING(cache, .read = read_path, .needs_bucket = true)},
    {SETTING(cache_size, .read = read_size, .least = 16 * MIB, .needs_bucket = true)},
    {SETTING(poll, .read = read_seconds, .least = 10, .most = DAY, .needs_bucket = true)},
    {SETTING(grace, .read = read_seconds, .least = 1000, .most = 365 * DAY, .needs_bucket = true)},
    {SETTING(bucket_timeout, .read = read_seconds, .least = 1000, .most = DAY,
             .needs_bucket = true)},
};

/* Meant for mount(8), or for the request loop of libfuse, which we do not use. */
static const char *const ignored[] = {
    "",      "_netdev",    "auto",     "clone_fd",    "comment", "defaults",
    "group", "lazytime",   "noauto",   "nofail",      "nouser",  "max_idle_threads",
    "owner", "nodiratime", "relatime", "strictatime", "user",    "users",
};

static int pass_on(struct options *options, const char *option, struct error *error)
{
    CLEANUP(freep) char *escaped = NULL;

    if (fuse_opt_add_opt_escaped(&escaped, option) < 0 ||
        fuse_opt_add_arg(&options->for_libfuse, "-o") < 0 ||
        fuse_opt_add_arg(&options->for_libfuse, escaped) < 0)
        return error_set(error, -ENOMEM, "out of memory");
    return 0;
}

static int read_option(struct options *options, const char *option, struct error *error)
{
    struct span name = {option, strcspn(option, "=")};
    const char *value = option + name.size + (option[name.size] == '=');

    for (const struct setting *at = settings; at < settings + ARRAY_SIZE(settings); at++) {
        if (!span_equal(name, span_of(at->name)))
            continue;

        int r = at->read(at, value, (char *)options + at->offset, error);

        if (r < 0)
            return error_prefix(error, r, "option %s: ", option);
        if (at->needs_bucket)
            options->bucket_setting = at->name;
        return at->for_libfuse_too ? pass_on(options, option, error) : 0;
    }
    for (size_t i = 0; i < ARRAY_SIZE(ignored); i++)
        if (span_equal(name, span_of(ignored[i])))
            return 0;
    if (strcmp(option, "ro") == 0 || strcmp(option, "rw") == 0) {
        options->read_only = option[1] == 'o';
        return 0;
    }
    options->shared |= strcmp(option, "allow_other") == 0;
    options->foreground |= strcmp(option, "debug") == 0;
    return strncmp(option, "x-", 2) == 0 ? 0 : pass_on(options, option, error);
}

static int read_flags(struct options *options, int argc, char **argv, struct error *error)
{
    static const struct option words[] = {{.name = "help", .val = 'h'},
                                          {.name = "version", .val = 'V'},
                                          {.name = "foreground", .val = 'f'},
                                          {0}};
    int flag, r = 0;

    /* -n, -s and -v come from mount(8), and change nothing here. */
    while (r == 0 && (flag = getopt_long(argc, argv, ":dfhno:svV", words, NULL)) != -1) {
        options->help |= flag == 'h';
        options->version |= flag == 'V';
        options->foreground |= flag == 'f';
        if (flag == 'd')
            r = read_option(options, "debug", error);
        else if (flag == ':')
            r = error_set(error, -EINVAL, "-o needs options after it");
        else if (flag == '?' && optopt)
            r = error_set(error, -EINVAL, "unknown option -%c", optopt);
        else if (flag == '?')
            r = error_set(error, -EINVAL, "unknown option %s", argv[optind - 1]);
        for (char *list = optarg; flag == 'o' && list && r == 0;)
            r = read_option(options, strsep(&list, ","), error);
    }
    return r;
}

static int read_operands(struct options *options, int count, char **operands, struct error *error)
{
    if (count < 1 || count > 2 || !*operands[0] || !*operands[count - 1])
        return error_set(error, -EINVAL, "give a mount point, with or without a store before it");

    int r = read_path(NULL, operands[count - 1], &options->mountpoint, error);

    /* A line of fstab cannot leave its first field out. */
    if (count == 2 && s3_is_address(operands[0]))
        options->bucket = operands[0];
    else if (r == 0 && count == 2 && strcmp(operands[0], "none") != 0)
        r = read_path(NULL, operands[0], &options->store, error);
    if (r == 0 && options->bucket_setting && !options->bucket)
        return error_set(error, -EINVAL, "option %s is for a store in a bucket, s3://BUCKET/PREFIX",
                         options->bucket_setting);

    /* The kernel would refuse the files of query/ too, and a bucket's readers need those. */
    if (r == 0 && options->read_only && !options->bucket)
        r = pass_on(options, "ro", error);

    const char *temporary = getenv("TMPDIR");

    if (r == 0 && !options->store && !options->bucket && !options->spill && temporary && *temporary)
        r = read_path(NULL, temporary, &options->spill, error);
    return r;
}

/* Goes before the user's options, so that these can give the mount another name. */
static int name_source(struct options *options, struct error *error)
{
    char option[PATH_MAX + sizeof("-ofsname=")];
    CLEANUP(freep) char *escaped = NULL;

    snprintf(option, sizeof(option), "-ofsname=%s", options->bucket ?: options->store ?: "none");
    if (fuse_opt_add_opt_escaped(&escaped, option) < 0 ||
        fuse_opt_insert_arg(&options->for_libfuse, 0, escaped) < 0 ||
        fuse_opt_insert_arg(&options->for_libfuse, 0, "dictfs") < 0 ||
        fuse_opt_add_arg(&options->for_libfuse, "-osubtype=dictfs,default_permissions") < 0)
        return error_set(error, -ENOMEM, "out of memory");
    return 0;
}

int options_parse(struct options *options, int argc, char **argv, struct error *error)
{
    uint64_t memory = machine_memory();

    *options = (struct options){
        .work_mem = MAX(memory / 8, LEAST_WORK_MEM),
        .threads = machine_cpus(),
        .list_max = 100000,
        .max_load_factor = 0.9,
        .user_writers = 256,
        .user_names = 1024,
        .staged_timeout = 3600,
        .answer_timeout = 600,
        .node_cache = 12 * MIB,
        .max_threads = 512,
        .poll = SECOND,
        .grace = 3600 * SECOND,
        .bucket_timeout = BUCKET_DEFAULT_TIMEOUT_SECONDS * SECOND,
    };

    int r = read_flags(options, argc, argv, error);

    if (r < 0 || options->help || options->version)
        return r;
    r = read_operands(options, argc - optind, argv + optind, error);
    if (r < 0)
        return r;
    if (!options->size && !options->bucket)
        options->size = options->store ? machine_disk(options->store).size : memory / 2;
    if (!options->size || options->size > LARGEST_SIZE)
        options->size = LARGEST_SIZE;
    return name_source(options, error);
}

void options_free(struct options *options)
{
    free(options->mountpoint);
    free(options->store);
    free(options->spill);
    free(options->cache);
    fuse_opt_free_args(&options->for_libfuse);
}
