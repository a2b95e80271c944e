// Picks an engine from a list of candidates, by name or as the fastest that works.
#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "host/engines/registry.hpp"

namespace winding {

struct Candidate {
  std::string name;
  bool on_gpu = false;  // if so, it must pass the start-up check
  std::function<std::unique_ptr<Engine>(const EngineOptions&)> make;
  std::string absence;  // why this machine or build does not have it, or empty
};

// Throws InputError, with the known names, for an unknown one.
const Candidate& find_candidate(std::span<const Candidate> candidates, const std::string& name);

// Throws RunError if it is absent.
std::unique_ptr<Engine> start(const Candidate& candidate, const EngineOptions& options);

// The candidates stand fastest first. A GPU engine that fails gives way only to another GPU
// engine: a broken GPU stops the run, and does not quietly turn it into a CPU run.
EngineChoice choose_among(std::span<const Candidate> candidates, const std::string& name,
                          const EngineOptions& options, std::span<const Need> needs);

}  // namespace winding
