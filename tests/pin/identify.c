/* usage: identify FILE...   Prints the line of a pins file for each. */
#include "audit/pin/build.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

int main(int argc, char **argv)
{
    for (int i = 1; i < argc; i++) {
        const int file = open(argv[i], O_RDONLY);
        const size_t size = (size_t)lseek(file, 0, SEEK_END);
        const unsigned char *bytes = mmap(NULL, size, PROT_READ, MAP_PRIVATE, file, 0);
        pin_image image;
        if (bytes == MAP_FAILED || !pin_image_read(bytes, size, &image)) {
            fprintf(stderr, "identify: %s is not a readable ELF file\n", argv[i]);
            return 1;
        }
        close(file);
        pin_identity identity;
        pin_identity_read(&image, &identity);
        const char *slash = strrchr(argv[i], '/');
        printf("file %s %s\n", slash ? slash + 1 : argv[i], identity.text);
    }
    return 0;
}
