/* After N insertions, the root of a binary heap is its least item. */
#include <assert.h>

short nondet_short(void);

int main(void) {
  short heap[N];
  for (int size = 0; size < N; size++) {
    short item = nondet_short();
    int place = size;
    for (int above = size; above > 0; above = (above - 1) / 2)
      if (place == above && heap[(above - 1) / 2] > item) {
        heap[above] = heap[(above - 1) / 2];
        place = (above - 1) / 2;
      }
    heap[place] = item;
  }
  for (int i = 1; i < N; i++) assert(heap[0] <= heap[i]);
}
