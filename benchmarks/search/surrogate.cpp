#include "benchmarks/search/surrogate.h"

#include <Eigen/Cholesky>
#include <algorithm>
#include <cmath>

namespace lockstep::benchmarks {
namespace {

/// The share of the variance that is noise, or too rough to model.
constexpr double kNoiseShare = 0.01;
constexpr double kLeastVariance = 1e-4;
/// A weight is one over the distance in which a parameter changes things.
constexpr double kLeastWeight = 0.2;
constexpr double kMostWeight = 6;
constexpr double kWeightStep = 1.5;

/// A process that has seen some values.
struct Posterior {
  std::vector<std::size_t> seen;
  double mean = 0;
  double variance = 0;
  Eigen::LLT<Eigen::MatrixXd> factor;
  Eigen::VectorXd whitened;

  Posterior(const Surrogate& surrogate, const Surrogate::Known& known) : whitened(std::ssize(known)) {
    for (const auto& [place, value] : known) {
      whitened[std::ssize(seen)] = value;
      seen.push_back(place);
    }
    mean = whitened.mean();
    Eigen::MatrixXd covariance(whitened.size(), whitened.size());
    for (Eigen::Index i = 0; i < whitened.size(); ++i) {
      for (Eigen::Index j = 0; j <= i; ++j)
        covariance(i, j) = surrogate.likeness(seen[i], seen[j]) + (i == j ? kNoiseShare : 0);
    }
    factor.compute(covariance);
    whitened.array() -= mean;
    factor.matrixL().solveInPlace(whitened);
    variance = std::max(whitened.squaredNorm() / static_cast<double>(seen.size()), kLeastVariance);
  }

  /// The negative logarithm of the values' likelihood, but for a constant.
  [[nodiscard]] double surprise() const {
    return 0.5 * static_cast<double>(seen.size()) * std::log(variance) +
           factor.matrixLLT().diagonal().array().log().sum();
  }
};

}  // namespace

Surrogate::Surrogate(std::vector<Coordinates> places)
    : places_(std::move(places)), weights_(places_.front().size(), 1.0) {}

double Surrogate::likeness(std::size_t a, std::size_t b) const {
  double squares = 0;
  for (std::size_t i = 0; i < weights_.size(); ++i)
    squares += std::pow(weights_[i] * (places_[a][i] - places_[b][i]), 2);
  // Matern's kernel of order 3/2, since a kernel's time has edges.
  const double distance = std::sqrt(3 * squares);
  return (1 + distance) * std::exp(-distance);
}

void Surrogate::fit(std::span<const Known> functions) {
  constexpr std::size_t kEnoughFunctions = 16;
  const auto surprise = [&] {
    double total = 0;
    for (std::size_t i = 0; i < functions.size(); i += 1 + (functions.size() - 1) / kEnoughFunctions)
      total += functions[i].size() > 1 ? Posterior(*this, functions[i]).surprise() : 0;
    return total;
  };
  double least = surprise();
  for (double& weight : weights_) {
    const double before = weight;
    double best = before;
    for (const double step : {kWeightStep, 1 / kWeightStep}) {
      weight = std::clamp(before * step, kLeastWeight, kMostWeight);
      if (const double now = surprise(); now < least) std::tie(least, best) = std::pair(now, weight);
    }
    weight = best;
  }
}

std::vector<Guess> Surrogate::guesses(const Known& known) const {
  std::vector<Guess> all(places_.size(), {0, 1});
  if (known.size() < 2) return all;
  const Posterior posterior(*this, known);
  Eigen::VectorXd shares(posterior.whitened.size());
  for (std::size_t place = 0; place < all.size(); ++place) {
    for (Eigen::Index i = 0; i < shares.size(); ++i) shares[i] = likeness(place, posterior.seen[i]);
    posterior.factor.matrixL().solveInPlace(shares);
    all[place] = {posterior.mean + shares.dot(posterior.whitened),
                  std::sqrt(posterior.variance * (1 + kNoiseShare - shares.squaredNorm()))};
  }
  return all;
}

}  // namespace lockstep::benchmarks
