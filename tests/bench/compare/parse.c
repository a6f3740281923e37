/* usage: parse FILE...
 * Reads each file and parses it with Jansson, and does nothing more. */
#include <jansson.h>
#include <stdio.h>

int main(int argc, char **argv)
{
    /* Jansson's own reading of a file goes a byte at a time, which would flatter mcaload. */
    static char bytes[1 << 24];
    for (int i = 1; i < argc; i++) {
        FILE *file = fopen(argv[i], "r");
        if (!file)
            return 1;
        json_t *root = json_loadb(bytes, fread(bytes, 1, sizeof bytes, file), 0, NULL);
        fclose(file);
        if (!root)
            return 1;
        json_decref(root);
    }
    return 0;
}
