// Damaged files are read or refused, and do nothing else. WINDING_FUZZ_ROUNDS makes a run longer.
#include <cstdlib>
#include <random>

#include "host/io/numpy/array_writer.hpp"
#include "host/sources/load_fields.hpp"
#include "tests/support/ovf_files.hpp"
#include "tests/support/reading.hpp"

namespace winding::test {
namespace {

using namespace std::string_literals;

std::string mutated(std::string bytes, std::mt19937& random) {
  static const std::vector<std::string> words{
      ",",    ";",        "\t",    " ",   "\n",          "\r",   "\"",  "#",   "-",
      "0",    "2",        "1e999", "nan", "theta",       "re",   "im",  "deg", "ring",
      "site", "charge",   "(",     ")",   "True ",       "<c16", ">f2", "|i1", "f16",
      "\0"s,  "\xFF\xFE", "\xB0",  "θ",   "99999999999", "."};
  for (auto changes = 1 + random() % 4; changes > 0; --changes) {
    const std::size_t at = random() % (bytes.size() + 1);
    const std::string& word = words[random() % words.size()];
    switch (random() % 6) {
      case 0:
        bytes.insert(at, word);
        break;
      case 1:
        bytes.erase(at, random() % 3 == 0 ? bytes.size() : random() % 8);
        break;
      case 2:
        bytes.insert(at, bytes.substr(random() % (bytes.size() + 1), random() % 40));
        break;
      case 3:
        bytes.replace(at, 1, 1, static_cast<char>(random()));
        break;
      default:  // keeps the length, which a binary header checks
        bytes.replace(at, word.size(), word);
    }
  }
  return bytes;
}

class Fuzz : public InScratchFolder {
 protected:
  static void fuzz(const std::vector<std::string>& seeds) {
    const char* asked = std::getenv("WINDING_FUZZ_ROUNDS");
    const long rounds = asked != nullptr ? std::atol(asked) : 2000;
    std::vector<Reading> readings(3);
    for (const char* flags :
         {"as = 'pair'", "as = 'angle'\nunit = 'deg'", "columns = '2,1'", "shape = '-1,3'",
          "ring-per = 'column'", "boundary = 'open'", "field = 'cpn'", "field = 'u1'",
          "axes = 'x,y,c'", "axes = 'x,n'", "as = 'polar'"}) {
      readings.push_back(reading_with(flags));
    }
    std::mt19937 random(1);
    long read = 0;
    for (long round = 0; round < rounds; ++round) {
      const std::string bytes = mutated(seeds[random() % seeds.size()], random);
      const Reading& reading = readings[random() % readings.size()];
      save("input", bytes);
      try {
        FieldReader reader("input", reading);
        for (const Verdict& verdict : read_verdicts(reader, cpu_workers(1))) {
          ASSERT_TRUE(std::isfinite(verdict.raw)) << testing::PrintToString(bytes);
        }
        ++read;
        FieldReader again("input", reading, FieldReader::Labels::read);
        load_fields(again, round % 2 == 0 ? std::optional(RingModel{}) : std::nullopt);
      } catch (const InputError& error) {
        ASSERT_TRUE(contains(error.what(), "input")) << testing::PrintToString(bytes);
      }
    }
    EXPECT_GT(read, rounds / 100);
    EXPECT_LT(read, rounds);
  }
};

TEST_F(Fuzz, DamagedTablesAreReadOrRefusedByName) {
  fuzz({"A title\n# a comment\nk;Phase (deg)\n1;10,5\n2;130\n\n3;1.250,5\r\n",
        "re,im\n1,0\n\"0\",1e0\n-1,+0\n0,-1D0\n", "0.5\n2.5\n-1.5\n", "0,5\n2,5\n-1,5\n",
        "ring site theta charge\n1 0 0 1\n1 1 2 1\n1 2 4 1\n2 0 0 0\n2 1 0 0\n2 2 0 0\n",
        ",0,1,2,3,4,5,6,7\n0,0,1,2,3,4,5,6,6\n1,0,1,2,3,4,5,6,6\n2,0,1,2,3,4,5,6,6\n",
        "f\tphase\nHz\tdeg\n1\t\t2\n2\t3\n3\t4\n4\t5\n"});
}

TEST_F(Fuzz, DamagedGridsAndNetworksAreReadOrRefusedByName) {
  fuzz({("# t x y mx my mz\n0 0 0 0 0 1\n0 1 0 0 1 1\n0 0 1 1 0 1\n0 1 1 0 0 1\n"
         "2 0 0 0 0 1\n2 1 0 0 1 1\n2 0 1 1 0 1\n2 1 1 0 0 1\n"),
        "5\nx,y,theta,phi\n0,0,0,0\n1,0,2,1\n0,1,3,2\n1,1,1,3\n2,1,1,3\n",
        "f,mag (dB),phase\n1,-3,0\n2,-4,2\n3,-30,4\n",
        "! a\n# GHz S MA R 50\n1 0.5 0\n2 0.5 120\n3 0.5 240 ! b\n",
        ("[Version] 2.0\n# Hz S RI R 50\n[Number of Ports] 1\n[Number of Frequencies] 3\n"
         "[Network Data]\n1 1 0\n2 0 1\n3 -1\n-1\n[End]\n")});
}

TEST_F(Fuzz, DamagedArraysAreReadOrRefusedByName) {
  const std::vector<double> numbers{0, 2, 4, 1, 1, 0, 3, 2, 1, 0, 5, 6,
                                    2, 2, 1, 3, 4, 5, 1, 0, 2, 6, 1, 1};
  const std::vector<double> charges{1, 0, -1};
  write_npz("seed.npz",
            {array_view<double>("x", {3, 8}, numbers), array_view<double>("charge", {3}, charges)});
  fuzz({read_file("seed.npz"), npy_bytes("<f4", {3, 2, 4}, bytes_of<float>(numbers), true),
        npy_bytes(">c16", {3, 4}, bytes_of<double>(numbers, true), true),
        npy_bytes("<i2", {24}, bytes_of<std::int16_t>(numbers))});
}

TEST_F(Fuzz, DamagedPlanesAreReadOrRefusedByName) {
  const Fields field = random_fields({FieldKind::o3, 3, 2, 4}, 2, true);
  const std::string numbers = bytes_of<double>(channels_last(field));
  fuzz({ovf_bytes(field, 2, "Text") + ovf_bytes(field, 2, "Binary 4"),
        ovf_bytes(field, 2, "CSV", "# ystepsize: -1\n"),
        ovf_bytes(field, 2, "Binary 8", "# valuedim: 3\n"),
        ovf_bytes(field, 1, "Binary 4", "# valuemultiplier: -1\n"),
        npy_bytes("<f8", {4, 4, 3}, numbers), npy_bytes("<c16", {2, 4, 3}, numbers),
        npy_bytes("<f8", {2, 4, 3, 2}, numbers)});
}

}  // namespace
}  // namespace winding::test
