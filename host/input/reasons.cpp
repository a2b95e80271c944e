#include "host/input/reasons.hpp"

namespace winding {

std::string reason_of(const Verdict& verdict) {
  const auto at = [&](std::string doubt) { return doubt += std::to_string(verdict.site); };
  switch (verdict.doubt) {
    case Doubt::none:
      break;
    case Doubt::not_finite:
      return at("NaN or infinity at site ");
    case Doubt::zero_vector:
      return at("zero vector at site ");
    case Doubt::small_amplitude:
      return at("amplitude nearly vanishes at site ");
    case Doubt::large_step:
      return at("step too large at site ");
    case Doubt::noisy_steps:
      return at("large noisy step at site ");
    case Doubt::sudden_step:
      return at("large sudden step at site ");
  }
  return "ok";
}

}  // namespace winding
