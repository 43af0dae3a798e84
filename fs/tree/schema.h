/* What other files need of NAME/schema. */
#pragma once

#include "fs/upload/upload.h"

/* Fails from a refusal of new settings that their writer may have missed, until the next write. */
int schema_check_not_refused(const struct mounted_dictionary *mounted, struct error *error);

/* Makes a temporary file's content the schema. */
int schema_replace_with(struct upload *temporary);
