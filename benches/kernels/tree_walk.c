// Parses a small program in prefix notation and runs it by walking its tree. Its numbers come from the command line.
#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_PARTS = 8, VARIABLES = 4, FUNCTIONS = 4 };
typedef enum { ADD, SUBTRACT, MULTIPLY, DIVIDE, REMAINDER, LESS, EQUAL } Operator;
typedef struct Node {
    enum { NUMBER, VARIABLE, BINARY, CHOICE, CALL, ASSIGN, LOOP, BLOCK } kind;
    int count;
    // A value, a variable, an operator or a function.
    long number;
    struct Node *parts[MAX_PARTS];
} Node;

// Each line is a function. `$1` is its second variable, and `@1` calls the second function.
static const char SOURCE[] =
    "if < $0 2 $0 + @0 - $0 1 ; @0 - $0 2 ;\n"
    "do while < 1 $0 do set $0 if = %% $0 2 0 / $0 2 + * 3 $0 1 set $1 + $1 1 ; $1 ;\n"
    "do while < $1 $0 do set $1 + $1 1 set $3 @1 $1 ; set $2 if < $2 $3 $3 $2 ; $2 ;\n"
    "+ * 1000 @0 %s ; @2 %s ;";

static Node *functions[FUNCTIONS];

// Gives null at a semicolon.
static Node *parse(char **rest) {
    static const char operators[] = "+-*/%<=";
    const char *word = strsep(rest, " \n");
    if (*word == ';') return NULL;
    Node *node = calloc(1, sizeof(Node));
    int parts = 0;
    if (isdigit(*word)) {
        node->kind = NUMBER, node->number = atol(word);
    } else if (*word == '$') {
        node->kind = VARIABLE, node->number = atol(word + 1);
    } else if (*word == '@' || strcmp(word, "do") == 0) {
        node->kind = *word == '@' ? CALL : BLOCK, node->number = atol(word + 1), parts = MAX_PARTS;
    } else if (strcmp(word, "set") == 0) {
        node->kind = ASSIGN, node->number = atol(strsep(rest, " ") + 1), parts = 1;
    } else if (strcmp(word, "while") == 0) {
        node->kind = LOOP, parts = 2;
    } else if (strcmp(word, "if") == 0) {
        node->kind = CHOICE, parts = 3;
    } else {
        node->kind = BINARY, node->number = strchr(operators, *word) - operators, parts = 2;
    }
    while (node->count < parts && (node->parts[node->count] = parse(rest))) node->count++;
    return node;
}

static long apply(Operator operator, long a, long b) {
    switch (operator) {
    case ADD: return a + b;
    case SUBTRACT: return a - b;
    case MULTIPLY: return a * b;
    case DIVIDE: return a / b;
    case REMAINDER: return a % b;
    case LESS: return a < b;
    default: return a == b;
    }
}

static long call(const Node *body, long *variables);

static long evaluate(const Node *node, const long *variables) {
    switch (node->kind) {
    case NUMBER: return node->number;
    case VARIABLE: return variables[node->number];
    case BINARY: {
        long left = evaluate(node->parts[0], variables);
        return apply(node->number, left, evaluate(node->parts[1], variables));
    }
    case CHOICE: return evaluate(node->parts[evaluate(node->parts[0], variables) ? 1 : 2], variables);
    case CALL: {
        long fresh[VARIABLES] = {0};
        for (int i = 0; i < node->count; i++) fresh[i] = evaluate(node->parts[i], variables);
        return call(functions[node->number], fresh);
    }
    default: return 0;
    }
}

static void execute(const Node *node, long *variables) {
    switch (node->kind) {
    case ASSIGN: variables[node->number] = evaluate(node->parts[0], variables); break;
    case LOOP:
        while (evaluate(node->parts[0], variables)) execute(node->parts[1], variables);
        break;
    case BLOCK:
        for (int i = 0; i < node->count; i++) execute(node->parts[i], variables);
        break;
    default: break;
    }
}

// The value of a block is that of its last node.
static long call(const Node *body, long *variables) {
    if (body->kind != BLOCK) return evaluate(body, variables);
    for (int i = 0; i < body->count - 1; i++) execute(body->parts[i], variables);
    return evaluate(body->parts[body->count - 1], variables);
}

int main(int argc, char **argv) {
    char text[1024], *rest = text;
    snprintf(text, sizeof text, SOURCE, argv[1], argv[2]);
    for (int i = 0; i < FUNCTIONS; i++) functions[i] = parse(&rest);
    long variables[VARIABLES] = {0};
    printf("%ld\n", call(functions[FUNCTIONS - 1], variables));
    return 0;
}
