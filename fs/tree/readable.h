/* The dictionaries that a caller may read. The root's reports tell nothing of any other. */
#pragma once

#include "dict/catalog/catalog.h"
#include "fs/fuse/request.h"

int list_readable(struct dictionary_list *readable, struct request *request);
