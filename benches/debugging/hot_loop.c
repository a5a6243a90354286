// The twin of hot_loop.resid.

#include <stdio.h>
#include <stdlib.h>

static long churn(long rounds, long state) {
    for (long at = 0; at != rounds; at++) {
        state = (state * 31 + at) & 0xFFFFFF; // round
    }
    return state;
}

int main(int argc, char **argv) {
    long state = churn(argc > 1 ? atol(argv[1]) : 0, 1);
    printf("%ld\n", state); // end
    return 0;
}
