// The reference as a FieldProcessor.
#include <numeric>

#include "host/engines/reference/field.hpp"
#include "kernels/fields/maps.hpp"
#include "kernels/fields/passes.hpp"

namespace winding {
namespace reference {

Field::Field(const Lattice& given, const float* numbers) : lattice(given) {
  const Site holds = facts_of(lattice.kind).site;
  const std::int64_t count = sites();
  values.assign(count + 1, Value::Zero(lattice.channels / (holds == Site::complex_vector ? 2 : 1)));
  for (std::int64_t i = 0; i < lattice.size(); ++i) {
    Value& value = values[i % count];
    const std::int64_t c = i / count;
    const double number = numbers[i];
    if (holds == Site::unit_vector) value[c] = number;
    if (holds == Site::complex_vector)
      value[c / 2] += c % 2 == 0 ? Complex(number, 0) : Complex(0, number);
    if (holds == Site::link_angles) value[c] = {std::cos(number), std::sin(number)};
  }
}

void Field::write(float* numbers) const {
  const Site holds = facts_of(lattice.kind).site;
  for (std::int64_t i = 0; i < lattice.size(); ++i) {
    const std::int64_t c = i / sites();
    const Complex z = values[i % sites()][holds == Site::complex_vector ? c / 2 : c];
    const bool is_im = holds == Site::complex_vector && c % 2 == 1;
    numbers[i] = static_cast<float>(holds == Site::link_angles ? std::arg(z)
                                    : is_im                    ? z.imag()
                                                               : z.real());
  }
}

int Field::coordinate(int site, int axis) const {
  const int row = site / lattice.width;
  return std::array{site % lattice.width, row % lattice.height, row / lattice.height}.at(axis);
}

int Field::next(int site, int axis, int step) const {
  const int extent = std::array{lattice.width, lattice.height, lattice.depth}.at(axis);
  const int stride = std::array{1, lattice.width, lattice.width * lattice.height}.at(axis);
  const int from = coordinate(site, axis);
  const int to = (from + step + extent) % extent;
  return site == sites() || (lattice.open && to != from + step) ? sites()
                                                                : site + (to - from) * stride;
}

namespace {

double total_charge(const Field& field) {
  const std::vector<double> density = charge_of(field).density;
  return std::accumulate(density.begin(), density.end(), 0.0);
}

class Processor final : public FieldProcessor {
 public:
  std::vector<Verdict> verdicts(const Lattice& lattice, std::int64_t count, const float* fields,
                                float* density) override {
    std::vector<Verdict> found;
    for (std::int64_t i = 0; i < count; ++i) {
      const Charge charge = charge_of({lattice, fields + i * lattice.size()});
      found.push_back(charge.verdict);
      if (density != nullptr) std::ranges::copy(charge.density, density + i * lattice.sites());
    }
    return found;
  }

  std::vector<double> charges(const Lattice& lattice, std::int64_t count,
                              const float* fields) override {
    std::vector<double> found(count);
    for (std::int64_t i = 0; i < count; ++i)
      found[i] = total_charge({lattice, fields + i * lattice.size()});
    return found;
  }

  void smooth(const Lattice& lattice, const Smoothing& smoothing, std::span<float> fields,
              std::span<double> history) override {
    auto entry = history.begin();
    for (std::size_t first = 0; first < fields.size(); first += lattice.size()) {
      reference::smooth({lattice, &fields[first]}, smoothing, [&](const Field& now) {
        *entry++ = total_charge(now);
        now.write(&fields[first]);
      });
    }
  }

  // The learned methods' passes and maps are the kernels' own, one site at a time.
  void run(const Pass& pass) override {
    const float zero = 0;
    std::vector<float> work(PassChannels(pass).work);
    visit_kind(pass.lattice.kind, [&](auto kind) {
      const std::int64_t sites = pass.lattice.sites();
      for (std::int64_t i = 0; i < pass.count * sites; ++i) {
        pass_site<decltype(kind)>(pass, i / sites, static_cast<int>(i % sites), &zero,
                                  {work.data(), 1});
      }
    });
  }

  void map(const maps::Map& map) override {
    for (std::int64_t row = 0; row < map.items.rows; ++row) {
      for (int item = 0; item < map.items.width; ++item) {
        std::visit([&](const auto& kind) { kind.template run<1>({row, item}); }, map.kind);
      }
    }
  }

 private:
  std::shared_ptr<void> allocate_bytes(std::size_t bytes) override {
    return {::operator new(bytes), [](void* memory) { ::operator delete(memory); }};
  }
};

}  // namespace
}  // namespace reference

FieldWorkers reference_workers(int threads) {
  return {"reference", [](int /*share*/) { return std::make_unique<reference::Processor>(); },
          threads};
}

}  // namespace winding
