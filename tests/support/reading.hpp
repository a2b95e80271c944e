// Reads a file as `winding charge` does.
#pragma once

#include <cmath>

#include "host/lattice/reasons.hpp"
#include "host/lattice/streaming.hpp"
#include "host/sources/load_fields.hpp"
#include "tests/support/planes.hpp"
#include "tests/support/rings.hpp"
#include "tests/support/support.hpp"

namespace winding::test {

using Charges = std::vector<long>;

// `flags` is TOML.
inline Reading reading_with(const std::string& flags) {
  return reading_of(resolve_settings(assignments(flags)));
}

inline std::deque<Verdict> verdicts_in(const fs::path& path, const Reading& reading) {
  FieldReader reader(path, reading);
  FieldWorkers workers = cpu_workers(2);
  workers.batch_bytes = 1000;
  return read_verdicts(reader, workers);
}

inline Charges charges_in(const fs::path& path, const std::string& flags = "") {
  Charges charges;
  for (const Verdict& verdict : verdicts_in(path, reading_with(flags))) {
    charges.push_back(std::lround(verdict.raw));
  }
  return charges;
}

inline testing::AssertionResult is_refused(const fs::path& path, const std::string& words,
                                           const std::string& flags = "") {
  return refuses<InputError>(words, [&] { charges_in(path, flags); });
}

inline testing::AssertionResult reads_as(const std::string& bytes, const Fields& wanted,
                                         const std::string& flags = "") {
  save("input", bytes);
  FieldReader reader("input", reading_with(flags));
  LoadedFields loaded = load_fields(reader);
  const FieldGroup& group = only_group(loaded);
  const double difference = largest_difference(group.samples.values, wanted.values);
  if (group.lattice == wanted.lattice && difference < 2e-6) return testing::AssertionSuccess();
  return testing::AssertionFailure() << input_summary(reader.files()) << ", off by " << difference;
}

inline testing::AssertionResult is_refused_with(const std::string& bytes, const std::string& words,
                                                const std::string& flags = "") {
  save("input", bytes);
  return is_refused("input", words, flags);
}

inline std::string replaced(std::string text, const std::string& old, const std::string& now) {
  for (auto at = text.find(old); at != std::string::npos; at = text.find(old, at + now.size()))
    text.replace(at, old.size(), now);
  return text;
}

inline std::string description_of(const fs::path& path, const std::string& flags = "") {
  return input_summary(FieldReader(path, reading_with(flags)).files());
}

}  // namespace winding::test
