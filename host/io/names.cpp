#include "host/io/names.hpp"

#include <algorithm>
#include <cctype>
#include <initializer_list>
#include <vector>

#include "host/io/number_array.hpp"
#include "host/io/table/cells.hpp"
#include "host/system/text.hpp"
#include "kernels/fields/kinds.hpp"
#include "kernels/math/elementary.hpp"

namespace winding {
namespace {

std::string spelled_out(std::string_view name) {
  std::string text(name);
  for (const char* sign : {"θ", "ϑ", "Θ"}) replace_all(text, sign, " theta ");
  for (const char* sign : {"φ", "ϕ", "Φ"}) replace_all(text, sign, " phi ");
  for (const char* sign : {"°", "º"}) replace_all(text, sign, " deg ");
  replace_all(text, "π", "pi");
  // Windows-1252 has the degree sign as one byte.
  for (std::size_t at = 0; (at = text.find('\xB0', at)) != std::string::npos; ++at) {
    if (at == 0 || static_cast<unsigned char>(text[at - 1]) < 0x80) text.replace(at, 1, " deg ");
  }
  return text;
}

// Runs of letters, in lower case; then, for a run in camel case, its parts too.
std::vector<std::string> words_of(const std::string& text) {
  const auto is = [&](int (*kind)(int), std::size_t i) {
    return kind(static_cast<unsigned char>(text[i])) != 0;
  };
  std::vector<std::string> words;
  for (std::size_t begin = 0, end = 0; begin < text.size(); begin = ++end) {
    std::size_t part = begin;
    for (; is(std::isalpha, end); ++end) {
      if (end == begin || !is(std::isupper, end) || !is(std::islower, end - 1)) continue;
      words.push_back(plain_name(text.substr(part, end - part)));
      part = end;
    }
    if (part > begin) words.push_back(plain_name(text.substr(part, end - part)));
    if (end > begin) words.push_back(plain_name(text.substr(begin, end - begin)));
  }
  return words;
}

// The number in "Phase at 20 degrees" makes it a title, whose unit is not the column's.
bool counts_degrees(const std::string& text) {
  const std::size_t unit = text.find("deg");
  if (unit == std::string::npos || unit == 0) return false;
  const std::size_t last = text.find_last_not_of(' ', unit - 1);
  if (last == std::string::npos) return false;
  const std::size_t before = text.find_last_not_of("0123456789.,-", last);
  return before != std::string::npos && before != last && text[before] == ' ' &&
         std::isdigit(static_cast<unsigned char>(text[last])) != 0;
}

std::string symbol_of(const std::string& name) {
  std::string symbol = squeezed(name.substr(0, name.find_first_of("([/")));
  for (const std::string_view unit : {"-nm", "-um", "-m", "deg", "rad"}) {
    if (symbol.ends_with(unit)) symbol.erase(symbol.size() - unit.size());
  }
  std::erase(symbol, '-');
  return symbol;
}

std::size_t place_of(std::span<const Name> names, const std::string& symbol) {
  const auto found = std::ranges::find(names, symbol, &Name::symbol);
  return found == names.end() ? SIZE_MAX : found - names.begin();
}

}  // namespace

Name::Name(std::string_view name) : text(name) {
  constexpr std::size_t kLongestName = 200;
  std::string plain = spelled_out(name.substr(0, kLongestName));
  const std::vector<std::string> words = words_of(plain);
  const auto has = [&](std::initializer_list<std::string_view> wanted) {
    return std::ranges::find_first_of(words, wanted) != words.end();
  };
  symbol = symbol_of(plain);
  plain = plain_name(plain);
  const bool is_title = counts_degrees(plain);
  std::erase_if(plain, [](char c) { return c == ' ' || c == '*'; });
  const auto holds = [&](std::initializer_list<const char*> wanted) {
    return std::ranges::any_of(
        wanted, [&](const char* part) { return plain.find(part) != std::string::npos; });
  };

  if (has({"deg", "degs", "degree", "degrees"}) && !is_title) turn = 360;
  if (has({"rad", "rads", "radian", "radians"})) turn = 2 * kPi;
  if (has({"mrad"})) turn = 2000 * kPi;
  if (has({"turn", "turns", "cycles"}) || holds({"/2pi", "/(2pi", "unitsof2pi", "2pirad"}))
    turn = 1;
  if (holds({"/pi", "/(pi", "(pi)", "[pi]", "unitsofpi", "pirad"}) && has({"pi"}) &&
      !holds({"2pi"}))
    turn = 2;
  is_unit_alone = turn && words.size() == 1 && !has({"pi"});

  if (has({"re", "real", "cos"})) {
    role = Role::real;
  } else if (has({"im", "imag", "imaginary", "sin"})) {
    role = Role::imaginary;
  } else if (has({"theta", "thetas", "phase", "phases", "angle", "angles", "ang", "phi", "arg"}) ||
             is_unit_alone) {
    role = Role::angle;
  } else if (has({"charge", "charges"})) {
    role = Role::label;
  } else if (has({"site", "k", "momentum", "freq", "frequency", "time"})) {
    role = Role::site;
  } else if (has({"ring", "sample", "loop", "config", "configuration", "run", "id"})) {
    role = Role::ring;
  } else if (has({"index", "i", "j", "n"})) {
    role = Role::site;
  }
  is_in_decibels = has({"db", "dbm", "logmag"});
  is_magnitude = role == Role::unknown && !has({"field", "error", "err", "std"}) &&
                 (is_in_decibels || plain.starts_with('|') ||
                  has({"mag", "linmag", "magnitude", "amp", "amplitude", "abs", "modulus"}));
}

std::array<std::size_t, 3> along_axes(std::span<const Name> names, const std::string& stem) {
  return {place_of(names, stem + 'x'), place_of(names, stem + 'y'), place_of(names, stem + 'z')};
}

std::vector<std::size_t> positions_among(std::span<const Name> names) {
  for (const char* stem : {"", "r", "pos", "i", "k"}) {
    const std::array<std::size_t, 3> found = along_axes(names, stem);
    if (std::ranges::count(found, SIZE_MAX) < 2) return {found.begin(), found.end()};
  }
  return {};
}

std::vector<std::size_t> vector_among(std::span<const Name> names, const Meaning& flags) {
  const KindFacts facts = facts_of(flags.kind.value_or(FieldKind::o3));
  if ((flags.form != Form::unknown && flags.form != Form::vector) ||
      facts.site != Site::unit_vector || facts.axes == 1) {
    return {};
  }
  const int count = std::min(facts.channels, 3);
  std::vector<std::size_t> places;
  for (const char* stem : {"m", "s", "n", "spin"}) {
    const std::array<std::size_t, 3> all = along_axes(names, stem);
    const std::span<const std::size_t> wanted = std::span(all).first(count);
    if (std::ranges::count(wanted, SIZE_MAX) > 0) continue;
    if (!places.empty()) return {};
    places.assign(wanted.begin(), wanted.end());
  }
  if (!places.empty() || count != 3) return places;
  places = {place_of(names, "theta"), place_of(names, "phi")};
  return std::ranges::count(places, SIZE_MAX) == 0 ? places : std::vector<std::size_t>();
}

}  // namespace winding
