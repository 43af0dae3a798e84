/* The XML that S3 answers in. Only the text of elements matters, and not where they are. */
#pragma once

#include "dict/base/util.h"

/* Hears of each element at its end, so after those within it, with the text since the last tag. */
typedef void xml_visitor(void *context, const char *element, const char *text);

/* Returns false unless the document is well formed. */
bool xml_visit(struct span document, xml_visitor *visit, void *context);

/* Copies the text of the last such element that fits. Otherwise it gives "" and returns false. */
bool xml_find(struct span document, const char *element, char *text, size_t room);
