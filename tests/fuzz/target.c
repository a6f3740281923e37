#include "target.h"

#include "base/text.h"

#include <stdio.h>
#include <stdlib.h>

void fuzz_write_file(const char *path, const uint8_t *bytes, size_t size)
{
    remove(path); /* truncating makes some file systems wait for the disk */
    FILE *file = fopen(path, "w");
    if (!file || fwrite(bytes, 1, size, file) != size || fclose(file) != 0)
        abort();
}

void fuzz_require_printable(const char *text)
{
    for (uint32_t character; *text; text += utf8_decode(text, &character))
        if (!utf8_decode(text, &character) || (utf8_is_control(character) && character != '\n'))
            abort();
}
