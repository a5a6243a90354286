// Builds, walks and frees many complete binary trees, while one of the greatest depth stays alive.
#include <stdio.h>
#include <stdlib.h>

typedef struct Tree { struct Tree *left, *right; } Tree;

static Tree *build(long depth) {
    if (depth < 0) return NULL;
    Tree *tree = malloc(sizeof *tree);
    tree->left = build(depth - 1);
    tree->right = build(depth - 1);
    return tree;
}

static long forks(const Tree *tree) {
    return tree ? 1 + forks(tree->left) + forks(tree->right) : 0;
}

static void release(Tree *tree) {
    if (!tree) return;
    release(tree->left);
    release(tree->right);
    free(tree);
}

static long churn(long depth, long trees) {
    long total = 0;
    for (; trees > 0; trees--) {
        Tree *tree = build(depth);
        total += forks(tree);
        release(tree);
    }
    return total;
}

int main(int argc, char **argv) {
    long deepest = atol(argv[1]);
    printf("stretch %ld\n", churn(deepest + 1, 1));
    Tree *kept = build(deepest);
    for (long half = 2; half <= deepest / 2; half++) {
        long depth = 2 * half;
        long trees = 1L << (deepest - depth + 4);
        printf("%ld of depth %ld: %ld\n", trees, depth, churn(depth, trees));
    }
    printf("kept %ld\n", forks(kept));
    release(kept);
    return 0;
}
