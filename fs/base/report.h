/* The daemon's own troubles. They go to stderr until it leaves the terminal, then to syslog. */
#pragma once

/* Also takes over the messages of libfuse. */
void report_to_stderr(void);
void report_to_syslog(void);

void report(const char *message);
