/* CRC-16 notices any change to one of N bytes. */
#include <assert.h>

static unsigned short crc(const unsigned char *bytes) {
  unsigned short sum = 0xffff;
  for (int i = 0; i < N; i++) {
    sum ^= bytes[i];
    for (int bit = 0; bit < 8; bit++) sum = sum & 1 ? sum >> 1 ^ 0xa001 : sum >> 1;
  }
  return sum;
}

int main(void) {
  unsigned char message[N], change;
  unsigned place;
  unsigned short before = crc(message);
  message[place % N] ^= change;
  assert(!change || crc(message) != before);
}
