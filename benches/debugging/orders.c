// The twin of orders.resid. Its stock is an array, which gdb can index.

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct {
    enum { CARD, VOUCHER } kind;
    long amount;
} Payment;

static long price(long order, const char *item, Payment payment, const long *stock) {
    long cents = (order * 31 + (long)strlen(item)) % 10000; // price
    if (payment.kind == CARD) {
        return cents + payment.amount;
    }
    return cents > payment.amount ? cents - payment.amount : 0;
}

int main(int argc, char **argv) {
    long orders = argc > 1 ? atol(argv[1]) : 0, sum = 0, stock[] = {4, 2, 0};
    for (long order = 0; order != orders; order++) {
        sum += price(order, "some tea", (Payment){CARD, 3}, stock);
    }
    stock[2] = 1;
    sum += price(orders, "last one", (Payment){VOUCHER, 5}, stock);
    printf("%ld\n", sum); // end
    return 0;
}
