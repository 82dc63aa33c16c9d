/* A false claim: no string of N lower-case letters has this FNV-1a hash in its low 24 bits. */
#include <assert.h>

int main(void) {
  unsigned char text[N];
  unsigned hash = 2166136261;
  for (int i = 0; i < N; i++) {
    __CPROVER_assume('a' <= text[i] && text[i] <= 'z');
    hash = (hash ^ text[i]) * 16777619;
  }
  assert((hash & 0xffffff) != 0xc0ffee);
}
