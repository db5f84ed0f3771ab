/* The yardstick: Victor-Purpura distances by the textbook table, for gcc -O2. */
#include <math.h>
#include <stdint.h>
#include <stdlib.h>

void textbook_distances(const double* times, const int64_t* offsets, int64_t trains,
                        const double* q, int64_t costs, double* out) {
  int64_t longest = 0;
  for (int64_t i = 0; i < trains; ++i) {
    if (offsets[i + 1] - offsets[i] > longest) longest = offsets[i + 1] - offsets[i];
  }
  double* table = malloc(sizeof(double) * (longest + 1) * (longest + 1));
  for (int64_t p = 0; p < costs; ++p) {
    const double cost = q[p];
    double* matrix = out + p * trains * trains;
    for (int64_t x = 0; x < trains; ++x) {
      matrix[x * trains + x] = 0;
      for (int64_t y = x + 1; y < trains; ++y) {
        const double *a = times + offsets[x], *b = times + offsets[y];
        const int64_t n = offsets[x + 1] - offsets[x], m = offsets[y + 1] - offsets[y];
        for (int64_t j = 0; j <= m; ++j) table[j] = j;
        for (int64_t i = 1; i <= n; ++i) {
          double *row = table + i * (m + 1), *above = row - (m + 1);
          row[0] = i;
          for (int64_t j = 1; j <= m; ++j) {
            const double deleted = above[j] + 1, inserted = row[j - 1] + 1;
            const double moved = above[j - 1] + cost * fabs(a[i - 1] - b[j - 1]);
            const double best = deleted < moved ? deleted : moved;
            row[j] = inserted < best ? inserted : best;
          }
        }
        matrix[x * trains + y] = matrix[y * trains + x] = table[n * (m + 1) + m];
      }
    }
  }
  free(table);
}
