/* What the reader refuses, so that no file can exhaust time or memory. docs/checking.md lists the
 * same figures. libLLVM, among the largest real libraries, is far below each. */
#ifndef ELF_BOUNDS_H
#define ELF_BOUNDS_H

#define ELF_MOST_FILE_BYTES (16ULL << 30)

enum {
    ELF_MOST_READ_BYTES = 1 << 29, /* of one table */
    ELF_MOST_SEGMENTS = 256,
    ELF_MOST_DYNAMIC_ENTRIES = 4096,
    ELF_MOST_PATH_BYTES = 1 << 16,
    ELF_MOST_SYMBOLS = 1 << 22,
    ELF_MOST_RELOCATIONS = 1 << 24,
    ELF_MOST_NAME_BYTES = 1 << 27, /* of all symbols together */
    ELF_MOST_CHAIN = 1024,
    ELF_MOST_VERSIONS = 1 << 13,
    ELF_MOST_NOTE_BYTES = 1 << 22
};

#endif
