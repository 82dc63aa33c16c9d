/* A false claim: N is prime. */
#include <assert.h>

int main(void) {
  unsigned a, b;
  __CPROVER_assume(1 < a && a <= b && b < 1u << 24);
  assert((unsigned long long)a * b != N);
}
