// Makes up a CSV file of so many sales. Then, so many times, totals it by region and product, and by customer.
#include <stdbool.h>
#include <stdint.h>

#include "text.h"

enum { FIELDS = 5, MAX_LINE = 256 };
typedef struct { const char *region, *product, *customer; long units, cents; } Sale;
typedef struct { char *key; long sales, units, cents, largest; } Group;
// Open addressing, at most half full.
typedef struct { Group *groups; long size, capacity; } Map;

static long next_random(long seed) { return (seed * 1103515245 + 12345) % 2147483648; }

static char *make_file(long rows, long seed) {
    static const char *regions[] = {"north", "south", "east", "west", "overseas"};
    Text out = {0};
    for (; rows > 0; rows--, seed = next_random(seed)) {
        char units[24] = "none";
        if ((seed >> 7) % 97 != 0) sprintf(units, "%ld", (seed >> 16) % 20 + 1);
        push_format(&out, "%s,product-%ld,c%ld,%s,%ld\n", regions[(seed >> 8) % 5], (seed >> 11) % 200,
                    (seed >> 13) % 5000, units, (seed >> 5) % 10000);
    }
    return finish(&out);
}

static bool parse_number(const char *text, long *number) {
    char *end;
    *number = strtol(text, &end, 10);
    return end != text && *end == 0;
}

// Cuts the line in place.
static bool parse_sale(char *line, Sale *sale) {
    char *fields[FIELDS];
    int count = 0;
    while (line && count < FIELDS) fields[count++] = strsep(&line, ",");
    if (line || count < FIELDS) return false;
    *sale = (Sale){fields[0], fields[1], fields[2]};
    return parse_number(fields[3], &sale->units) && parse_number(fields[4], &sale->cents);
}

static Map new_map(long capacity) { return (Map){calloc(capacity, sizeof(Group)), 0, capacity}; }

static Group *find(const Map *map, const char *key) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *at = key; *at; at++) hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
    for (;; hash++) {
        Group *group = &map->groups[hash & (map->capacity - 1)];
        if (!group->key || strcmp(group->key, key) == 0) return group;
    }
}

static void grow(Map *map) {
    Map larger = new_map(2 * map->capacity);
    larger.size = map->size;
    for (long i = 0; i < map->capacity; i++) {
        if (map->groups[i].key) *find(&larger, map->groups[i].key) = map->groups[i];
    }
    free(map->groups);
    *map = larger;
}

static void add_to(Map *map, const char *key, const Sale *sale) {
    if (2 * map->size >= map->capacity) grow(map);
    Group *group = find(map, key);
    if (!group->key) {
        group->key = strdup(key);
        map->size++;
    }
    long amount = sale->units * sale->cents;
    group->sales++;
    group->units += sale->units;
    group->cents += amount;
    if (amount > group->largest) group->largest = amount;
}

static int by_key(const void *a, const void *b) { return strcmp(((const Group *)a)->key, ((const Group *)b)->key); }

// Uses up the map.
static void print_first(Map map, long count) {
    long used = 0;
    for (long i = 0; i < map.capacity; i++) {
        if (map.groups[i].key) map.groups[used++] = map.groups[i];
    }
    qsort(map.groups, used, sizeof(Group), by_key);
    printf("%ld groups\n", used);
    for (long i = 0; i < used; i++) {
        Group *it = &map.groups[i];
        if (i < count) {
            printf("%s: %ld sales, %ld units, %ld cents, at most %ld\n", it->key, it->sales, it->units, it->cents,
                   it->largest);
        }
        free(it->key);
    }
    free(map.groups);
}

static void report(const char *file) {
    Map by_product = new_map(8), by_customer = new_map(8);
    long rejected = 0;
    for (const char *end; (end = strchr(file, '\n')); file = end + 1) {
        char line[MAX_LINE], key[MAX_LINE];
        long size = end - file < MAX_LINE ? end - file : 0;
        memcpy(line, file, size);
        line[size] = 0;
        Sale sale;
        if (!parse_sale(line, &sale)) {
            rejected++;
            continue;
        }
        snprintf(key, sizeof key, "%s/%s", sale.region, sale.product);
        add_to(&by_product, key, &sale);
        add_to(&by_customer, sale.customer, &sale);
    }
    print_first(by_product, 3);
    print_first(by_customer, 3);
    printf("%ld rejected\n", rejected);
}

int main(int argc, char **argv) {
    char *file = make_file(atol(argv[1]), 42);
    for (long round = 0; round < atol(argv[2]); round++) report(file);
    return 0;
}
