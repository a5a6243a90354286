// The twin of deep.resid.
#include <stdio.h>
#include <stdlib.h>

long descend(long depth) {
    if (depth == 0) {
        return 1; // bottom
    }
    long below = descend(depth - 1);
    return (below * 31 + depth) % 1000003;
}

int main(int argc, char **argv) {
    printf("%ld\n", descend(atol(argv[1])));
    return 0;
}
