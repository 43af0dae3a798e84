/* The kind of store that the command line asks for. */
#pragma once

#include "dict/catalog/engine.h"
#include "fs/base/options.h"

/* Fills in the options that choose the store. A bucket's cache gets a folder if it has none. */
int storage_choose(struct options *options, struct engine_options *wanted, struct error *error);
