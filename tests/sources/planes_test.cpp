// Two-dimensional fields in OVF files, arrays and tables.
#include "host/io/ovf.hpp"
#include "tests/support/ovf_files.hpp"
#include "tests/support/reading.hpp"

namespace winding::test {
namespace {

using PlaneFiles = InScratchFolder;

Fields open_layers() {
  Fields layers = two_layers();
  layers.lattice.open = true;
  return layers;
}

TEST_F(PlaneFiles, EveryFormOfOvfGivesTheSameOpenLayers) {
  const Fields layers = open_layers();
  for (const int version : {1, 2}) {
    for (const char* form : {"Text", "Binary 4", "Binary 8"}) {
      EXPECT_TRUE(reads_as(ovf_bytes(layers, version, form), layers)) << version << form;
    }
  }
  EXPECT_TRUE(reads_as(ovf_bytes(layers, 2, "Text"), two_layers(), "boundary = 'periodic'"));
}

TEST_F(PlaneFiles, OvfIgnoresCaseBlanksCommentsAndLineEnds) {
  const Fields layers = open_layers();
  std::string text = ovf_bytes(layers, 2, "Text", "## xnodes: 3\n# Desc: Begin: Data Text\n");
  text = replaced(text, "# xnodes: 14", "#X Nodes :\t14 ## a comment");
  text = replaced(text, "Header\n# Begin: Data Text\n", "Header\n#begin: data  text\n## 1 2 3\n");
  EXPECT_TRUE(reads_as("\uFEFF" + replaced(text, "\n", "\r\n"), layers));
  EXPECT_TRUE(
      reads_as(replaced(ovf_bytes(layers, 2, "Binary 4"), "Binary 4\n", "Binary 4\r\n"), layers));
}

TEST_F(PlaneFiles, ANegativeMultiplierReversesTheCharge) {
  save("a.ovf", ovf_bytes(two_layers(), 1, "Binary 4", "# valuemultiplier: -2\n"));
  EXPECT_EQ(charges_in("a.ovf"), (Charges{1, 0}));
}

TEST_F(PlaneFiles, DamagedOvfIsRefusedWithItsCause) {
  for (const char* form : {"Text", "Binary 8"}) {
    const std::string good = ovf_bytes(two_layers(), 2, form);
    EXPECT_TRUE(is_refused_with(good.substr(0, good.size() - 50), "promises"));
    EXPECT_TRUE(is_refused_with(replaced(good, "ynodes: 10", "ynodes: 9"), "promises"));
    EXPECT_TRUE(is_refused_with(replaced(good, "znodes: 2", "znodes: 20000000"), "promises"));
    EXPECT_TRUE(is_refused_with(replaced(good, "ynodes: 10", "ynodes: 1e300"), "ynodes"));
    EXPECT_TRUE(is_refused_with(replaced(good, "# ynodes: 10\n", ""), "no ynodes"));
    EXPECT_TRUE(is_refused_with(replaced(good, "count: 1", "count: 2"), "1 segment"));
  }
  const auto with = [](const char* line) { return ovf_bytes(two_layers(), 2, "Text", line); };
  EXPECT_TRUE(is_refused_with(with("# valuedim: 1\n"), "valuedim 1"));
  EXPECT_TRUE(is_refused_with(with("# meshtype: irregular\n"), "rectangular"));
  EXPECT_TRUE(is_refused_with(
      replaced(with(""), "Header\n# Begin: Data Text\n", "Header\n# Begin: Data Text\nl"),
      "line 14"));
  EXPECT_TRUE(is_refused_with(
      replaced(ovf_bytes(two_layers(), 2, "Binary 4"), "Binary 4", "Binary 8"), "check value"));
}

TEST_F(PlaneFiles, WrittenOvfReadsBackOnTheSameMesh) {
  const Fields layers = open_layers();
  save("in.ovf", ovf_bytes(layers, 1, "Text"));
  const OvfFrames frames{*FieldReader("in.ovf", {}).files().front().fields.series, layers.values};
  write_ovf("out.ovf", layers.lattice, {&frames, 1});
  const std::string bytes = read_file("out.ovf");
  EXPECT_TRUE(reads_as(bytes, layers));
  EXPECT_TRUE(contains(bytes, "# xmin: -7\n# xmax: 28\n# xbase: -5.75\n# xstepsize: 2.5\n"));
  EXPECT_TRUE(contains(bytes, "# Begin: Data Binary 4\n\x38\xB4\x96\x49"));
}

TEST_F(PlaneFiles, VectorsMayComeFirstOrLastAndInAnySize) {
  const Fields layers = two_layers();
  std::vector<double> last = channels_last(layers);
  const std::string first = bytes_of<float>({layers.values.begin(), layers.values.end()});
  EXPECT_TRUE(reads_as(npy_bytes("<f4", {2, 3, 10, 14}, first), layers));
  EXPECT_TRUE(reads_as(npy_bytes("<f4", {840}, first), layers, "shape = '-1,3,10,14'"));
  for (const double scale : {1.0, 1e25, 1e-225}) {
    for (double& number : last) number *= scale;
    EXPECT_TRUE(reads_as(npy_bytes("<f8", {2, 10, 14, 3}, bytes_of<double>(last)), layers))
        << scale;
  }
}

TEST_F(PlaneFiles, LargeFieldsAreReadInPiecesInEveryLayout) {
  const Fields large = random_fields({FieldKind::o3, 3, 513, 1025}, 1, true);
  Fields twice = large;
  for (const float value : large.values) twice.values.push_back(-value);
  EXPECT_TRUE(reads_as(npy_bytes("<f4", {2, 3, 513, 1025},
                                 bytes_of<float>({twice.values.begin(), twice.values.end()})),
                       twice));
  std::vector<double> last = channels_last(large);
  EXPECT_TRUE(reads_as(npy_bytes("<f4", {513, 1025, 3}, bytes_of<float>(last)), large));
  for (const double scale : {1.0, 1e-225}) {
    for (double& number : last) number *= scale;
    EXPECT_TRUE(reads_as(npy_bytes("<f8", {513, 1025, 3}, bytes_of<double>(last)), large)) << scale;
  }
}

TEST_F(PlaneFiles, ALargeFileThatShrinksWhileItIsOpenIsRefused) {
  save("input", npy_bytes("<f4", {3, 512, 512}, std::string(3 << 20, '\0')));
  FieldReader reader("input", reading_with(""));
  fs::resize_file("input", 5 << 19);
  EXPECT_TRUE(refuses<InputError>("truncated", [&] { load_fields(reader); }));
}

TEST_F(PlaneFiles, ComplexVectorsAndLinksNeedTheirKind) {
  const Fields spinors = random_fields({FieldKind::cpn, 6, 4, 5}, 2);
  const std::string complex =
      npy_bytes("<c16", {2, 4, 5, 3}, bytes_of<double>(channels_last(spinors)));
  EXPECT_TRUE(reads_as(complex, spinors, "field = 'cpn'"));
  EXPECT_TRUE(is_refused_with(complex, "--field cpn"));

  // Link (x, y, direction) holds 10x + y, negated along y.
  std::vector<double> degrees;
  for (double x = 0; x < 7; ++x) {
    for (double y = 0; y < 4; ++y) degrees.insert(degrees.end(), {10 * x + y, -(10 * x + y)});
  }
  const Fields links = field_of({FieldKind::u1, 2, 4, 7}, [](int x, int y) {
    return std::vector{(10 * x + y) * kPi / 180, -(10 * x + y) * kPi / 180};
  });
  const std::string angles = npy_bytes("<f8", {1, 7, 4, 2}, bytes_of<double>(degrees));
  EXPECT_TRUE(reads_as(angles, links, "field = 'u1'\nunit = 'deg'"));
  EXPECT_TRUE(is_refused_with(angles, "--unit deg", "field = 'u1'"));
  EXPECT_TRUE(is_refused_with(angles, "--field u1"));
}

TEST_F(PlaneFiles, LinksInTurnsAreNotTakenForRadians) {
  std::vector<double> turns = channels_last(generated({FieldKind::u1, 12, 3, false, 1, 0.1F}));
  for (double& angle : turns) angle /= 2 * kPi;
  for (std::size_t i = 0; i < turns.size(); i += 2)
    std::swap(turns[i], turns[i + 1]);  // as x and y are
  EXPECT_TRUE(is_refused_with(npy_bytes("<f8", {12, 12, 2}, bytes_of<double>(turns)), "--unit turn",
                              "field = 'u1'"));
}

TEST_F(PlaneFiles, ThreeAtBothEndsNeedsAFlag) {
  const Fields field = random_fields({FieldKind::o3, 3, 3, 5}, 1);
  const std::string bytes = npy_bytes("<f8", {3, 5, 3}, bytes_of<double>(channels_last(field)));
  EXPECT_TRUE(is_refused_with(bytes, "--component-axis"));
  EXPECT_TRUE(reads_as(bytes, field, "component-axis = 'last'"));
}

TEST_F(PlaneFiles, TablesTakeTheirLatticeFromTheShape) {
  const Fields field = skyrmion(10, 14, 8.3, 4.6, 4);
  const std::vector<double> numbers = channels_last(field);
  std::string rows;
  for (std::size_t i = 0; i < numbers.size(); i += 3) {
    rows += std::to_string(i / 3 % 14) + "," + std::to_string(i / 42);
    for (const std::size_t c : {0, 1, 2}) rows += "," + std::to_string(numbers[i + c]);
    rows += "\n";
  }
  EXPECT_TRUE(reads_as(rows, field, "columns = '3,4,5'\nshape = '10,14,3'"));
  EXPECT_TRUE(reads_as("x,y,Mx (A/m),My (A/m),Mz (A/m)\n" + rows, field, "shape = '10,14,3'"));
  EXPECT_TRUE(is_refused_with("a,b,m_x,m_y,m_z\n" + rows, "--shape"));
  EXPECT_TRUE(is_refused_with(rows, "--shape", "columns = '3,4,5'"));
}

}  // namespace
}  // namespace winding::test
