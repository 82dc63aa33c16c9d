/* Clearing the lowest bit until none is left counts the bits of an N-bit word, as the parallel sum does. */
#include <assert.h>

int main(void) {
  unsigned long long word, sum, count = 0;
  word &= ~0ULL >> (64 - N);
  sum = word - (word >> 1 & 0x5555555555555555);
  sum = (sum & 0x3333333333333333) + (sum >> 2 & 0x3333333333333333);
  sum = ((sum + (sum >> 4)) & 0x0f0f0f0f0f0f0f0f) * 0x0101010101010101 >> 56;
  for (int i = 0; i < N && word; i++, count++) word &= word - 1;
  assert(count == sum);
}
