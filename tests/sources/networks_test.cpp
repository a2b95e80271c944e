// Touchstone files, and other files that give magnitudes beside their phases.
#include <fmt/format.h>

#include "host/io/numpy/array_writer.hpp"
#include "tests/support/reading.hpp"

namespace winding::test {
namespace {

using Networks = InScratchFolder;
using Parameters =
    std::vector<std::vector<int>>;  // the charge of each, by the lines of a frequency

constexpr int kFrequencies = 60;

std::string network_data(const std::string& format, const Parameters& lines) {
  std::string text;
  for (int i = 0; i < kFrequencies; ++i) {
    text += std::to_string(i + 1);
    for (const std::vector<int>& line : lines) {
      for (const int charge : line) {
        const double angle = std::remainder(2 * kPi * charge * i / kFrequencies, 2 * kPi);
        text += format == "RI"
                    ? fmt::format(" {} {}", std::cos(angle), std::sin(angle))
                    : fmt::format("\t{} {}", format == "DB" ? -6 : 0.5, angle * 180 / kPi);
      }
      text += i % 2 == 0 ? " ! a remark\r\n" : "\n";
    }
  }
  return text;
}

Charges all_of(const char* file, std::initializer_list<const char*> parameters) {
  Charges charges;
  for (const char* each : parameters) {
    charges.push_back(charges_in(file, fmt::format("columns = '{}'", each)).at(0));
  }
  return charges;
}

TEST_F(Networks, TheOptionLineGivesTheFormat) {
  for (const std::string format : {"MA", "DB", "RI"}) {
    save("a.txt", "! measured\n# hz s " + format + " r 50\n" + network_data(format, {{-2}}));
    EXPECT_EQ(charges_in("a.txt"), Charges{-2}) << format;
    EXPECT_EQ(all_of("a.txt", {"2,3", "s11"}), (Charges{-2, -2})) << format;
  }
  save("a.S1P", "#\n" + network_data("MA", {{3}}));
  EXPECT_EQ(charges_in("a.S1P"), Charges{3});
  EXPECT_TRUE(is_refused("a.S1P", "leave out --as pair", "as = 'pair'"));
}

TEST_F(Networks, ParametersArePickedByNameInEachOrder) {
  const std::string noise = "1 0.7 0.64 69 0.38\n2 2.7 0.46 -33 0.40\n";
  save("a.s2p", "# GHz S RI R 50\n" + network_data("RI", {{1, 2, 3, 4}}) + noise);
  EXPECT_TRUE(is_refused("a.s2p", "--columns S21"));
  EXPECT_EQ(all_of("a.s2p", {"S11", "S21", "S12", "S22", "4,5"}), (Charges{1, 2, 3, 4, 2}));
  save("a.s3p", "# Z DB\n" + network_data("DB", {{1, 2, 3}, {4, 0, -1}, {-2, -3, -4}}));
  EXPECT_EQ(all_of("a.s3p", {"Z12", "Z21", "Z33"}), (Charges{2, 4, -4}));
  const std::string version2 = "[Version] 2.0\n# GHz S MA R 50\n[Number of Frequencies] 60\n";
  save("a.ts", version2 + "[Number of Ports] 2\n[Two-Port Data Order] 12_21\n[Reference]\n50 75\n" +
                   "[Network Data]\n" + network_data("MA", {{1, 2}, {3, 4}}) + "[Noise Data]\n" +
                   noise);
  EXPECT_EQ(all_of("a.ts", {"S12", "S21"}), (Charges{2, 3}));
  const std::string lower = version2 +
                            "[Number of Ports] 3\n[Matrix Format] Lower\n[Network Data]\n" +
                            network_data("MA", {{1}, {2, 3}, {4, -1, -2}});
  save("a.ts", lower + "[End]\n");
  EXPECT_EQ(all_of("a.ts", {"S22", "S31", "S13", "S23"}), (Charges{3, 4, 4, -1}));
  EXPECT_TRUE(is_refused_with(replaced(lower, "cies] 60", "cies] 61"), "cut short"));
}

TEST_F(Networks, ALostNumberIsRefused) {
  EXPECT_TRUE(is_refused_with("# Hz S RI R 50\n1 1 0\n2 0 1\n3 -1\n4 0 -1\n5 1 0\n", "line 5"));
  EXPECT_TRUE(is_refused_with("# Hz S RI R 50\n1 1 0\n2 0 1\n3 -1 0\n4 0", "cut short"));
}

TEST_F(Networks, MagnitudesBesidePhasesShowAClosingGap) {
  const auto reason = [](const char* file, const std::string& flags = "") {
    return reason_of(verdicts_in(file, reading_with(flags)).at(0));
  };
  for (const auto& [header, usual, least, flags] : std::vector<std::array<const char*, 4>>{
           {"k,amplitude,phase", "2", "0.01", ""},
           {"k,|S21|,arg", "2e-300", "1e-302", "columns = '3'"},
           {"k,mag,phase", "-3", "-50", "columns = '2,3'"},
           {"k,S21 (dB),phase", "40", "5", ""},
           {"", "2", "0.01", "as = 'polar'\ncolumns = '2,3'"}}) {
    for (const bool closes : {true, false}) {
      std::string text = header + std::string("\n");
      for (int i = 0; i < 20; ++i) {
        text += fmt::format("{},{},{}\n", i, i == 7 && closes ? least : usual, i * kPi / 10);
      }
      save("a.csv", text);
      EXPECT_EQ(charges_in("a.csv", flags), Charges{1}) << header;
      EXPECT_TRUE(contains(reason("a.csv", flags), closes ? "vanishes at site 7" : "ok")) << header;
    }
  }
  EXPECT_TRUE(is_refused_with("mag,p\n1,0\n1,2\n1,4\n", "--as polar", "columns = '1,2'"));
  std::vector<double> sizes(20, 1.0);
  sizes[7] = 0.01;
  write_npz("a.npz",
            {owned_array("abs", {20}, sizes), owned_array("phase", {20}, std::vector(20, 3.0))});
  EXPECT_TRUE(contains(reason("a.npz"), "vanishes at site 7"));
  EXPECT_EQ(reason("a.npz", "as = 'angle'"), "ok");
}

}  // namespace
}  // namespace winding::test
