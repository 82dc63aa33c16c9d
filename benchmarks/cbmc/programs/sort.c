/* Insertion sort leaves N bytes in order, and keeps how often a value occurs. */
#include <assert.h>

int main(void) {
  unsigned char items[N], value;
  int before = 0, after = 0;
  for (int i = 0; i < N; i++) before += items[i] == value;
  for (int i = 1; i < N; i++)
    for (int j = i; j > 0 && items[j - 1] > items[j]; j--) {
      unsigned char larger = items[j - 1];
      items[j - 1] = items[j];
      items[j] = larger;
    }
  for (int i = 0; i < N; i++) after += items[i] == value;
  for (int i = 1; i < N; i++) assert(items[i - 1] <= items[i]);
  assert(before == after);
}
