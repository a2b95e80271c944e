// Arrays whose axes come in any order are read by their names, and not misread without them.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <map>
#include <random>

#include "host/io/numpy/array_writer.hpp"
#include "tests/support/ovf_files.hpp"
#include "tests/support/reading.hpp"

namespace winding::test {
namespace {

using Axes = InScratchFolder;
using Numbers = std::vector<double>;

struct Stored {
  Dimensions shape;
  Numbers numbers;

  [[nodiscard]] std::string bytes(const char* type = "<f8") const {
    return npy_bytes(type, shape,
                     type[2] == '4' ? bytes_of<float>(numbers) : bytes_of<double>(numbers));
  }
};

// The fields are (n, z) with `layers` in z. With `parts` = 2, two channels are one complex number.
Stored stored_as(const Fields& fields, const std::string& order, int layers = 1, int parts = 1) {
  const Lattice& lattice = fields.lattice;
  const std::map<char, std::pair<std::int64_t, std::int64_t>> axes{
      // extent and stride
      {'n', {std::ssize(fields.values) / lattice.size() / layers, layers * lattice.size()}},
      {'z', {layers, lattice.size()}},
      {'c', {lattice.channels / parts, parts * lattice.sites()}},
      {'y', {lattice.height, lattice.width}},
      {'x', {lattice.width, 1}}};
  Stored stored;
  for (const char axis : order) stored.shape.push_back(axes.at(axis).first);
  for (std::int64_t i = 0; i < std::ssize(fields.values); ++i) {
    std::int64_t place = i % parts * lattice.sites();
    std::int64_t rest = i / parts;
    for (auto axis = order.rbegin(); axis != order.rend(); rest /= axes.at(*axis++).first) {
      place += rest % axes.at(*axis).first * axes.at(*axis).second;
    }
    stored.numbers.push_back(fields.values[place]);
  }
  return stored;
}

std::string flag(const std::string& order) {
  return fmt::format("axes = '{}'\n", fmt::join(order, ","));
}

Fields repeated(Fields field, int times) {
  const std::vector<float> one = field.values;
  while (--times > 0) field.values.insert(field.values.end(), one.begin(), one.end());
  return field;
}

TEST_F(Axes, EveryOrderOfFramesLayersSitesAndComponentsGivesTheSameFields) {
  const Fields fields = random_fields({FieldKind::o3, 3, 5, 7}, 8);
  std::string order = "cnxyz";
  do {
    const Stored stored = stored_as(fields, order, 4);
    EXPECT_TRUE(reads_as(stored.bytes(order[0] < 'x' ? "<f4" : "<f8"), fields, flag(order)))
        << order;
  } while (std::ranges::next_permutation(order).found);
}

TEST_F(Axes, EveryOrderServesTheOtherKindsToo) {
  const Fields links = random_fields({FieldKind::u1, 2, 5, 7}, 3);
  const Fields spinors = random_fields({FieldKind::cpn, 6, 5, 7}, 2);
  std::string order = "cnxy";
  do {
    EXPECT_TRUE(reads_as(stored_as(links, order).bytes(), links,
                         flag(order) + "field = 'u1'\nunit = 'rad'"))
        << order;
    EXPECT_TRUE(reads_as(stored_as(spinors, order, 1, 2).bytes("<c16"), spinors,
                         flag(order) + "field = 'cpn'"))
        << order;
  } while (std::ranges::next_permutation(order).found);
  const Fields rings = random_fields({FieldKind::ring, 2, 1, 9}, 4);
  for (order = "cnx"; std::ranges::next_permutation(order).found;) {
    EXPECT_TRUE(reads_as(stored_as(rings, order).bytes(), rings, flag(order))) << order;
  }
  EXPECT_TRUE(reads_as(stored_as(rings, "xn", 1, 2).bytes("<c16"), rings, flag("xn")));
  save("columns.csv", "0 4\n2 2\n4 0\n");
  EXPECT_EQ(charges_in("columns.csv", flag("xn")), (Charges{1, -1}));
}

TEST_F(Axes, PhasesOnAPlaneMayBeAnglesPairsOrComplex) {
  Fields phases = random_fields({kKindOf<kinds::Xy>, 2, 5, 7}, 4);
  const std::string xy = "field = 'xy'\n";
  const auto angles = [&](const std::string& order) {
    const Stored pairs = stored_as(phases, order, 1, 2);
    Stored stored{pairs.shape};
    for (std::size_t i = 0; i < pairs.numbers.size(); i += 2) {
      stored.numbers.push_back(std::atan2(pairs.numbers[i + 1], pairs.numbers[i]));
    }
    return stored.bytes();
  };
  EXPECT_TRUE(reads_as(angles("nyx"), phases, xy));
  EXPECT_TRUE(reads_as(angles("xyn"), phases, flag("xyn")));
  EXPECT_TRUE(reads_as(stored_as(phases, "nyx", 1, 2).bytes("<c16"), phases, xy));
  EXPECT_TRUE(reads_as(stored_as(phases, "nyxc").bytes(), phases, xy));
  EXPECT_TRUE(reads_as(stored_as(phases, "ncyx").bytes(), phases, xy + "as = 'vector'"));
  EXPECT_TRUE(reads_as(stored_as(phases, "cxyn").bytes(), phases, xy + flag("cxyn")));
  EXPECT_TRUE(is_refused_with(angles("nyx"), "--field xy"));

  // A table, with no row for one corner.
  phases.values.resize(70);
  phases.lattice.open = true;
  phases.at(0, 0, 0) = phases.at(1, 0, 0) = 0;
  std::string rows;
  for (int i = 34; i > 0; --i) {
    const double re = phases.values[i];
    const double im = phases.values[35 + i];
    rows += fmt::format("{},{},{},{},{}\n", i % 7, i / 7, std::atan2(im, re), re, im);
  }
  EXPECT_TRUE(reads_as("x,y,phase,a,b\n" + rows, phases));
  EXPECT_TRUE(reads_as("x,y,a,re,im\n" + rows, phases));
  EXPECT_TRUE(reads_as("x,y,a,mx,my\n" + rows, phases, xy));
}

TEST_F(Axes, ASliceThroughZIsThePlaneOfItsTwoAxesInTheirOrder) {
  const Fields field = skyrmion(10, 14, 8.3, 4.6, 4);
  Stored slice = stored_as(field, "xyc");
  EXPECT_TRUE(reads_as(slice.bytes(), field, flag("yzc")));
  slice.shape.insert(slice.shape.begin() + 1, 1);
  EXPECT_TRUE(reads_as(slice.bytes(), field, flag("xyzc")));
  EXPECT_TRUE(contains(description_of("input", flag("xyzc")), "in the plane (x, z)"));
}

TEST_F(Axes, NamesThatDoNotFitAreRefused) {
  const std::string bytes = stored_as(two_layers(), "nyxc").bytes();
  for (const auto& [flags, words] : std::vector<std::pair<std::string, std::string>>{
           {flag("xyc"), "a letter for each axis"},
           {flag("nxxc"), "each axis once"},
           {flag("tyxc"), "each axis once"},
           {flag("ncyx") + "field = 'o3'", "do not fit o3 fields"},
           {flag("nyxc") + "field = 'ring'", "do not fit rings"},
           {flag("cyxn"), "--field u1"},
           {"field = 'o3'\nas = 'angle'", "--as angle does not fit"},
           {"shape = '2,3,10,14'", "--axes"},
           {"shape = '1,-1,14,10,3'", "--axes"}}) {
    EXPECT_TRUE(is_refused_with(bytes, words, flags)) << flags;
  }
  const std::string ovf = ovf_bytes(two_layers(), 2, "Text");
  EXPECT_TRUE(is_refused_with(ovf, "--axes does not apply", flag("xyzc")));
  EXPECT_TRUE(is_refused_with(ovf, "leave out --shape", "shape = '20,14,3'"));
}

TEST_F(Axes, AnUnusualOrderIsRefusedWhereTheShapeOrTheValuesShowIt) {
  const Fields field = skyrmion(16, 20, 9.3, 7.6, 6);
  const auto asks_for_axes = [](const std::string& bytes, const std::string& flags = "") {
    return is_refused_with(bytes, "--axes", flags) && !is_refused("input", "--shape", flags);
  };
  for (const int layers : {1, 2, 3, 4, 8, 12, 16, 20, 40}) {
    for (const char* order : {"xyzc", "czyx"}) {
      EXPECT_TRUE(asks_for_axes(stored_as(repeated(field, layers), order, layers).bytes()))
          << layers << order;
    }
  }
  Stored noisy = stored_as(repeated(field, 24), "xyzc", 24);
  std::mt19937 random(1);
  for (double& number : noisy.numbers) number += std::normal_distribution(0.0, 0.2)(random);
  write_npz("a.npz", {array_view<double>("m", noisy.shape, noisy.numbers)});
  EXPECT_TRUE(asks_for_axes(read_file("a.npz")));
  EXPECT_TRUE(asks_for_axes(stored_as(random_fields({FieldKind::u1, 2, 6, 6}, 3), "ncxy").bytes(),
                            "field = 'u1'"));
  EXPECT_TRUE(asks_for_axes(
      stored_as(random_fields({FieldKind::cpn, 4, 6, 6}, 3), "ncyx", 1, 2).bytes("<c16"),
      "field = 'cpn'"));
  EXPECT_TRUE(is_refused_with(Stored{{320, 3}, channels_last(field)}.bytes(), "--shape Y,X,3"));
}

TEST_F(Axes, TheUsualOrdersNeedNoFlagInTheSameShapes) {
  Fields moving{{FieldKind::o3, 3, 20, 16}};
  for (int frame = 0; frame < 30; ++frame) {
    std::ranges::copy(skyrmion(20, 16, 0.5 * frame, 9, 6).values,
                      std::back_inserter(moving.values));
  }
  EXPECT_TRUE(reads_as(stored_as(moving, "nyxc").bytes(), moving));
  // Along a track, and with more frames than sites.
  Fields track{{FieldKind::o3, 3, 48, 16}};
  for (int frame = 0; frame < 60; ++frame) {
    std::ranges::copy(skyrmion(48, 16, 7.6, 9 + 0.5 * frame, 5).values,
                      std::back_inserter(track.values));
  }
  EXPECT_TRUE(reads_as(stored_as(track, "nyxc").bytes(), track));
  EXPECT_TRUE(contains(description_of("input"), "--axes x,y,z,c"));
  // In an archive, what is looked at first cannot be read again.
  for (const Fields& fields : {random_fields({FieldKind::o3, 3, 16, 4}, 200),
                               repeated(skyrmion(16, 20, 9.3, 7.6, 6), 3)}) {
    for (const char* order : {"nyxc", "ncyx"}) {
      const Stored stored = stored_as(fields, order);
      write_npz("a.npz", {array_view<double>("m", stored.shape, stored.numbers)});
      EXPECT_TRUE(reads_as(read_file("a.npz"), fields)) << order;
    }
  }
}

TEST_F(Axes, RingsThatLookLikeOnePlaneOrLikeColumnsBringAHint) {
  const auto description = [](int rows, int columns, auto angle) {
    Stored stored{{rows, columns}};
    for (int i = 0; i < rows * columns; ++i) {
      stored.numbers.push_back(std::remainder(angle(i % columns, i / columns), 2 * kPi));
    }
    save("a.npy", stored.bytes());
    return description_of("a.npy");
  };
  EXPECT_TRUE(
      contains(description(20, 30, [](int x, int y) { return std::atan2(y - 9.5, x - 14.5); }),
               "--field xy"));
  EXPECT_TRUE(contains(description(64, 5, [](int x, int y) { return 2.0 * x * x + 0.1 * y; }),
                       "--axes x,n"));
  EXPECT_FALSE(contains(description(20, 30, [](int x, int y) { return 0.2 * x + y * y; }), "--"));
  EXPECT_FALSE(contains(
      description(20, 30,
                  [](int x, int y) { return 0.2 * x + 0.2 * std::sin(x * y * y + y * y * y); }),
      "--"));
}

TEST_F(Axes, LinksMayBeComplexAndAreNotReadInTheWrongUnit) {
  const Fields links = generated({FieldKind::u1, 12, 3, false, 2, 0.1F});
  Stored angles = stored_as(links, "nxyc");
  Stored complex{angles.shape};
  for (double& angle : angles.numbers) {
    complex.numbers.insert(complex.numbers.end(), {3 * std::cos(angle), 3 * std::sin(angle)});
    angle /= kPi;
  }
  EXPECT_TRUE(reads_as(complex.bytes("<c16"), links, "field = 'u1'"));
  EXPECT_TRUE(is_refused_with(angles.bytes(), "--unit pi", "field = 'u1'"));
  EXPECT_TRUE(is_refused_with("0\n0.4\n0.8\n1.2\n1.6\n1.9\n0.1\n", "--unit pi"));
  save("input", "0\n0.4\n0.8\n1.2\n1.6\n1.2\n0.6\n");
  EXPECT_EQ(charges_in("input"), Charges{0});
}

TEST_F(Axes, AnArchiveMayHoldAnArrayForEachComponentAndTheCoordinates) {
  const Fields field = skyrmion(10, 14, 8.3, 4.6, 4);
  const auto archive = [&](const std::string& order, std::vector<OutputArray> arrays) {
    const Stored stored = stored_as(field, 'c' + order);
    for (const int c : {2, 0, 1}) {
      const auto first = stored.numbers.begin() + 140 * c;
      arrays.push_back(owned_array(
          std::string("m") + "xyz" [c], { stored.shape[1], stored.shape[2] },
          Numbers(first, first + 140)));
    }
    write_npz("a.npz", arrays);
    return read_file("a.npz");
  };
  EXPECT_TRUE(reads_as(archive("yx", {}), field));
  EXPECT_TRUE(reads_as(archive("yx", {}), field, "array = 'mx,my,mz'"));
  EXPECT_TRUE(reads_as(archive("xy", {}), field, flag("xy")));
  EXPECT_TRUE(reads_as(archive("xy", {}), field, flag("xyc")));
  Numbers x;
  Numbers y;
  for (int i = 0; i < 140; ++i) {
    x.push_back(std::floor(i / 10.0));
    y.push_back(i % 10);
  }
  EXPECT_TRUE(reads_as(
      archive("xy", {owned_array("x", {14, 10}, x), owned_array("y", {14, 10}, y)}), field));
  x.erase(std::unique(x.begin(), x.end()), x.end());
  y.resize(10);
  EXPECT_TRUE(
      reads_as(archive("xy", {owned_array("x", {14}, x), owned_array("y", {10}, y)}), field));
  std::ranges::reverse(y);
  archive("yx", {owned_array("x", {14}, x), owned_array("y", {10}, y)});
  EXPECT_EQ(charges_in("a.npz"), Charges{1});
}

// An archive of the array m, in `order`, and the coordinates `stem`X and `stem`Y.
std::string with_coordinates(const Stored& stored, std::string order, bool is_mesh,
                             const char* type = "<f8", const std::string& stem = "", int y_step = 1,
                             int shear = 0) {
  const auto extent = [&](char axis) { return stored.shape[order.find(axis)]; };
  const bool is_x_first = order.find('x') < order.find('y');
  const Dimensions mesh{extent(is_x_first ? 'x' : 'y'), extent(is_x_first ? 'y' : 'x')};
  std::vector<OutputArray> arrays{owned_array("m", stored.shape, stored.numbers)};
  arrays[0].type = type;
  for (const char axis : {'x', 'y'}) {
    Numbers values;
    for (std::int64_t i = 0; i < (is_mesh ? mesh[0] * mesh[1] : extent(axis)); ++i) {
      const std::int64_t at = !is_mesh                      ? i
                              : is_x_first == (axis == 'x') ? i / mesh[1]
                                                            : i % mesh[1];
      values.push_back(static_cast<double>(at * (axis == 'y' ? y_step : 1) + shear * i));
    }
    arrays.push_back(owned_array(stem + (axis == 'x' ? 'X' : 'Y'),
                                 is_mesh ? mesh : Dimensions{extent(axis)}, values));
  }
  write_npz("a.npz", arrays);
  return read_file("a.npz");
}

TEST_F(Axes, CoordinatesOrientEveryKindOfFieldInAnArchive) {
  const Fields vectors = random_fields({FieldKind::o3, 3, 5, 7}, 4);
  const Fields phases = random_fields({kKindOf<kinds::Xy>, 2, 5, 7}, 4);
  const Fields spinors = random_fields({FieldKind::cpn, 6, 5, 7}, 2);
  const Fields links = random_fields({FieldKind::u1, 2, 5, 7}, 3);
  const std::string m = "array = 'm'\n";
  for (const bool is_mesh : {false, true}) {
    for (const char* order : {"nyxc", "nxyc", "ncxy"}) {
      EXPECT_TRUE(
          reads_as(with_coordinates(stored_as(vectors, order), order, is_mesh), vectors, m));
      EXPECT_TRUE(
          reads_as(with_coordinates(stored_as(spinors, order, 1, 2), order, is_mesh, "<c16"),
                   spinors, m + "field = 'cpn'"));
      EXPECT_TRUE(reads_as(with_coordinates(stored_as(links, order), order, is_mesh), links,
                           m + "field = 'u1'\nunit = 'rad'"));
    }
    EXPECT_TRUE(
        reads_as(with_coordinates(stored_as(phases, "nxy", 1, 2), "nxy", is_mesh, "<c16", "k"),
                 phases, m + "field = 'xy'"));
  }
}

TEST_F(Axes, CoordinatesThatLeaveTheOrientationOpenAreRefused) {
  const Fields square = skyrmion(12, 12, 5.3, 5.6, 4);
  const Stored stored = stored_as(square, "xyc");
  const std::string m = "array = 'm'\n";
  EXPECT_TRUE(reads_as(with_coordinates(stored, "xyc", true), square, m));
  EXPECT_TRUE(is_refused("a.npz", "contradicts", m + flag("yxc")));
  EXPECT_TRUE(is_refused_with(with_coordinates(stored, "xyc", false, "<f8", "", -1),
                              "--axes y,x,c or --axes x,y,c", m));
  EXPECT_EQ(charges_in("a.npz", m + flag("xyc")), Charges{1});
  EXPECT_TRUE(
      is_refused_with(with_coordinates(stored, "xyc", true, "<f8", "", 1, 1), "no square grid", m));
  EXPECT_EQ(charges_in("a.npz", m + flag("xyc")), Charges{-1});
}

}  // namespace
}  // namespace winding::test
