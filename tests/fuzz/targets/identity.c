#include "../target.h"

#include "audit/pin/build.h"

#include <stdlib.h>
#include <string.h>

FUZZ_TARGET(identity)
{
    unsigned char *aligned = malloc(size + !size);
    if (!aligned)
        abort();
    memcpy(aligned, bytes, size);
    pin_image image;
    const bool sound = pin_image_read(aligned, size, &image);
    if (sound) {
        pin_identity identity;
        pin_identity_read(&image, &identity);
        fuzz_require_printable(identity.text);
    }
    free(aligned);
    return sound;
}
