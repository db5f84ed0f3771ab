// With <a, b> the sum of exp(-|s - t| / tau) over pairs of spikes, the squared distance is
// <a, a> + <b, b> - 2 <a, b>. Mixing weighs the pooled trains against the sum over units.
//
// One sweep through the spikes of a tile gives all its products, with no merge per pair.
#include "kernels/distances/van_rossum.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace spikebits {
namespace {

constexpr double kTimeConstantsPerEpoch = 32;
// Below this share of the norms, a squared distance is the rounding error of their difference.
constexpr double kCancellation = 2e-14;

struct Spike {
  double time;
  // Columns are numbered after the rows.
  std::size_t trial, unit;
};

// Spikes grouped for sweeps: by unit, or all as one.
struct Grouping {
  bool needed = false;
  std::size_t groups = 1;
  // [band of trials][group]: its events, in time order, with owners counted within the band.
  std::vector<std::vector<SweepEvent>> events;
  // [tau][trial]
  std::vector<std::vector<double>> norms;
};

class VanRossumMetric final : public Metric {
 public:
  VanRossumMetric(const Trains& rows, const Trains& columns, std::span<const double> tau,
                  std::span<const double> mixing)
      : Metric(rows, columns, tau.size()), mixing_(mixing.begin(), mixing.end()) {
    for (std::size_t p = 0; p < parameters; ++p) {
      const auto known = static_cast<std::size_t>(std::ranges::find(tau_, tau[p]) - tau_.begin());
      if (known == tau_.size()) {
        tau_.push_back(tau[p]);
        parameters_of_tau_.emplace_back();
      }
      parameters_of_tau_[known].push_back(p);
      if (rows.units == 1) mixing_[p] = 1;
      by_unit_.needed |= mixing_[p] < 1;
      pooled_.needed |= mixing_[p] > 0;
    }
    by_unit_.groups = rows.units;
  }

  void prepare(std::size_t side, const Execution& execution) override {
    side_ = side;
    row_bands_ = divide_up(rows.trials(), side);
    const std::vector<Spike> spikes = sorted_spikes();
    for (Grouping* grouping : {&by_unit_, &pooled_}) {
      if (grouping->needed) list_events(spikes, *grouping);
      grouping->norms.resize(tau_.size());
    }
    filtered_.resize(tau_.size());
    parallel_for(execution, tau_.size(), [&](std::size_t t, Worker&) {
      filtered_[t] = filter(spikes, tau_[t]);
      for (Grouping* grouping : {&by_unit_, &pooled_}) {
        if (grouping->needed) grouping->norms[t] = norms(spikes, t, grouping->groups);
      }
    });
  }

  void fill(const Tile& tile, Worker& worker) const override {
    std::fill_n(tile.values, tile.rows * tile.columns * tile.stride, 0.0);
    if (by_unit_.needed) add_squares(by_unit_, tile, worker);
    if (pooled_.needed) add_squares(pooled_, tile, worker);
    for_each_pair(tile, [&](std::size_t, std::size_t, double* values) {
      for (std::size_t p = 0; p < parameters; ++p) values[p] = std::sqrt(values[p]);
    });
  }

 private:
  std::vector<Spike> sorted_spikes() const {
    std::vector<Spike> spikes;
    std::size_t number = 0;
    for (const Trains& side : {rows, columns}) {
      for (std::size_t trial = 0; trial < side.trials(); ++trial, ++number) {
        for (std::size_t unit = 0; unit < side.units; ++unit) {
          for (const double time : side.train(trial, unit)) spikes.push_back({time, number, unit});
        }
      }
    }
    std::ranges::stable_sort(spikes, {}, &Spike::time);
    return spikes;
  }

  void list_events(const std::vector<Spike>& spikes, Grouping& grouping) const {
    grouping.events.resize((row_bands_ + divide_up(columns.trials(), side_)) * grouping.groups);
    for (std::size_t index = 0; index < spikes.size(); ++index) {
      const bool across = spikes[index].trial >= rows.trials();
      const std::size_t trial = spikes[index].trial - across * rows.trials();
      const std::size_t band = across * row_bands_ + trial / side_;
      grouping.events[band * grouping.groups + spikes[index].unit % grouping.groups].push_back(
          {index, across * kLargestTileSide + trial % side_});
    }
  }

  static std::vector<FilteredSpike> filter(const std::vector<Spike>& spikes, double tau) {
    std::vector<FilteredSpike> filtered;
    filtered.reserve(spikes.size());
    double epoch = spikes.empty() ? 0 : spikes[0].time;
    for (const Spike& spike : spikes) {
      if (spike.time - epoch > kTimeConstantsPerEpoch * tau) epoch = spike.time;
      const double growth = spike.time > epoch ? std::exp((spike.time - epoch) / tau) : 1;
      filtered.push_back({epoch, growth, 1 / growth});
    }
    return filtered;
  }

  std::vector<double> norms(const std::vector<Spike>& spikes, std::size_t t,
                            std::size_t groups) const {
    struct Trace {
      double epoch, value;
    };
    std::vector<double> result(rows.trials() + columns.trials());
    std::vector<Trace> traces(result.size() * groups);
    for (std::size_t index = 0; index < spikes.size(); ++index) {
      const FilteredSpike& spike = filtered_[t][index];
      Trace& trace = traces[spikes[index].trial * groups + spikes[index].unit % groups];
      if (trace.value > 0 && trace.epoch != spike.epoch) {
        trace.value *= carried_over(spike.epoch - trace.epoch, tau_[t]);
      }
      result[spikes[index].trial] += 1 + 2 * trace.value * spike.decay;
      trace = {spike.epoch, trace.value + spike.growth};
    }
    return result;
  }

  void add_squares(const Grouping& grouping, const Tile& tile, Worker& worker) const {
    constexpr std::size_t kSide = kLargestTileSide, kProducts = 2 * kSide * kSide;
    auto* const products =
        static_cast<double*>(worker.scratch(kPartSlot, tau_.size() * kProducts * sizeof(double)));
    std::fill_n(products, tau_.size() * kProducts, 0.0);

    for (std::size_t group = 0; group < grouping.groups; ++group) {
      const auto& down = grouping.events[tile.row / side_ * grouping.groups + group];
      const auto& across =
          grouping.events[(row_bands_ + tile.column / side_) * grouping.groups + group];
      const std::size_t count = down.size() + across.size();
      auto* events =
          static_cast<SweepEvent*>(worker.scratch(kMetricSlot, count * sizeof(SweepEvent)));
      std::ranges::merge(down, across, events, {}, &SweepEvent::spike, &SweepEvent::spike);
      for (std::size_t t = 0; t < tau_.size(); ++t) {
        sweep_(events, count, filtered_[t].data(), tau_[t], products + t * kProducts);
        worker.checkpoint();
      }
    }

    for_each_pair(tile, [&](std::size_t r, std::size_t c, double* values) {
      for (std::size_t t = 0; t < tau_.size(); ++t) {
        const double* sums = products + t * kProducts;
        const double both =
            grouping.norms[t][tile.row + r] + grouping.norms[t][rows.trials() + tile.column + c];
        const double square = both - 2 * (sums[r * kSide + c] + sums[(kSide + c) * kSide + r]);
        if (square <= kCancellation * both) continue;
        for (const std::size_t p : parameters_of_tau_[t]) {
          values[p] += square * (&grouping == &pooled_ ? mixing_[p] : 1 - mixing_[p]);
        }
      }
    });
  }

  std::vector<double> tau_, mixing_;
  std::vector<std::vector<std::size_t>> parameters_of_tau_;
  std::vector<std::vector<FilteredSpike>> filtered_;
  Grouping by_unit_, pooled_;
  std::size_t side_ = 0, row_bands_ = 0;
  decltype(&sweep_products<Isa::baseline>) const sweep_ = SPIKEBITS_DISPATCH(sweep_products);
};

}  // namespace

std::unique_ptr<Metric> van_rossum_metric(const Trains& rows, const Trains& columns,
                                          std::span<const double> tau,
                                          std::span<const double> mixing) {
  return std::make_unique<VanRossumMetric>(rows, columns, tau, mixing);
}

}  // namespace spikebits
