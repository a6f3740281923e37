/* Reads ELF files for libmcaload-pin.so. Call these under ld.so's lock. */
#ifndef AUDIT_PIN_DISK_H
#define AUDIT_PIN_DISK_H

#include "audit/pin/build.h"

/* Makes the identity from a digest of these segments. Returns 0, ENODATA if the file is too short,
 * or another errno. */
int pin_disk_digest(const char *path, const Elf64_Phdr *segments, size_t count,
                    pin_identity *identity);

/* Identifies a file that is not mapped. Returns false if it is no ELF file that can be read. */
bool pin_disk_identify(const char *path, pin_identity *identity);

/* Whether two files have the same headers, as one file under two names has. */
bool pin_disk_starts_alike(const char *first, const char *second);

#endif
