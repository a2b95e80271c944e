// charge(): the lattice formula for each field of an input, with a verdict.
#include <fmt/format.h>

#include <algorithm>

#include "host/api/conversions.hpp"
#include "host/lattice/fields.hpp"
#include "host/lattice/streaming.hpp"
#include "host/lattice/vortices.hpp"
#include "host/report/density_picture.hpp"
#include "host/system/context.hpp"
#include "host/system/text.hpp"

namespace winding {
namespace {

constexpr std::int64_t kMostPanels = 12;

void require_fit(const ChargeDetails& details, const std::vector<InputFile>& files) {
  for (const InputFile& file : files) {
    const KindFacts facts = facts_of(file.fields.kind);
    if (facts.axes != 2 || (details.vortices && facts.site != Site::unit_vector)) {
      throw InputError(fmt::format(
          "{} holds {}; --density and --picture need two dimensions, and --vortices needs o3 or xy",
          file.place, input_summary({file})));
    }
  }
  if (details.density) require_alike(files, "--density");
}

// From a second reading, since only the first tells how many fields there are.
void add_details(const ChargeDetails& details, FieldReader& reader, const FieldWorkers& workers,
                 const Lattice& last, Charges& found) {
  const std::int64_t kept = details.density ? found.input.count * last.sites() : 0;
  require_room(static_cast<double>(kept) * sizeof(float), "--density");
  std::vector<float> all(kept);
  std::vector<float> unkept;
  std::vector<DensityMap> maps;
  for (FieldBatch batch; reader.next(batch, workers.block_bytes); stop_if_asked()) {
    const Lattice lattice = batch.fields.lattice();
    for (std::int64_t i = 0; details.vortices && i < batch.fields.count; ++i) {
      for (const Vortex& one : find_vortices(lattice, &batch.values[i * lattice.size()])) {
        found.vortices.push_back(
            {static_cast<std::int32_t>(batch.first + i), one.x, one.y, one.winding, one.polarity});
      }
    }
    const std::int64_t panels =
        details.picture ? std::min(batch.fields.count, kMostPanels - batch.first) : 0;
    if (!details.density && panels <= 0) continue;
    const auto size = static_cast<std::size_t>(batch.fields.count * lattice.sites());
    unkept.resize(details.density ? 0 : size);
    const std::span<float> density =
        details.density ? std::span(all).subspan(batch.first * lattice.sites(), size) : unkept;
    verdicts_of(workers, lattice, batch.values, density);
    for (std::int64_t i = 0; i < panels; ++i) {
      const std::int64_t field = batch.first + i;
      maps.emplace_back(fmt::format("Field {}: Q = {:+.3f}{}", field, found.verdicts.raw(field),
                                    found.verdicts.trusted(field) ? "" : ", not trusted"),
                        lattice.height, lattice.width,
                        density.subspan(i * lattice.sites(), lattice.sites()));
    }
  }
  if (details.density)
    found.density = array_of({found.input.count, last.height, last.width}, std::move(all));
  if (details.picture) found.picture = density_picture(maps);
}

}  // namespace

Charges charge(const Input& input, const Options& options, const ChargeDetails& details,
               const Callbacks& callbacks) {
  const CallScope scope(callbacks);
  const Settings settings = settings_for(options, input);
  FieldReader reader(input, reading_of(settings));
  const bool is_auto = settings.engine == "auto";
  FieldWorkers workers =
      field_workers(is_auto ? "cpu" : settings.engine, settings.threads, settings.device);
  if (const auto* array = std::get_if<ArrayView>(&input)) {  // no thread without a batch to read
    const auto bytes =
        std::visit([](auto all) { return std::ssize(std::as_bytes(all)); }, array->values);
    workers.reading_threads = static_cast<int>(
        std::min<std::int64_t>(workers.reading_threads, bytes / workers.batch_bytes + 1));
  }
  say(fmt::format("engine: {}, with {}{}", workers.engine,
                  counted(workers.reading_threads, "thread"),
                  is_auto ? "; a file's charges take less time than copying it to a GPU" : ""));

  Charges found{.engine = workers.engine,
                .verdicts = public_verdicts(read_verdicts(reader, workers))};
  found.input = summary_of(reader.files());
  if (details.density || details.picture || details.vortices) {
    require_fit(details, reader.files());
    FieldReader again(input, reading_of(settings));
    add_details(details, again, workers, reader.files().back().fields.lattice(), found);
  }
  return found;
}

}  // namespace winding
