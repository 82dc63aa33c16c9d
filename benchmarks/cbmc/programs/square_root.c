/* The digit-by-digit method gives the integer square root of a number of 2N bits. */
#include <assert.h>

int main(void) {
  unsigned long long number, root = 0;
  number %= 1ULL << 2 * N;
  unsigned long long rest = number;
  for (unsigned long long bit = 1ULL << (2 * N - 2); bit; bit >>= 2) {
    unsigned long long trial = root + bit;
    root >>= 1;
    if (rest >= trial) {
      rest -= trial;
      root += bit;
    }
  }
  assert(root * root <= number && number < (root + 1) * (root + 1));
}
