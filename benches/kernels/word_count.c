// Cuts a made-up text of so many words at its spaces, and counts each word in a map.
#include <stdint.h>

#include "text.h"

typedef struct { char *word; long count; } Entry;
// Open addressing, at most half full.
typedef struct { Entry *entries; long size, capacity; } Map;

static long next_random(long seed) { return (seed * 1103515245 + 12345) % 2147483648; }

static void spell(Text *text, long number) {
    push_char(text, 'a' + number % 26);
    if (number >= 26) spell(text, number / 26);
}

// Small numbers, and so short words, come up most often.
static Text make_text(long words, long seed) {
    Text text = {0};
    for (; words > 0; words--, seed = next_random(seed)) {
        spell(&text, (seed >> 8) % 300 * ((seed >> 18) % 300));
        push_char(&text, ' ');
    }
    return text;
}

static Entry *find(const Map *map, const char *word) {
    uint64_t hash = 0xcbf29ce484222325;
    for (const char *at = word; *at; at++) hash = (hash ^ (uint8_t)*at) * 0x100000001b3;
    for (;; hash++) {
        Entry *entry = &map->entries[hash & (map->capacity - 1)];
        if (!entry->word || strcmp(entry->word, word) == 0) return entry;
    }
}

static void grow(Map *map) {
    Map old = *map;
    map->capacity *= 2;
    map->entries = calloc(map->capacity, sizeof(Entry));
    for (long i = 0; i < old.capacity; i++) {
        if (old.entries[i].word) *find(map, old.entries[i].word) = old.entries[i];
    }
    free(old.entries);
}

static long get(const Map *map, const char *word) { return find(map, word)->count; }

// Takes over the word.
static void insert(Map *map, char *word, long count) {
    Entry *entry = find(map, word);
    entry->count = count;
    if (entry->word) {
        free(word);
        return;
    }
    entry->word = word;
    if (2 * ++map->size > map->capacity) grow(map);
}

static Map tally(Text text) {
    Map counts = {calloc(8, sizeof(Entry)), 0, 8};
    for (long start = 0, at = 0; at < text.size; at++) {
        if (text.bytes[at] != ' ') continue;
        char *word = strndup(text.bytes + start, at - start);
        insert(&counts, word, get(&counts, word) + 1);
        start = at + 1;
    }
    return counts;
}

int main(int argc, char **argv) {
    Map counts = tally(make_text(atol(argv[1]), 42));
    long most = 0;
    for (long i = 0; i < counts.capacity; i++) {
        if (counts.entries[i].count > most) most = counts.entries[i].count;
    }
    printf("%ld words, the commonest %ld times\n", counts.size, most);
    return 0;
}
