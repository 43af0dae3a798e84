#include "fs/base/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

/* Fields of /proc/PID/stat, numbered as in proc(5). */
#define FIELD_STATE 3
#define FIELD_FLAGS 9
#define FIELD_STARTED 22
#define FIELD_EXIT_STATUS 52
#define FLAG_SIGNALED 0x400

#define SIGNAL_BIT(signal) (UINT64_C(1) << ((signal)-1))

/* The signals that do not end a process which leaves them to their default action. */
#define HARMLESS_SIGNALS                                                                     \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH) | \
     SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

struct path {
    char text[48];
};

struct page {
    char text[4096];
};

static struct path path_of(pid_t thread, const char *name)
{
    struct path path;

    snprintf(path.text, sizeof(path.text), "/proc/%d/%s", thread, name);
    return path;
}

static bool read_page(const char *path, struct page *page)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);

    if (fd < 0)
        return false;

    ssize_t size = read(fd, page->text, sizeof(page->text) - 1);

    close(fd);
    page->text[MAX(size, 0)] = '\0';
    return size > 0;
}

static long status_field(const struct page *status, const char *label)
{
    const char *line = strstr(status->text, label);

    return line ? strtol(line + strlen(label), NULL, 10) : -1;
}

static uint64_t status_signals(const struct page *status, const char *label)
{
    const char *line = strstr(status->text, label);

    return line ? strtoull(line + strlen(label), NULL, 16) : 0;
}

static uint64_t stat_field(const struct page *stat, unsigned field)
{
    /* The command's name, before this bracket, may hold anything. */
    const char *at = strrchr(stat->text, ')');

    for (unsigned i = FIELD_STATE; at && i <= field; i++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

bool process_table_is_ours(void)
{
    char self[16] = "";

    return readlink("/proc/self", self, sizeof(self) - 1) > 0 && strtol(self, NULL, 10) == getpid();
}

bool process_read(pid_t thread, struct process *process)
{
    struct page status;

    if (!thread || !read_page(path_of(thread, "status").text, &status))
        return false;

    uint64_t pending =
        (status_signals(&status, "\nSigPnd:") | status_signals(&status, "\nShdPnd:")) &
        ~status_signals(&status, "\nSigBlk:") & ~status_signals(&status, "\nSigIgn:");

    *process = (struct process){
        .id = (pid_t)status_field(&status, "\nTgid:"),
        .parent = (pid_t)status_field(&status, "\nPPid:"),
        .threads = (unsigned)status_field(&status, "\nThreads:"),
        .asleep = !strstr(status.text, "\nState:\tR") && !strstr(status.text, "\nState:\tD"),
        .in_exec = status_field(&status, "\nVmExe:") == 0,
        .exiting = status_field(&status, "\nFDSize:") == 0,
        .doomed = pending & ~status_signals(&status, "\nSigCgt:") & ~HARMLESS_SIGNALS,
        .interrupted = pending & SIGNAL_BIT(SIGINT),
    };
    sscanf(status.text, "Name:\t%15[^\n]", process->name);
    return true;
}

bool process_exists(pid_t id)
{
    return id > 0 && (tgkill(id, id, 0) == 0 || errno == EPERM);
}

bool process_has_thread(pid_t thread)
{
    return thread > 0 && (sched_getscheduler(thread) >= 0 || errno != ESRCH);
}

uint64_t process_cpu_time(pid_t id)
{
    struct timespec time = {0};
    clockid_t clock;

    if (clock_getcpuclockid(id, &clock) == 0)
        clock_gettime(clock, &time);
    return (uint64_t)time.tv_sec * SECOND + (uint64_t)time.tv_nsec;
}

size_t process_descriptor_count(pid_t thread)
{
    struct stat folder;

    return stat(path_of(thread, "fd").text, &folder) == 0 ? (size_t)folder.st_size : 0;
}

bool process_is_runnable(pid_t thread)
{
    struct page status;

    return read_page(path_of(thread, "status").text, &status) && strstr(status.text, "\nState:\tR");
}

pid_t process_newest(void)
{
    struct page load;
    const char *last = read_page("/proc/loadavg", &load) ? strrchr(load.text, ' ') : NULL;

    return last ? (pid_t)strtol(last, NULL, 10) : 0;
}

uint64_t process_clock(void)
{
    uint64_t rate = (uint64_t)sysconf(_SC_CLK_TCK);
    struct timespec now;

    clock_gettime(CLOCK_BOOTTIME, &now);
    return (uint64_t)now.tv_sec * rate + (uint64_t)now.tv_nsec * rate / SECOND;
}

uint64_t process_started(pid_t thread)
{
    struct page stat;

    return read_page(path_of(thread, "stat").text, &stat) ? stat_field(&stat, FIELD_STARTED) : 0;
}

bool process_is_inspectable(pid_t thread)
{
    char byte;

    /* A process that has no working directory any more gives ENOENT, but only after this check. */
    return thread && (readlink(path_of(thread, "cwd").text, &byte, 1) >= 0 || errno == ENOENT);
}

bool process_was_killed(pid_t thread)
{
    struct page stat;

    if (!read_page(path_of(thread, "stat").text, &stat) ||
        !(stat_field(&stat, FIELD_FLAGS) & FLAG_SIGNALED))
        return false;

    /* An ordinary exit also signals the other threads. The status tells, where we may read it. */
    int status = (int)stat_field(&stat, FIELD_EXIT_STATUS);

    return WIFSIGNALED(status) || !process_is_inspectable(thread);
}

bool process_only_checks_access(pid_t thread)
{
    static const long calls[] = {
        SYS_openat, SYS_openat2, SYS_faccessat, SYS_faccessat2,
#ifdef SYS_open
        SYS_open,   SYS_access,
#endif
    };
    struct page call;

    /* The file says "running" until the thread, which has just sent its request, is asleep. */
    for (unsigned tries = 0; thread && tries < 100; tries++, usleep(100)) {
        if (!read_page(path_of(thread, "syscall").text, &call))
            return false;
        if (call.text[0] == 'r')
            continue;
        for (size_t i = 0; i < ARRAY_SIZE(calls); i++)
            if (strtol(call.text, NULL, 10) == calls[i])
                return true;
        break;
    }
    return false;
}

/* 1 if the descriptor of this name has the file open for writing, 0 if not, or -EACCES. */
static int descriptor_writes(int folder, const char *name, struct file_identity file)
{
    struct statx target;
    struct stat link;

    /* Without DONT_SYNC this could send a request, to us or to a server that is down. */
    if (statx(folder, name, AT_STATX_DONT_SYNC, STATX_INO | STATX_ATIME, &target) < 0)
        return errno == EACCES ? -EACCES : 0;
    if (target.stx_ino != file.inode || target.stx_atime.tv_nsec != file.serial ||
        makedev(target.stx_dev_major, target.stx_dev_minor) != file.device)
        return 0;

    /* The mode of the link itself shows how the file was opened. */
    return fstatat(folder, name, &link, AT_SYMLINK_NOFOLLOW) == 0 && (link.st_mode & S_IWUSR);
}

int process_find_descriptor(pid_t thread, struct file_identity file)
{
    DIR *folder = opendir(path_of(thread, "fd").text);
    bool refused = false;
    int found = -ENOENT;

    if (!folder)
        return process_has_thread(thread) ? -EACCES : -ENOENT;
    for (const struct dirent *entry; found < 0 && (entry = readdir(folder));) {
        int r = entry->d_name[0] == '.' ? 0 : descriptor_writes(dirfd(folder), entry->d_name, file);

        refused |= r < 0;
        if (r > 0)
            found = (int)strtol(entry->d_name, NULL, 10);
    }
    closedir(folder);

    /* A refusal may come from some other user's mount, and say nothing of the process. */
    return found < 0 && refused && !process_is_inspectable(thread) ? -EACCES : found;
}

int process_find_descriptor_in(pid_t thread, struct file_identity file, size_t first, size_t count)
{
    int folder = open(path_of(thread, "fd").text, O_PATH | O_DIRECTORY | O_CLOEXEC);
    int found = -ENOENT;

    if (folder < 0)
        return -EACCES;
    for (size_t number = first; found < 0 && number < first + count; number++) {
        char name[24];

        snprintf(name, sizeof(name), "%zu", number);
        if (descriptor_writes(folder, name, file) > 0)
            found = (int)number;
    }
    close(folder);
    return found;
}
