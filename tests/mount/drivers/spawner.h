/* Starts short programs as language runtimes do, so that children inherit the open files. */
#pragma once

#include "tests/mount/drivers/driver.h"

/* Runs `true`, by one of several ways of spawning it, and waits for it. */
void spawn_bystander(struct random *random);

/* Has a shell write `content` to `path` and then kill itself. */
void write_and_be_killed(const char *path, struct span content);
