#include "host/sources/field_reader.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "host/lattice/processor.hpp"
#include "host/system/context.hpp"
#include "host/system/machine.hpp"
#include "host/system/text.hpp"
#include "winding/errors.hpp"

namespace winding {
namespace {

// Keeps no values.
template <typename T>
void resize_scratch(LargeVector<T>& scratch, std::size_t size) {
  if (size > scratch.capacity() && size * sizeof(T) > 2 * kHugePage) {
    scratch = LargeVector<T>();
    scratch.reserve(size);
    prefer_huge_pages(scratch.data(), size * sizeof(T));
  }
  scratch.resize(size);
}

// "log.txt, table.txt", and of many the first and the last.
std::string names_text(const Paths& files) {
  constexpr std::size_t kEachEnd = 4;
  std::vector<std::string> names;
  for (const fs::path& file : files) names.push_back(file.filename());
  if (names.size() > 2 * kEachEnd + 1) {
    *names.erase(names.begin() + kEachEnd, names.end() - kEachEnd - 1) =
        fmt::format("{} more", files.size() - 2 * kEachEnd);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

}  // namespace

Paths files_of(const Paths& inputs, Paths* passed_over) {
  Paths files;
  for (const fs::path& input : inputs) {
    std::ranges::move(input_files(input, passed_over), back_inserter(files));
  }
  return files;
}

std::string input_summary(const std::vector<InputFile>& files) {
  struct OfOneKind {
    std::int64_t count = 0;
    std::map<int, std::string> sizes;
  };
  std::map<std::string, OfOneKind> groups;  // by their noun
  std::set<std::string> forms;
  for (const InputFile& file : files) {
    const FieldSet& set = file.fields;
    const Lattice lattice = set.lattice();
    const std::string noun = facts_of(set.kind).noun;
    std::string size = fmt::to_string(lattice.width);
    if (lattice.axes() > 1) size += fmt::format(" (x) by {} (y)", lattice.height);
    if (lattice.axes() > 2) size += fmt::format(" by {} (z)", lattice.depth);
    OfOneKind& group = groups[lattice.axes() > 1 ? (set.open ? "open " : "periodic ") + noun
                              : set.open         ? "open path"
                                                 : noun];
    group.sizes[set.shape.sites()] = size;
    group.count += set.count;
    forms.insert(set.description);
  }
  std::vector<std::string> parts;
  for (const auto& [noun, group] : groups) {
    const auto& sizes = group.sizes;
    parts.push_back(fmt::format("{} of {}{} sites", counted(group.count, noun),
                                sizes.size() > 1 ? sizes.begin()->second + " to " : "",
                                sizes.rbegin()->second));
  }
  return fmt::format("{}{}, read as {}", fmt::join(parts, " and "),
                     files.size() > 1 ? fmt::format(" in {} files", files.size()) : "",
                     fmt::join(forms, " and "));
}

void require_alike(const std::vector<InputFile>& files, const std::string& purpose) {
  const InputFile& first = files.front();
  for (const InputFile& file : files) {
    if (file.fields.lattice() == first.fields.lattice()) continue;
    throw InputError(fmt::format(
        "{} holds {}, and {} holds {}; {} needs one kind, size and boundary", first.place,
        input_summary({first}), file.place, input_summary({file}), purpose));
  }
}

FieldReader::FieldReader(const Input& input, Reading reading, Labels labels)
    : reading_(std::move(reading)), labels_(labels) {
  if (const auto* view = std::get_if<ArrayView>(&input)) {
    if (!reading_.columns.empty()) {
      throw InputError("--columns picks columns of a text table, not of an array");
    }
    start({}, numbers_of(*view));
  } else {
    const auto* one = std::get_if<fs::path>(&input);
    Paths passed_over;
    paths_ = files_of(one != nullptr ? Paths{*one} : std::get<Paths>(input), &passed_over);
    if (!passed_over.empty()) say("Passed over " + names_text(passed_over));
    if (paths_.empty()) throw InputError("the input names no file");
    open_next_file();
  }
}

void FieldReader::open_next_file() {
  const fs::path& path = paths_[files_.size()];
  start(path, open_numbers(path, reading_));
}

void FieldReader::start(const fs::path& path, NumberArray array) {
  array_ = std::move(array);
  if (!reading_.shape.empty()) reshape(array_, reading_.shape);
  decoder_ = std::make_shared<Decoder>(array_, reading_);
  InputFile file{path, array_.place, next_, decoder_->fields()};
  require_room(16.0 * file.fields.shape.size(), "one field of " + file.place);
  if (labels_ == Labels::read && array_.labels) {
    file.labels = array_.labels();
    if (std::ssize(file.labels) != file.fields.count) {
      throw InputError(fmt::format("{} has {} fields, and {} values of charge", file.name(),
                                   file.fields.count, file.labels.size()));
    }
  }
  files_.push_back(std::move(file));
}

bool FieldReader::next(FieldBatch& batch, std::int64_t wanted_bytes) {
  std::unique_lock lock(mutex_);
  if (failed_) return false;  // another thread is throwing
  failed_ = true;
  const auto left = [this] { return files_.back().first + files_.back().fields.count - next_; };
  if (left() == 0 && files_.size() < paths_.size()) open_next_file();
  batch.first = next_;
  batch.fields = files_.back().fields;
  const std::int64_t field_bytes = batch.fields.shape.size() * std::int64_t{sizeof(float)};
  const std::int64_t count =
      std::min(std::max<std::int64_t>(wanted_bytes / field_bytes, 1), left());
  batch.fields.count = count;
  if (array_.fits_float && batch.numbers.index() != 0) batch.numbers = LargeVector<float>();
  if (!array_.fits_float && batch.numbers.index() != 1) batch.numbers = LargeVector<double>();
  const std::int64_t each = decoder_->numbers_per_field();
  const auto numbers = [&] {
    return std::visit(
        [&](auto& held) {
          resize_scratch(held, static_cast<std::size_t>(count * each));
          return NumberSpan(std::span(held));
        },
        batch.numbers);
  };
  // Large planes need no turn at the file.
  const bool is_large =
      batch.fields.lattice().axes() > 1 && batch.fields.shape.sites() >= kLargeField;
  const ReadAt read_at = is_large ? array_.read_at : nullptr;
  const std::int64_t first = (next_ - files_.back().first) * each;
  if (count > 0 && !read_at) array_.read(numbers());
  next_ += count;
  failed_ = false;
  const std::shared_ptr<Decoder> decoder = decoder_;
  lock.unlock();

  resize_scratch(batch.values, static_cast<std::size_t>(count * batch.fields.shape.size()));
  batch.gaps.clear();
  if (count == 0) return false;
  if (read_at) {
    if (count == 1 && decoder->decode_in_pieces(read_at, first, batch.values)) return true;
    read_at(first, numbers());
  }
  batch.gaps = decoder->decode(numbers(), batch.values);
  return true;
}

}  // namespace winding
