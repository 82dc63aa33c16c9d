/* Through any N operations, a ring buffer gives its items back in the order in which they came. */
#include <assert.h>

_Bool nondet_bool(void);
unsigned char nondet_uchar(void);

int main(void) {
  unsigned char ring[6], log[N], head = 0, size = 0, pushed = 0, popped = 0;
  for (int step = 0; step < N; step++)
    if (nondet_bool()) {
      if (size < 6) log[pushed++] = ring[(head + size++) % 6] = nondet_uchar();
    } else if (size) {
      assert(ring[head] == log[popped++]);
      head = (head + 1) % 6;
      size--;
    }
}
