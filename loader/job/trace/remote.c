#include "job/trace/remote.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    PAGE = 4096,
    MOST_PAGES = 1 << 16 /* so that no list, however it is damaged, exhausts memory */
};

static int compare_with_range(const void *key, const void *member)
{
    const uint64_t address = *(const uint64_t *)key;
    const elf_region *range = member;
    return address < range->start ? -1 : address >= range->end;
}

static bool find_offset(const remote *inspected, uint64_t address, uint64_t *offset)
{
    *offset = address;
    if (!inspected->ranges.count)
        return address <= INT64_MAX;
    const elf_region *range = bsearch(&address, inspected->ranges.items, inspected->ranges.count,
                                      sizeof *range, compare_with_range);
    if (range)
        *offset = range->offset + (address - range->start);
    return range && range->end - address >= PAGE;
}

static const unsigned char *page_at(remote *inspected, uint64_t address)
{
    unsigned char *page = map_get(&inspected->pages, &address, sizeof address), bytes[PAGE];
    uint64_t offset;
    if (page || inspected->page_count >= MOST_PAGES || !find_offset(inspected, address, &offset) ||
        pread(inspected->descriptor, bytes, PAGE, (off_t)offset) != PAGE ||
        !(page = ARENA_ARRAY(inspected->memory, unsigned char, PAGE)))
        return page;
    inspected->page_count++;
    map_put(inspected->memory, &inspected->pages, &address, sizeof address, page);
    return memcpy(page, bytes, PAGE);
}

bool remote_read(remote *inspected, uint64_t address, void *out, size_t size)
{
    for (size_t done = 0; done < size;) {
        const size_t within = (address + done) % PAGE;
        const size_t count = size - done < PAGE - within ? size - done : PAGE - within;
        const unsigned char *page = page_at(inspected, address + done - within);
        if (!page)
            return false;
        memcpy((unsigned char *)out + done, page + within, count);
        done += count;
    }
    return true;
}

const char *remote_string(remote *inspected, uint64_t address)
{
    char string[PATH_MAX];
    for (size_t i = 0; i < sizeof string && remote_read(inspected, address + i, &string[i], 1); i++)
        if (!string[i])
            return text_copy(inspected->memory, string);
    return NULL;
}

uint64_t remote_vector_value(const remote *inspected, uint64_t type)
{
    uint64_t entry[2];
    for (uint64_t at = 0; at + sizeof entry <= inspected->vector.size; at += sizeof entry) {
        memcpy(entry, inspected->vector.bytes + at, sizeof entry);
        if (entry[0] == type)
            return entry[1];
    }
    return 0;
}

const elf_mapping *remote_mapping_at(const remote *inspected, uint64_t address)
{
    return inspected->mappings.count
               ? bsearch(&address, inspected->mappings.items, inspected->mappings.count,
                         sizeof(elf_mapping), compare_with_range)
               : NULL;
}

void remote_close(const remote *inspected)
{
    if (inspected->descriptor >= 0)
        close(inspected->descriptor);
}
