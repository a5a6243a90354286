// A growing string, for the C twins.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { char *bytes; long size, capacity; } Text;

// Leaves room for a final NUL too.
static inline void reserve(Text *text, long extra) {
    if (text->size + extra < text->capacity) return;
    text->capacity = 2 * (text->size + extra) + 16;
    text->bytes = realloc(text->bytes, text->capacity);
}

static inline void push_char(Text *text, char code) {
    reserve(text, 1);
    text->bytes[text->size++] = code;
}

static inline void push(Text *text, const char *piece) {
    long size = strlen(piece);
    reserve(text, size);
    memcpy(text->bytes + text->size, piece, size);
    text->size += size;
}

// What is printed must be under 256 bytes.
#define push_format(text, ...) \
    (reserve(text, 256), (text)->size += sprintf((text)->bytes + (text)->size, __VA_ARGS__))

static inline char *finish(Text *text) {
    reserve(text, 0);
    text->bytes[text->size] = 0;
    return text->bytes;
}
