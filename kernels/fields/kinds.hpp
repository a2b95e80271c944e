// The table of the kinds of field. Nothing else chooses among them.
//
// A kind is a struct of static functions, and one that lacks any of them does not compile:
//
//   facts()                                     its KindFacts
//   cell_charges<kSites>(lattice, strip, keep)  calls keep(i, CellCharge) for each site of a strip
//   largest_step(roughness)                     in radians; the verdict follows from the cells
//     or verdict<Team>(lattice, field, scratch) a rule of its own, with (sites + 2) of scratch
//   smooth<kSites>(strip_pass)                  the operations of cooling, flow and smearing
//   generate(new_field)                         a noisy field
//   generated_charge(recipe, number)            and the charge that it has without noise
#pragma once

#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "kernels/fields/cpn.hpp"
#include "kernels/fields/o3.hpp"
#include "kernels/fields/ring.hpp"
#include "kernels/fields/u1.hpp"
#include "kernels/fields/xy.hpp"

namespace winding {

template <class... Kinds>
struct KindList {
  static constexpr std::size_t kCount = sizeof...(Kinds);
};

// In the same order. A kind needs an enumerator only where code singles it out.
using Kinds = KindList<kinds::Ring, kinds::O3, kinds::Cpn, kinds::U1, kinds::Xy>;
enum class FieldKind : int { ring, o3, cpn, u1 };

#ifdef __CUDACC__
#pragma nv_exec_check_disable  // host code may visit with a host function
#endif
template <class Visit, class First, class... Rest>
WINDING_HD constexpr auto visit_among(KindList<First, Rest...> /*list*/, int place, Visit& visit) {
  if constexpr (sizeof...(Rest) > 0) {
    if (place > 0) return visit_among(KindList<Rest...>{}, place - 1, visit);
  }
  return visit(First{});
}

// For a visitor that holds loops, which must take the instruction set of its caller.
#define WINDING_INLINED __attribute__((always_inline))

// Calls `visit` with the kind's struct.
template <class Visit>
WINDING_HD constexpr auto visit_kind(FieldKind kind, Visit visit) {
  return visit_among(Kinds{}, static_cast<int>(kind), visit);
}

WINDING_HD constexpr KindFacts facts_of(FieldKind kind) {
  return visit_kind(kind, [](auto each) { return decltype(each)::facts(); });
}

inline constexpr auto kAllKinds = [] {
  std::array<FieldKind, Kinds::kCount> all{};
  for (std::size_t i = 0; i < all.size(); ++i) all[i] = static_cast<FieldKind>(i);
  return all;
}();

inline std::string name_of(FieldKind kind) { return facts_of(kind).name; }

inline std::vector<std::string> kind_names() {
  std::vector<std::string> names;
  names.reserve(kAllKinds.size());
  for (const FieldKind kind : kAllKinds) names.push_back(name_of(kind));
  return names;
}

constexpr std::optional<FieldKind> kind_named(std::string_view name) {
  for (const FieldKind kind : kAllKinds) {
    if (name == facts_of(kind).name) return kind;
  }
  return std::nullopt;
}

template <class Kind>
inline constexpr FieldKind kKindOf = *kind_named(Kind::facts().name);

template <class Kind>
concept HasOwnVerdict = requires(const Lattice& lattice) {
  Kind::template verdict<Solo>(lattice, {}, {});
};

WINDING_HD Lattice Recipe::lattice() const {
  const KindFacts facts = facts_of(kind);
  return {.kind = kind,
          .channels = facts.channels * (facts.site == Site::complex_vector ? components : 1),
          .height = facts.axes > 1 ? side : 1,
          .width = side,
          .depth = facts.axes > 2 ? side : 1};
}

WINDING_HD int Recipe::charge(std::int64_t field) const {
  return visit_kind(kind, [&](auto each) { return each.generated_charge(*this, field); });
}

// Writes the lane's sites of the recipe's field of this number.
WINDING_HD void generate_field(const Recipe& recipe, std::int64_t number, Lane lane,
                               float* values) {
  const NewField field{recipe, number, lane, static_cast<int>(recipe.lattice().sites()), values};
  visit_kind(recipe.kind, [&](auto each) WINDING_INLINED { each.generate(field); });
}

}  // namespace winding
