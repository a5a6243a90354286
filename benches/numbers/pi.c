// The digits of pi, one by one, by Gibbons's spigot.
#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv) {
    mpz_t numerator, sum, denominator, bound, quotient;
    mpz_inits(numerator, sum, denominator, bound, quotient, NULL);
    mpz_set_ui(numerator, 1);
    mpz_set_ui(denominator, 1);
    for (unsigned long k = 1, left = atol(argv[1]); left > 0; k++) {
        mpz_addmul_ui(sum, numerator, 2);
        mpz_mul_ui(sum, sum, 2 * k + 1);
        mpz_mul_ui(denominator, denominator, 2 * k + 1);
        mpz_mul_ui(numerator, numerator, k);
        if (mpz_cmp(numerator, sum) > 0) continue;
        mpz_mul_ui(bound, numerator, 3);
        mpz_add(bound, bound, sum);
        mpz_tdiv_q(quotient, bound, denominator);
        unsigned long digit = mpz_get_ui(quotient);
        mpz_add(bound, bound, numerator);
        mpz_tdiv_q(quotient, bound, denominator);
        if (digit != mpz_get_ui(quotient)) continue;
        putchar('0' + digit);
        left--;
        mpz_submul_ui(sum, denominator, digit);
        mpz_mul_ui(sum, sum, 10);
        mpz_mul_ui(numerator, numerator, 10);
    }
    putchar('\n');
    return 0;
}
