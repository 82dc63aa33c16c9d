/* Binary search finds a key among N sorted numbers exactly if it is there. */
#include <assert.h>

int main(void) {
  short items[N], key;
  int low = 0, high = N, is_there = 0;
  for (int i = 1; i < N; i++) __CPROVER_assume(items[i - 1] <= items[i]);
  for (int i = 0; i < N; i++) is_there |= items[i] == key;
  for (int width = N; width && low < high; width /= 2) {
    int middle = (low + high) / 2;
    if (items[middle] < key) low = middle + 1;
    else high = middle;
  }
  assert(is_there == (low < N && items[low] == key));
}
