// Makes up a JSON document of so many orders. Then, so many times, parses it and prints it indented.
#include <stdbool.h>

#include "text.h"

typedef struct Json Json;
typedef struct Member Member;
struct Json {
    enum { NONE, FLAG, NUMBER, TEXT, ARRAY, OBJECT } kind;
    int count;
    union { bool flag; long number; char *text; Json *items; Member *members; };
};
struct Member { char *key; Json value; };
typedef struct { const char *start, *at; } Parser;

static long next_random(long seed) { return (seed * 1103515245 + 12345) % 2147483648; }

static void make_items(Text *out, long left, long seed) {
    for (; left > 0; left--, seed = next_random(seed)) {
        push_format(out, "{\"sku\": \"item-%ld\", \"count\": %ld}", (seed >> 8) % 5000, (seed >> 4) % 9 + 1);
        if (left > 1) push(out, ", ");
    }
}

static char *make_orders(long orders, long seed) {
    Text out = {0};
    push(&out, "[");
    for (long id = 0; id < orders; id++, seed = next_random(seed)) {
        const char *paid = (seed >> 9) % 2 == 0 ? "true" : "false";
        const char *note = (seed >> 10) % 4 == 0 ? "\"ring \\\"twice\\\"\\nthen wait\"" : "null";
        if (id > 0) push(&out, ",\n");
        push_format(&out, "{\"id\": %ld, \"customer\": \"customer number %ld\", \"paid\": %s, ", id,
                    (seed >> 8) % 1000, paid);
        push_format(&out, "\"balance\": %ld, \"note\": %s, \"items\": [", (seed >> 6) % 20000 - 10000, note);
        make_items(&out, (seed >> 12) % 4 + 1, seed);
        push(&out, "]}");
    }
    push(&out, "]");
    return finish(&out);
}

static _Noreturn void expected(const Parser *parser, const char *what) {
    printf("expected %s at %ld\n", what, parser->at - parser->start);
    exit(1);
}

static void skip_space(Parser *parser) {
    while (*parser->at == ' ' || *parser->at == '\n' || *parser->at == '\t' || *parser->at == '\r') parser->at++;
}

static void take(Parser *parser, char wanted, const char *what) {
    skip_space(parser);
    if (*parser->at != wanted) expected(parser, what);
    parser->at++;
}

// Starts after the opening quote.
static char *parse_string(Parser *parser) {
    Text text = {0};
    for (char c; (c = *parser->at++) != '"';) {
        if (c == 0) expected(parser, "the end of a string");
        if (c == '\\') {
            c = *parser->at++;
            if (c == 'n') c = '\n';
        }
        push_char(&text, c);
    }
    return finish(&text);
}

static Json parse_word(Parser *parser, const char *word, Json value) {
    if (strncmp(parser->at, word, strlen(word)) != 0) expected(parser, word);
    parser->at += strlen(word);
    return value;
}

static Json parse_value(Parser *parser);

static Json parse_array(Parser *parser) {
    Json array = {.kind = ARRAY, .items = NULL};
    for (int capacity = 0; skip_space(parser), *parser->at != ']';) {
        if (array.count > 0) take(parser, ',', "a comma");
        if (array.count == capacity) {
            capacity = capacity ? 2 * capacity : 4;
            array.items = realloc(array.items, capacity * sizeof(Json));
        }
        array.items[array.count++] = parse_value(parser);
    }
    parser->at++;
    return array;
}

static Json parse_object(Parser *parser) {
    Json object = {.kind = OBJECT, .members = NULL};
    for (int capacity = 0; skip_space(parser), *parser->at != '}';) {
        if (object.count > 0) take(parser, ',', "a comma");
        if (object.count == capacity) {
            capacity = capacity ? 2 * capacity : 4;
            object.members = realloc(object.members, capacity * sizeof(Member));
        }
        take(parser, '"', "a key");
        char *key = parse_string(parser);
        take(parser, ':', "a colon");
        object.members[object.count++] = (Member){key, parse_value(parser)};
    }
    parser->at++;
    return object;
}

static Json parse_value(Parser *parser) {
    skip_space(parser);
    switch (*parser->at) {
    case '{': parser->at++; return parse_object(parser);
    case '[': parser->at++; return parse_array(parser);
    case 't': return parse_word(parser, "true", (Json){.kind = FLAG, .flag = true});
    case 'f': return parse_word(parser, "false", (Json){.kind = FLAG, .flag = false});
    case 'n': return parse_word(parser, "null", (Json){.kind = NONE});
    case '"': parser->at++; return (Json){.kind = TEXT, .text = parse_string(parser)};
    }
    bool is_negative = *parser->at == '-';
    if (is_negative) parser->at++;
    if (*parser->at < '0' || *parser->at > '9') expected(parser, "a value");
    long number = 0;
    while (*parser->at >= '0' && *parser->at <= '9') number = number * 10 + (*parser->at++ - '0');
    return (Json){.kind = NUMBER, .number = is_negative ? -number : number};
}

static void free_value(Json *value) {
    if (value->kind == TEXT) free(value->text);
    if (value->kind == ARRAY) {
        for (int i = 0; i < value->count; i++) free_value(&value->items[i]);
        free(value->items);
    }
    if (value->kind == OBJECT) {
        for (int i = 0; i < value->count; i++) {
            free(value->members[i].key);
            free_value(&value->members[i].value);
        }
        free(value->members);
    }
}

static void print_string(Text *out, const char *text) {
    push_char(out, '"');
    for (; *text; text++) {
        if (*text == '\n' || *text == '"' || *text == '\\') push_char(out, '\\');
        push_char(out, *text == '\n' ? 'n' : *text);
    }
    push_char(out, '"');
}

static void new_line(Text *out, bool has_comma, long depth) {
    if (has_comma) push_char(out, ',');
    push_char(out, '\n');
    while (depth-- > 0) push(out, "  ");
}

static void print_value(Text *out, const Json *value, long depth) {
    switch (value->kind) {
    case NONE: push(out, "null"); break;
    case FLAG: push(out, value->flag ? "true" : "false"); break;
    case NUMBER: push_format(out, "%ld", value->number); break;
    case TEXT: print_string(out, value->text); break;
    case ARRAY:
        push_char(out, '[');
        for (int i = 0; i < value->count; i++) {
            new_line(out, i > 0, depth + 1);
            print_value(out, &value->items[i], depth + 1);
        }
        new_line(out, false, depth);
        push_char(out, ']');
        break;
    case OBJECT:
        push_char(out, '{');
        for (int i = 0; i < value->count; i++) {
            new_line(out, i > 0, depth + 1);
            print_string(out, value->members[i].key);
            push(out, ": ");
            print_value(out, &value->members[i].value, depth + 1);
        }
        new_line(out, false, depth);
        push_char(out, '}');
    }
}

int main(int argc, char **argv) {
    char *text = make_orders(atol(argv[1]), 42);
    for (long round = 0; round < atol(argv[2]); round++) {
        Parser parser = {text, text};
        Json document = parse_value(&parser);
        Text out = {0};
        print_value(&out, &document, round % 2);
        char *printed = finish(&out);
        printf("%ld bytes, ending in %s\n", out.size, printed + out.size - 60);
        free(printed);
        free_value(&document);
    }
    return 0;
}
