// Tables and OVF files that say where their sites lie.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <random>

#include "host/system/context.hpp"
#include "tests/support/ovf_files.hpp"
#include "tests/support/reading.hpp"

namespace winding::test {
namespace {

using Rows = std::vector<std::string>;

// A row for each site that is not empty. `format` takes x, y, the field's number, the vector, θ and
// φ, and those two in degrees.
Rows rows_of(Fields fields, const std::string& format) {
  Rows rows;
  const Lattice& lattice = fields.lattice;
  for (int i = 0; i < std::ssize(fields.values) / 3; ++i) {
    const int x = i % lattice.width;
    const int y = i / lattice.width % lattice.height;
    const int n = i / lattice.width / lattice.height;
    const auto m = [&](int c) -> double { return fields.at(c, x, y, n); };
    if (m(0) == 0 && m(1) == 0 && m(2) == 0) continue;
    const double theta = std::atan2(std::hypot(m(0), m(1)), m(2));
    const double phi = std::atan2(m(1), m(0));
    rows.push_back(fmt::format(fmt::runtime(format), (x - 3) * 2.5e-9, y * y * 1e-10 + y * 1e-8, n,
                               m(0), m(1), m(2), theta, phi, theta * 180 / kPi, phi * 180 / kPi));
  }
  return rows;
}

Rows shuffled(Rows rows) {
  std::shuffle(rows.begin(), rows.end(), std::mt19937(1));
  return rows;
}

std::string table(const std::string& header, const Rows& rows) {
  return fmt::format("{}\n{}\n", header, fmt::join(rows, "\n"));
}

class Grids : public InScratchFolder {
 protected:
  Fields field_ = skyrmion(10, 14, 8.3, 4.6, 4);
};

TEST_F(Grids, PositionsGiveTheGridInAnyRowOrder) {
  for (const auto& [header, format, flags] : std::vector<std::array<const char*, 3>>{
           {"x,y,mx,my,mz", "{0},{1},{3},{4},{5}", ""},
           {"x,y,mx,my,mz", "{0},{1},{3},{4},{5}", "shape = '10,14,3'"},
           {"# y x sz sx sy", "{1} {0} {5} {3} {4}", ""},
           {"# id X(nm) Y(nm) Z(nm) S_x S_y S_z", "7 {0} {1} 0.5 {3} {4} {5}", ""},
           {"x_nm;y_nm;a;b;c", "{0};{1};{3};{4};{5}", "columns = 'a,b,c'"},
           {"kx,ky,dx,dy,dz", "{0},{1},{3},{4},{5}", ""},
           {"x,y,m1,m2,m3", "{0},{1},{3},{4},{5}", ""},
           {"j,i,mx,my,mz", "{1},{0},{3},{4},{5}", ""},
           {"x,y,z,mx,my,mz", "1,{0},{1},{3},{4},{5}", ""},
           {"x,z,mx,my,mz", "{0},{1},{3},{4},{5}", ""},
           {"", "{0} {1} {3} {4} {5}", "columns = '1,2,3,4,5'"},
           {"x,y,phi,theta", "{0},{1},{7},{6}", ""},
           {"x,y,θ (°),φ (°)", "{0},{1},{8},{9}", ""},
           {"x,y,theta,phi", "{0},{1},{8},{9}", "unit = 'deg'"},
           {"x,y,theta,phi", "{0},{1},{7},{6}", "columns = 'phi,theta'"}}) {
    EXPECT_TRUE(reads_as(table(header, shuffled(rows_of(field_, format))), field_, flags))
        << header;
  }
}

TEST_F(Grids, LayersAndFramesAreFields) {
  const Fields both = two_layers();
  const Rows rows = rows_of(both, "{0},{1},{2},{3},{4},{5}");
  EXPECT_TRUE(reads_as(table("x,y,z,mx,my,mz", shuffled(rows)), both));
  EXPECT_TRUE(reads_as(table("x,y,other,mx,my,mz", rows), both));
  EXPECT_TRUE(reads_as(table("x,y,t,mx,my,mz", shuffled(rows)), both));
  EXPECT_EQ(FieldReader("input", {}).files().front().fields.series->times, (std::vector{0.0, 1.0}));
}

TEST_F(Grids, CellsWithNoRowAreEmpty) {
  Fields disk = field_;
  disk.lattice.open = true;
  for (int i = 0; i < 3 * 140; ++i) {
    if (std::hypot((i % 14 - 6.5) / 7, (i / 14 % 10 - 4.5) / 5) > 1 || i % 14 == 2)
      disk.values[i] = 0;
  }
  EXPECT_TRUE(
      reads_as(table("x,y,mx,my,mz", shuffled(rows_of(disk, "{0},{1},{3},{4},{5}"))), disk));
}

TEST_F(Grids, WhatIsNoGridOrNoClearVectorIsRefused) {
  const Rows rows = rows_of(field_, "{0},{1},{3},{4},{5}");
  Rows twice = rows;
  twice.push_back(rows[17]);
  Rows triangular;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    if ((i + i / 14) % 2 == 0) triangular.push_back(rows[i]);
  }
  for (const Rows& each : {twice, triangular}) {
    EXPECT_TRUE(is_refused_with(table("x,y,mx,my,mz", each), "no square grid"));
  }
  EXPECT_TRUE(
      is_refused_with(table("x,y,mx,my,mz", rows), "leave out --shape", "shape = '14,10,3'"));
  EXPECT_TRUE(
      is_refused_with(table("x,y,theta,phi", rows_of(field_, "{0},{1},{8},{9}")), "--unit deg"));
  EXPECT_TRUE(
      is_refused_with(table("x,y,theta,phi", rows_of(field_, "{0},{1},{7},{6}")), "azimuth"));
  EXPECT_TRUE(is_refused_with(table("x,y,mx,my,mz\nnan,0,0,0,1", rows), "position in row 1"));
  save("loop.csv", "x,y,theta\n1,0,0\n0,1,1.5\n-1,0,3\n0,-1,4.5\n");
  EXPECT_EQ(charges_in("loop.csv"), Charges{1});
}

TEST_F(Grids, ALineOfNumbersAboveTheRowsIsLeftOutOnlyWhereItIsNoData) {
  const Rows rows = rows_of(field_, "{3}\t{4}\t{5}");
  EXPECT_TRUE(reads_as(table("# spins\n140", rows), field_, "shape = '10,14,3'"));
  EXPECT_TRUE(is_refused_with(table("141", rows), "nor the count", "shape = '10,14,3'"));
  EXPECT_TRUE(is_refused_with(table("140", rows_of(field_, "{9}")), "the count", "unit = 'deg'"));
  const std::string counting = "0,1,2,3,4,5,6,7\n0,0,0,0,0,0,0,0.5\n";
  EXPECT_TRUE(is_refused_with(counting, "may be a header", "unit = 'rad'"));
  EXPECT_TRUE(contains(description_of("input"), "under a header"));
  save("input", "0." + counting);
  EXPECT_EQ(charges_in("input", "unit = 'rad'"), (Charges{1, 0}));
}

TEST_F(Grids, AnOvfFilesStepsAndNodesGiveItsOrientation) {
  for (const auto& [lines, charges] : std::vector<std::pair<const char*, Charges>>{
           {"# xstepsize: -1\n", {1, 0}},
           {"# ystepsize: -1e-9\n", {1, 0}},
           {"# xstepsize: -1\n# ystepsize: -1\n", {-1, 0}},
           {"# zstepsize: -1\n", {0, -1}},
           {"# xbase: 1 0 0\n# xstepsize: 0\n", {-1, 0}}}) {
    save("a.ovf", ovf_bytes(two_layers(), 2, "Binary 4", lines));
    EXPECT_EQ(charges_in("a.ovf"), charges) << lines;
  }
  field_.lattice.open = true;
  EXPECT_TRUE(reads_as(ovf_bytes(field_, 2, "CSV", "# ynodes: 1\n# znodes: 10\n"), field_));
  const std::string yz = "# xnodes: 1\n# ynodes: 14\n# znodes: 10\n";
  EXPECT_TRUE(reads_as(ovf_bytes(field_, 2, "Text", yz), field_));
  save("a.ovf", ovf_bytes(field_, 2, "Text", yz + "# zstepsize: -1\n"));
  EXPECT_EQ(charges_in("a.ovf"), Charges{1});
}

TEST_F(Grids, EachSegmentIsAFrameInAFormOfItsOwn) {
  std::string bytes;
  for (const char* form : {"Binary 4", "Text", "Binary 8", "CSV"})
    bytes += ovf_bytes(two_layers(), 2, form);
  save("a.ovf", bytes + ovf_bytes(two_layers(), 1, "Binary 4", "# valuemultiplier: -1\n"));
  EXPECT_EQ(charges_in("a.ovf"), (Charges{-1, 0, -1, 0, -1, 0, -1, 0, 1, 0}));
  EXPECT_TRUE(is_refused_with(bytes + ovf_bytes(field_, 2, "Text"), "segment 5, has another mesh"));
  EXPECT_TRUE(is_refused_with(bytes.substr(0, bytes.size() - 99), "segment 4, holds"));
}

TEST_F(Grids, OfASimulationsFolderOnlyTheMagnetizationIsRead) {
  fs::create_directory("run.out");
  for (const char* name : {"log.txt", "table.txt", "run.mx3", "Image-00_Energy-final.txt"}) {
    save(fs::path("run.out") / name, "0\n1\n2\n");
  }
  save("run.out/B_eff000000.ovf", ovf_bytes(two_layers(), 2, "Text", "# Title: B_eff\n"));
  EXPECT_EQ(charges_in("run.out"), (Charges{-1, 0}));
  save("run.out/regions000000.ovf", ovf_bytes(field_, 2, "Text", "# valuedim: 1\n"));
  save("run.out/m000000.ovf", ovf_bytes(field_, 2, "Text", "# Title: m\n"));
  save("run.out/relaxed", ovf_bytes(field_, 2, "Text"));
  save("run.out/anisU000000.ovf", ovf_bytes(field_, 2, "Text", "# Title: anisU\n"));
  EXPECT_EQ(charges_in("run.out"), (Charges{-1, -1}));
  save("run.out/ring.csv", "0\n2\n4\n");
  std::string said;
  const CallScope scope({.on_message = [&](const std::string& line) { said += line; }});
  EXPECT_EQ(charges_in("run.out"), (Charges{-1, -1, 1}));
  EXPECT_EQ(said,
            "Passed over B_eff000000.ovf, Image-00_Energy-final.txt, anisU000000.ovf, log.txt, "
            "regions000000.ovf, run.mx3, table.txt");
  FieldReader reader("run.out", {});
  EXPECT_TRUE(contains(input_summary(load_fields(reader).files),
                       "2 open o3 fields of 14 (x) by 10 (y) sites and 1 ring of 3 sites in 3"));
  save("run.out/m000001.ovf", "");
  EXPECT_TRUE(is_refused("run.out", "m000001.ovf"));
}

TEST_F(Grids, FormatsThatAreNotReadAreRefusedByTheirContentOrTheirName) {
  for (const auto& [name, start, words] : std::vector<std::array<const char*, 3>>{
           {"m.dat", "<?xml version=\"1.0\"?>\n<VTKFile type=\"ImageData\">\n", "a VTK file; save"},
           {"m.dat", "CDF\x01", "xarray"},
           {"m.H5", "a user block", "h5py"},
           {"m.h5", "MATLAB 7.3 MAT-file", "MATLAB"},
           {"m.dump", "#dump002", "mumax3-convert"},
           {"m.txt", "BZh91AY&SY", "unpack"}}) {
    save(name, start + std::string("\n0\n1\n2\n"));
    EXPECT_TRUE(is_refused(name, words));
  }
}

}  // namespace
}  // namespace winding::test
