#include "fs/base/report.h"

#include <fuse_log.h>
#include <stdio.h>
#include <syslog.h>

#include "fs/text/printable.h"

static _Atomic bool to_syslog;

void report(const char *message)
{
    CLEANUP(buffer_free) struct buffer line = {0};

    printable_put(span_of(message), &line);
    buffer_put_byte(&line, '\0');

    const char *text = line.failed ? "out of memory" : line.data;

    if (to_syslog)
        syslog(LOG_ERR, "%s", text);
    else
        fprintf(stderr, "dictfs: %s\n", text);
}

/* libfuse writes some lines in several calls. */
PRINTF(2, 0)
static void report_for_libfuse(UNUSED enum fuse_log_level level, const char *format,
                               va_list arguments)
{
    static _Thread_local struct error line;
    size_t begun = strlen(line.message);

    vsnprintf(line.message + begun, sizeof(line.message) - begun, format, arguments);

    size_t size = strcspn(line.message, "\n");

    if (!line.message[size] && size + 1 < sizeof(line.message))
        return;
    line.message[size] = '\0';
    report(line.message);
    line.message[0] = '\0';
}

void report_to_stderr(void)
{
    fuse_set_log_func(report_for_libfuse);
}

void report_to_syslog(void)
{
    openlog("dictfs", LOG_PID, LOG_DAEMON);
    to_syslog = true;
}
