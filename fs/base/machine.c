/*
 * A limit of a control group binds all groups below it, so the tightest one on the way from ours up
 * to the root counts. That walk also serves a container, which sees its own group as the root.
 */
#include "fs/base/machine.h"

#include <sched.h>
#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define CGROUP_ROOT "/sys/fs/cgroup"
#define UNLIMITED UINT64_MAX

/* The number that is this word of a file. "max", -1 and a missing file all mean no limit. */
static uint64_t read_number(const char *folder, const char *name, unsigned word)
{
    char path[2 * PATH_MAX], line[128], *at = line;
    long long number = 0;

    snprintf(path, sizeof(path), "%s/%s", folder, name);

    FILE *file = fopen(path, "re");

    if (!file)
        return UNLIMITED;
    if (fgets(line, sizeof(line), file))
        for (unsigned i = 0; i <= word; i++)
            number = strtoll(at, &at, 10);
    fclose(file);
    return number > 0 ? (uint64_t)number : UNLIMITED;
}

/* Cuts off a path's last component. False if it has none. */
static bool path_ascend(char *path)
{
    char *slash = strrchr(path, '/');

    if (slash)
        *slash = '\0';
    return slash;
}

/* Whether a line of /proc/self/cgroup is for this controller; version 2 names none. */
static bool has_controller(const char *controllers, const char *controller)
{
    char list[256], word[32];

    snprintf(list, sizeof(list), ",%s,", controllers);
    snprintf(word, sizeof(word), ",%s,", controller);
    return !*controllers || strstr(list, word);
}

static uint64_t tightest_limit(const char *controller, uint64_t (*limit_of)(const char *group))
{
    FILE *file = fopen("/proc/self/cgroup", "re");
    char line[PATH_MAX], group[PATH_MAX];
    uint64_t tightest = UNLIMITED;

    if (!file)
        return tightest;
    while (fgets(line, sizeof(line), file)) {
        char *rest = line;

        strsep(&rest, ":");

        const char *controllers = strsep(&rest, ":"), *path = strsep(&rest, "\n");

        if (!path || !has_controller(controllers, controller))
            continue;
        snprintf(group, sizeof(group), CGROUP_ROOT "/%s%s", controllers, path);
        do {
            uint64_t limit = limit_of(group);

            tightest = MIN(tightest, limit);
        } while (path_ascend(group) && strlen(group) >= strlen(CGROUP_ROOT));
    }
    fclose(file);
    return tightest;
}

static uint64_t memory_limit(const char *group)
{
    uint64_t limit = read_number(group, "memory.max", 0);

    return limit != UNLIMITED ? limit : read_number(group, "memory.limit_in_bytes", 0);
}

static uint64_t cpu_limit(const char *group)
{
    uint64_t quota = read_number(group, "cpu.max", 0), period = read_number(group, "cpu.max", 1);

    if (quota == UNLIMITED) {
        quota = read_number(group, "cpu.cfs_quota_us", 0);
        period = read_number(group, "cpu.cfs_period_us", 0);
    }
    return quota == UNLIMITED ? UNLIMITED : (quota - 1) / period + 1;
}

uint64_t machine_memory(void)
{
    uint64_t ram = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize();
    uint64_t limit = tightest_limit("memory", memory_limit);

    return MIN(ram, limit);
}

unsigned machine_cpus(void)
{
    cpu_set_t set;
    long cpus = sched_getaffinity(0, sizeof(set), &set) == 0 ? CPU_COUNT(&set)
                                                             : sysconf(_SC_NPROCESSORS_ONLN);
    uint64_t limit = tightest_limit("cpu", cpu_limit);

    return (unsigned)MIN((uint64_t)MAX(cpus, 1), limit);
}

uint64_t machine_resident_bytes(void)
{
    uint64_t pages = read_number("/proc/self", "statm", 1);

    return pages == UNLIMITED ? 0 : pages * (uint64_t)getpagesize();
}

struct disk machine_disk(const char *path)
{
    char folder[PATH_MAX];
    struct statvfs facts;

    snprintf(folder, sizeof(folder), "%s", path);
    while (statvfs(*folder ? folder : "/", &facts) < 0)
        if (!path_ascend(folder))
            return (struct disk){0};
    return (struct disk){facts.f_blocks * facts.f_frsize, facts.f_bavail * facts.f_frsize};
}
