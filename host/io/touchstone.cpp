// Touchstone files, versions 1 and 2: one network parameter, as a ring with a site a frequency.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "host/io/formats.hpp"
#include "host/io/table/cells.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

class Network {
 public:
  explicit Network(const fs::path& file) : text_(file) {
    std::string section = "[networkdata]";  // version 1 has no other
    std::string_view rest = text_.all();
    for (std::string_view line; !(line = take_line(rest)).empty();) {
      line = trimmed(line.substr(0, line.find('!')));
      if (line.starts_with('#')) {
        if (!std::exchange(has_options_, true)) read_options(line);
      } else if (line.starts_with('[')) {
        section = squeezed(line);
        read_keyword(section, line);
      } else if (!line.empty() && section == "[networkdata]" && !read_numbers(line)) {
        break;
      }
    }
    if (size_ == 0) set_size();
    if (numbers_.size() % size_ != 0 ||
        (frequencies_ > 0 && frequencies_ * size_ != numbers_.size())) {
      refuse("is cut short, or its count of frequencies is wrong");
    }
  }

  [[nodiscard]] NumberArray ring(const Reading& reading) const {
    const std::size_t first = picked(reading);
    std::vector<std::vector<double>> pairs(1);
    for (std::size_t at = first; at < numbers_.size(); at += size_) {
      pairs[0].insert(pairs[0].end(), {numbers_[at], numbers_[at + 1]});
    }
    const auto sites = static_cast<std::int64_t>(numbers_.size() / size_);
    NumberArray array = array_in_memory(text_.source(), {1, sites, 2}, std::move(pairs));
    array.stated = {.form = format_ == "ri" ? Form::pair : Form::polar,
                    .turn = 360,
                    .axes = "nxc",
                    .is_in_decibels = format_ == "db"};
    array.remark = ", of " + names_[first / 2];
    if (reading.meaning.form == Form::pair && format_ != "ri") {
      refuse("says that it holds magnitudes and angles; leave out --as pair");
    }
    return array;
  }

 private:
  [[noreturn]] void refuse(const std::string& fault) const {
    throw InputError(text_.source() + " " + fault);
  }

  // "# GHz S MA R 50", in any order. What it leaves out is as in this example.
  void read_options(std::string_view line) {
    for (const std::string_view cell : cells_of(line.substr(1), ' ')) {
      const std::string word = squeezed(cell);
      if (word == "ma" || word == "db" || word == "ri") {
        format_ = word;
      } else if (word.size() == 1 && word.find_first_of("syzhg") == 0) {
        letter_ = static_cast<char>(word[0] - 'a' + 'A');
      } else if (!word.ends_with("hz") && word != "r" && !number_in(word)) {
        text_.refuse(cell, "is not a word of Touchstone's option line, such as # GHz S MA R 50");
      }
    }
  }

  void read_keyword(const std::string& keyword, std::string_view line) {
    const std::string value = keyword.substr(keyword.find(']') + 1);
    const auto whole = [&] {
      const double number = number_in(value).value_or(0);
      if (!(number >= 1 && number <= 1e9)) text_.refuse(line, "needs a count");
      return static_cast<std::size_t>(number);
    };
    if (keyword.starts_with("[numberofports]")) ports_ = whole();
    if (keyword.starts_with("[numberoffrequencies]")) frequencies_ = whole();
    if (keyword.starts_with("[two-portdataorder]")) is_by_columns_ = value.starts_with("21");
    if (keyword.starts_with("[matrixformat]")) triangle_ = value;
    if (keyword.starts_with("[mixed-modeorder]")) {
      text_.refuse(line, "is not read; save single-ended parameters, or one parameter as a table");
    }
    if (keyword == "[networkdata]" && ports_ > 0) set_size();
  }

  // Returns false where a two-port's noise parameters begin.
  bool read_numbers(std::string_view line) {
    const Cells cells = cells_of(line, ' ');
    // In version 1 a frequency's first line has an odd count of numbers, and the others pairs.
    const bool starts_frequency = cells.size() % 2 == 1;
    if (size_ == 0 && starts_frequency && !numbers_.empty()) set_size();
    if (size_ == 9 && cells.size() == 5 && numbers_.size() % 9 == 0 && !numbers_.empty() &&
        number_in(cells[0]) <= numbers_[numbers_.size() - 9]) {
      return false;
    }
    for (const std::string_view cell : cells) {
      const std::optional<double> number = number_in(cell);
      if (!number) text_.refuse(cell, "is not a number");
      if (size_ > 0 && numbers_.size() % size_ == 0 && cell.data() != cells[0].data()) {
        text_.refuse(line, fmt::format("runs past the {} numbers of a frequency; it or the line "
                                       "before it is damaged",
                                       size_));
      }
      numbers_.push_back(*number);
    }
    return true;
  }

  // From the keywords, or else from the first frequency's numbers.
  void set_size() {
    constexpr std::size_t kMostPorts = 1000;
    const bool is_stated = ports_ > 0;
    if (!is_stated) ports_ = static_cast<std::size_t>(std::sqrt(numbers_.size() / 2));
    names_.clear();
    for (std::size_t i = 1; i <= ports_ && ports_ <= kMostPorts; ++i) {
      for (std::size_t j = 1; j <= ports_; ++j) {
        if ((triangle_ == "lower" && j > i) || (triangle_ == "upper" && j < i)) continue;
        const bool swaps = ports_ == 2 && is_by_columns_;
        names_.push_back(name_of(swaps ? j : i, swaps ? i : j));
        mirrors_.push_back(name_of(swaps ? i : j, swaps ? j : i));
      }
    }
    size_ = 1 + 2 * names_.size();
    if (names_.empty() || (!is_stated && size_ != numbers_.size())) {
      refuse("has no Touchstone data: a frequency, then a pair of numbers for each parameter");
    }
  }

  [[nodiscard]] std::string name_of(std::size_t row, std::size_t column) const {
    return fmt::format("{}{}{}{}", letter_, row, ports_ > 9 ? "_" : "", column);
  }

  // The place of its first number among a frequency's.
  [[nodiscard]] std::size_t picked(const Reading& reading) const {
    const std::vector<std::string> words =
        reading.array.empty() ? reading.columns : std::vector{reading.array};
    if (words.empty() && names_.size() == 1) return 1;
    // Where only half of the matrix is stored, the other half mirrors it.
    for (const std::vector<std::string>* names : {&names_, &mirrors_}) {
      for (std::size_t i = 0; i < names_.size(); ++i) {
        const std::vector columns{std::to_string(2 * i + 2), std::to_string(2 * i + 3)};
        const bool is_named = words.size() == 1 && squeezed(words[0]) == squeezed(names->at(i));
        if (is_named || words == columns || (format_ != "ri" && words == std::vector{columns[1]})) {
          return 2 * i + 1;
        }
      }
    }
    refuse(fmt::format("is a Touchstone file with {}; pick a parameter, as in --columns {}",
                       counted(static_cast<std::int64_t>(ports_), "port"),
                       name_of(std::min<std::size_t>(ports_, 2), 1)));
  }

  TableText text_;
  bool has_options_ = false;
  std::string format_ = "ma";
  char letter_ = 'S';
  std::size_t ports_ = 0;
  std::size_t frequencies_ = 0;  // as stated
  bool is_by_columns_ = true;    // a two-port's S21 comes before its S12
  std::string triangle_;
  std::vector<std::string> names_;  // of the parameters, in the order stored
  std::vector<std::string> mirrors_;
  std::size_t size_ = 0;  // numbers for each frequency
  std::vector<double> numbers_;
};

}  // namespace

bool is_touchstone(std::string_view start) {
  std::string_view line = take_line(start);
  while (line.starts_with('!')) line = take_line(start);
  if (squeezed(line).starts_with("[version]2.")) return true;
  if (!line.starts_with('#')) return false;
  const std::string options = plain_name(std::string(line.substr(1, line.find('!') - 1)));
  const Cells words = cells_of(options, ' ');
  const auto has = [&](std::initializer_list<std::string_view> wanted) {
    return std::ranges::find_first_of(words, wanted) != words.end();
  };
  return has({"ma", "db", "ri"}) && has({"s", "y", "z", "h", "g"}) &&
         has({"r", "hz", "khz", "mhz", "ghz"});
}

NumberArray touchstone_numbers(const fs::path& file, const Reading& reading) {
  return Network(file).ring(reading);
}

}  // namespace winding
