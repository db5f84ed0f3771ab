#include "kernels/binless/neighbor_ranks.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <stdexcept>

namespace spikebits {
namespace {

constexpr double kNegligible = 1e-13;

template <class T>
bool all_below(std::span<const T> values, std::size_t limit) {
  return std::ranges::all_of(values, [=](std::size_t value) { return value < limit; });
}

}  // namespace

NeighborRanks::NeighborRanks(std::span<const std::int64_t> site_of_trial, std::size_t sites,
                             std::span<const std::int64_t> neighbors,
                             std::span<const double> distances, double tolerance)
    : site_of_trial_(site_of_trial), sites_(sites), harmonic_(site_of_trial.size()) {
  const std::size_t trials = site_of_trial.size();
  const std::invalid_argument mismatch("trials, sites and neighbours do not match");
  if (sites == 0 || sites > trials || trials >= 1u << 31 || neighbors.size() % sites != 0 ||
      neighbors.size() != distances.size() || !all_below(site_of_trial, sites) ||
      !all_below(neighbors, sites)) {
    throw mismatch;
  }
  for (std::size_t i = 1; i < trials; ++i) harmonic_[i] = harmonic_[i - 1] + 1.0 / i;
  std::vector<std::uint32_t> weights(sites);
  for (const std::int64_t site : site_of_trial) ++weights[site];

  const std::size_t others = neighbors.size() / sites;
  entries_.resize(sites * (others + 1));
  Entry* entry = entries_.data();
  for (std::uint32_t site = 0; site < sites; ++site) {
    std::uint32_t reach = weights[site] - 1;
    if (reach >= trials) throw mismatch;
    *entry++ = {site, reach, false};
    for (std::size_t i = site * others, first = i; i < first + others; ++i) {
      if ((reach += weights[neighbors[i]]) >= trials) throw mismatch;
      *entry++ = {static_cast<std::uint32_t>(neighbors[i]), reach,
                  i > first && distances[i] - distances[i - 1] <= tolerance};
    }
    if (others > 0 && others + 1 < sites) {
      while ((--entry)->tied_with_previous) continue;
    }
    starts_.push_back(entry - entries_.data());
  }
}

// The mean of psi(closer + place) - psi(1), where place is that of the wanted-th of `hits` trials
// among `tied` in random order.
double NeighborRanks::mean_digamma(std::uint32_t closer, std::uint32_t tied, std::uint32_t hits,
                                   std::uint32_t wanted) const {
  if (hits == tied) return harmonic_[closer + wanted - 1];
  if (closer == 0) return harmonic_[tied] - harmonic_[hits] + harmonic_[wanted - 1];
  double probability = 1, left = 1, mean = 0;
  for (std::uint32_t i = 0; i < wanted; ++i) probability *= (hits - i) / double(tied - i);
  for (std::uint32_t place = wanted;; ++place) {
    mean += probability * harmonic_[closer + place - 1];
    left -= probability;
    const double misses_left = tied - hits + wanted - place;
    if (misses_left == 0 || left < kNegligible) return mean;
    probability *= place * misses_left / ((place - wanted + 1.0) * (tied - place));
  }
}

double NeighborRanks::surprise(std::size_t site, const std::uint32_t* classmates,
                               std::uint32_t k) const {
  const auto entries = list(site);
  std::size_t last = 0;
  std::uint32_t found = classmates[site] - 1;
  while (found < k && last + 1 < entries.size()) found += classmates[entries[++last].site];
  if (found < k || last == 0) return harmonic_[entries[last].reach] - harmonic_[found];

  std::size_t first = last;
  std::uint32_t before = found - classmates[entries[last].site];
  while (entries[first].tied_with_previous) before -= classmates[entries[--first].site];
  while (last + 1 < entries.size() && entries[last + 1].tied_with_previous) {
    found += classmates[entries[++last].site];
  }
  const std::uint32_t closer = entries[first - 1].reach;
  return mean_digamma(closer, entries[last].reach - closer, found - before, k - before) -
         harmonic_[k - 1];
}

void NeighborRanks::surprises(std::span<const std::uint32_t> members,
                              std::span<const std::size_t> class_sizes, std::uint32_t k,
                              std::span<double> means, std::span<double> of_trial,
                              const Execution& execution) const {
  const std::size_t trials = site_of_trial_.size();
  if (k == 0 || members.size() != means.size() * trials || !all_below(members, trials) ||
      std::reduce(class_sizes.begin(), class_sizes.end()) != trials ||
      !all_below(class_sizes, trials + 1) || std::ranges::min(class_sizes) < 2) {
    throw std::invalid_argument("trials, labellings and class sizes do not match");
  }
  const std::size_t per_item = divide_up(1 << 13, trials);

  const auto walk = [&](std::size_t item, Worker& worker) {
    std::vector<std::uint32_t> classmates(sites_);
    std::vector<double> of_site(sites_);
    std::vector<std::uint32_t> visited(trials + 1);
    for (std::size_t r = item * per_item; r < std::min(means.size(), (item + 1) * per_item); ++r) {
      double sum = 0;
      std::size_t slot = r * trials;
      for (const std::size_t size : class_sizes) {
        const auto drawn = members.subspan(slot, size);
        const auto wanted = static_cast<std::uint32_t>(std::min<std::size_t>(k, size - 1));
        slot += size;
        std::size_t distinct = 0;
        for (const std::uint32_t trial : drawn) {
          const auto site = visited[distinct] = static_cast<std::uint32_t>(site_of_trial_[trial]);
          distinct += classmates[site]++ == 0;
        }
        for (std::size_t i = 0; i < distinct; ++i) {
          if (i % 4096 == 4095) worker.checkpoint();
          const std::uint32_t site = visited[i];
          sum += classmates[site] * (of_site[site] = surprise(site, classmates.data(), wanted));
        }
        if (r == 0) {
          for (const std::uint32_t trial : drawn) of_trial[trial] = of_site[site_of_trial_[trial]];
        }
        for (std::size_t i = 0; i < distinct; ++i) classmates[visited[i]] = 0;
      }
      means[r] = sum / trials;
    }
  };
  parallel_for(execution.sized_for(8.0 * members.size() * class_sizes.size()),
               divide_up(means.size(), per_item), walk);
}

// With k = 1, place i on a list adds 1 / i if no trial up to it shares the class. A larger k
// averages that over the orders of the trials passed.
double NeighborRanks::chance(std::span<const std::size_t> class_sizes) const {
  const std::size_t trials = site_of_trial_.size();
  std::vector<double> lists_ending(trials);
  for (const std::int64_t site : site_of_trial_) ++lists_ending[list(site).back().reach];
  std::map<std::size_t, double> share_of_size;
  for (const std::size_t size : class_sizes) share_of_size[size] += double(size) / trials;

  double mean = 0;
  for (const auto& [size, share] : share_of_size) {
    double none = 1, lists = trials;
    for (std::size_t i = 1; i + size <= trials && none > kNegligible; ++i) {
      none *= double(trials - size - i + 1) / (trials - i);
      lists -= lists_ending[i - 1];
      mean += share * (lists / trials) * none / i;
    }
  }
  return mean;
}

}  // namespace spikebits
