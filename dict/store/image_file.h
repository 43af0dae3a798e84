/* The images of a folder store, as its journal names them. Each takes an image of home_file. */
#pragma once

#include "dict/store/stored_image.h"

/* The id of an image's file, or 0 if it is tiny and has none. */
uint64_t image_file_id(const struct image *image);

/* An image whose file a journal names. It has no bytes until image_file_map. */
int image_file_adopt(struct image_factory *factory, uint64_t id, size_t size, struct image **result,
                     struct error *error);

/* Maps an adopted image. Any other sealed image it only checks. */
int image_file_map(struct image *base, struct error *error);

/* Counts one more or one fewer manifest that names it. */
void image_file_count_naming(struct image *image, bool more);

struct image_name {
    char text[24];
};

struct image_name image_name(uint64_t id);

/* The id in the name of an image's file, or 0 if it is some other name. */
uint64_t image_name_id(const char *name);
