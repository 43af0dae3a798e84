/*
 * A bundle carries several files into one load. It is BUNDLE_MAGIC and then frames:
 *
 *   kind     1 byte
 *   size     4 bytes, little-endian
 *   payload  `size` bytes
 *
 * Each file is read on its own, as if it had been loaded alone. A snapshot must be the only file.
 */
#pragma once

#define BUNDLE_MAGIC \
    "\x89"           \
    "DICTLOAD\n"

#define BUNDLE_HEAD_SIZE 5
#define BUNDLE_NAME_MOST 4096

enum bundle_frame {
    BUNDLE_FILE = 'F', /* a file begins; the payload is its name */
    BUNDLE_DATA = 'D', /* more bytes of that file */
    BUNDLE_END = 'E',  /* no payload. Without it the bundle was cut off. */
};
