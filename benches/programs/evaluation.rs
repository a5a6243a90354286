//! The twin of evaluation.resid.
#![allow(long_running_const_eval)]

const fn is_prime(n: i64) -> bool {
    let mut divisor = 2;
    while divisor * divisor <= n {
        if n % divisor == 0 {
            return false;
        }
        divisor += 1;
    }
    true
}

const fn count_primes(limit: i64) -> i64 {
    let mut found = 0;
    let mut n = 2;
    while n != limit {
        found = if is_prime(n) { found + 1 } else { found };
        n += 1;
    }
    found
}

const COUNT: i64 = count_primes(60000);

fn main() {
    println!("{COUNT}");
}
