/* Shifting and adding multiplies two N-bit numbers. */
#include <assert.h>

int main(void) {
  unsigned a, b, product = 0;
  a %= 1u << N;
  b %= 1u << N;
  for (int i = 0; i < N; i++)
    if (a >> i & 1) product += b << i;
  assert(product == a * b);
}
