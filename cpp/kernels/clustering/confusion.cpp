#include "kernels/clustering/confusion.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace spikebits {
namespace {

constexpr double kStandardErrors = 2;

const auto kWholeTerms = [] {
  std::array<double, 1024> terms{};
  for (std::size_t count = 1; count < terms.size(); ++count) {
    terms[count] = static_cast<double>(count) * std::log2(static_cast<double>(count));
  }
  return terms;
}();

double count_log_count(double count) {
  const auto whole = static_cast<int>(count >= 0 && count < kWholeTerms.size() ? count : 0);
  return whole == count ? kWholeTerms[whole] : count * std::log2(count);
}

class TableReader {
 public:
  explicit TableReader(std::size_t classes)
      : classes_(classes), rows_(classes), columns_(classes) {}

  double information(const double* table, bool limit_avoidance) {
    add_up(table);
    if (limit_avoidance && limit(table)) add_up(table = limited_.data());
    double sum = count_log_count(total_);
    for (std::size_t row = 0; row < classes_; ++row) {
      double row_sum = -count_log_count(rows_[row]) - count_log_count(columns_[row]);
      for (std::size_t column = 0; column < classes_; ++column) {
        row_sum += count_log_count(table[row * classes_ + column]);
      }
      sum += row_sum;
    }
    // Rounding leaves a trace where rows and columns are independent.
    return sum > 1e-13 * total_ ? sum / total_ : 0;
  }

 private:
  void add_up(const double* table) {
    std::ranges::fill(columns_, 0);
    total_ = 0;
    for (std::size_t row = 0; row < classes_; ++row, table += classes_) {
      double sum = 0;
      for (std::size_t column = 0; column < classes_; ++column) {
        sum += table[column];
        columns_[column] += table[column];
      }
      total_ += rows_[row] = sum;
    }
  }

  // Returns whether any class avoids itself; `limited_` then holds the mended table.
  bool limit(const double* table) {
    bool copied = false;
    for (std::size_t c = 0; c < classes_; ++c) {
      const double own = table[c * classes_ + c], size = rows_[c], others = total_ - size;
      const double expected = size * (columns_[c] - own) / others;
      const double variance = columns_[c] * (total_ - columns_[c]) * size / (total_ * others);
      const double least = expected - kStandardErrors * std::sqrt(variance);
      if (!(own < least)) continue;
      if (!copied) limited_.assign(table, table + classes_ * classes_);
      copied = true;
      double* row = &limited_[c * classes_];
      row[c] = least;
      for (std::size_t column = 0; column < classes_; ++column)
        row[column] *= size / (size + least - own);
    }
    return copied;
  }

  const std::size_t classes_;
  std::vector<double> rows_, columns_, limited_;
  double total_ = 0;
};

}  // namespace

void table_information(std::span<const double> tables, std::size_t classes, bool limit_avoidance,
                       std::span<double> bits, const Execution& execution) {
  const std::size_t cells = classes * classes, per_item = divide_up(1 << 15, cells);
  parallel_for(execution.sized_for(2.0 * tables.size()), divide_up(bits.size(), per_item),
               [&](std::size_t item, Worker&) {
                 TableReader reader(classes);
                 const std::size_t end = std::min(bits.size(), (item + 1) * per_item);
                 for (std::size_t t = item * per_item; t < end; ++t) {
                   bits[t] = reader.information(&tables[t * cells], limit_avoidance);
                 }
               });
}

}  // namespace spikebits
