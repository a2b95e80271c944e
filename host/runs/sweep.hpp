// Runs one rank's share of a sweep. Ranks share nothing but the folder, and never wait.
#pragma once

#include "host/report/sweep_report.hpp"
#include "host/system/launcher.hpp"

namespace winding {

struct SweepOutcome {
  int tried = 0;  // members
  SweepReport report;
};

// Takes the members whose number is `rank` modulo the size. Skips the finished ones, resumes those
// that have begun, and leaves a failure.txt in each that fails. `force` starts them all anew.
// `sources` are the files that its settings came from. Throws Interrupted once the members under
// way are saved, and InputError if the folder holds another sweep or if every member's input is
// bad.
SweepOutcome run_sweep(const Sweep& sweep, const Rank& rank, bool force, const Paths& sources = {});

}  // namespace winding
