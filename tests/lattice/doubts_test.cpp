// Families of fields whose lattice charge goes wrong: none may be trusted, and their clean kin
// must.
#include <complex>
#include <random>

#include "host/lattice/reasons.hpp"
#include "tests/support/planes.hpp"
#include "tests/support/rings.hpp"
#include "tests/support/support.hpp"

namespace winding::test {
namespace {

using Complex = std::complex<double>;
using Profile = std::function<Complex(Complex place)>;

constexpr Guesses kGuessed{.boundary = true};

struct Score {
  int fields = 0;
  int wrong = 0;
  int trusted = 0;

  void add(const Verdict& verdict, double truth) {
    const bool is_right = std::abs(nearest_charge(verdict.raw) - truth) < 0.4;
    EXPECT_TRUE(is_right || verdict.doubt != Doubt::none) << verdict.raw << " for " << truth;
    ++fields;
    wrong += is_right ? 0 : 1;
    trusted += verdict.doubt == Doubt::none ? 1 : 0;
  }
  [[nodiscard]] bool keeps_trust() const { return 100 * trusted >= 98 * fields; }
};

class Doubts : public testing::Test {
 protected:
  double between(double low, double high) {
    return std::uniform_real_distribution(low, high)(random_);
  }
  double noise(double width) { return width * normal_(random_); }

  // From w = tan(θ/2) e^{iφ}, which is NaN in an empty cell.
  Fields spins(int height, int width, bool open, double sigma, const Profile& profile) {
    Fields field = field_of({FieldKind::o3, 3, height, width, open}, [&](int x, int y) {
      const Complex w = profile(Complex(x, y));
      if (std::isnan(w.real())) return std::vector(3, 0.0);
      const double size = 1 + std::norm(w);
      return std::vector{2 * w.real() / size + noise(sigma), 2 * w.imag() / size + noise(sigma),
                         2 / size - 1 + noise(sigma)};
    });
    normalize_fields(cpu_workers(1), field.lattice, field.values);
    return field;
  }

 private:
  std::mt19937_64 random_{7};
  std::normal_distribution<double> normal_;
};

// Of charge −1, with a wall 1.5 sites thick.
Complex bubble(Complex offset, double radius) {
  return std::polar(std::sinh(radius / 1.5) / std::sinh(std::abs(offset) / 1.5 + 1e-9),
                    std::arg(offset));
}

Verdict verdict_with(const Fields& field, Guesses guesses) {
  return verdicts_of(cpu_workers(1), field.lattice, field.values, {}, guesses).front();
}

// The same field as z = (cos θ/2, e^{iφ} sin θ/2, 0) in CP², in a rough gauge.
Fields as_cpn(Fields field) {
  Lattice lattice = field.lattice;
  lattice.kind = FieldKind::cpn;
  lattice.channels = 6;
  return field_of(lattice, [&](int x, int y) {
    const Complex in_plane(field.at(0, x, y), field.at(1, x, y));
    const double size = std::hypot(std::abs(in_plane), field.at(2, x, y));
    const double half = std::atan2(std::abs(in_plane), field.at(2, x, y)) / 2;
    const Complex first = std::polar(size * std::cos(half), 1.7 * x * y);
    const Complex second = std::polar(size * std::sin(half), 1.7 * x * y + std::arg(in_plane));
    return std::vector{first.real(), first.imag(), second.real(), second.imag(), 0.0, 0.0};
  });
}

TEST_F(Doubts, ACantedRimIsTrustedUntilItHoldsPartOfASkyrmion) {
  // The rim lies 19 sites from the centre. The second bubble may be far outside it.
  const auto disk = [&](double sigma, double canting, double second) {
    return spins(40, 40, true, sigma, [=](Complex place) {
      const Complex r = place - Complex(19.5, 19.5);
      if (std::abs(r) > 19) return Complex(NAN);
      const double tilt = std::tan(canting / 2) * std::exp(std::abs(r) / 2 - 9.5);
      return bubble(r + 3.0, 4) + bubble(r - second, 4) + std::polar(tilt, -std::arg(r));
    });
  };
  Score clear;
  int nearly_whole = 0;  // sums that give no warning by themselves
  for (int i = 0; i < 100; ++i) {
    const Fields field = disk(between(0, 0.15), between(0, 1.2), 60);
    const Fields entered = disk(between(0, 0.15), between(0.8, 1.2), between(16.8, 18.5));
    clear.add(field.verdict(), -1);
    EXPECT_NE(entered.verdict().doubt, Doubt::none) << entered.verdict().raw;
    if (std::abs(std::remainder(entered.verdict().raw, 1)) < 0.25) ++nearly_whole;
    if (i >= 10) continue;
    clear.add(as_cpn(field).verdict(), -1);
    EXPECT_EQ(as_cpn(entered).verdict().doubt, entered.verdict().doubt);
  }
  EXPECT_TRUE(clear.keeps_trust()) << clear.trusted;
  EXPECT_GT(nearly_whole, 10);
}

TEST_F(Doubts, EachHoleIsClosedTowardsItsOwnMean) {
  for (const bool open : {false, true}) {
    const Fields pinned = spins(24, 30, open, 0, [](Complex place) {
      const bool is_vacant = place == Complex(12, 12) || place == Complex(0, 3);
      return is_vacant ? Complex(NAN) : bubble(place - Complex(12.1, 12.2), 5);
    });
    EXPECT_EQ(reason_of(pinned.verdict()), "ok");
    EXPECT_NEAR(pinned.verdict().raw, -1, 0.05);
  }
}

TEST_F(Doubts, AFilmThatCutsASkyrmionIsNotTrustedAsATorus) {
  Score cut;
  for (int i = 0; i < 200; ++i) {
    const Complex centre(between(-4, 6), between(9, 11));
    const Profile profile = [=](Complex place) { return bubble(place - centre, 4); };
    const double held = spins(20, 32, true, 0, profile).verdict().raw;
    const Verdict verdict = verdict_with(spins(20, 32, false, between(0, 0.15), profile), kGuessed);
    cut.add(verdict, held);
    if (std::abs(held + 0.5) < 0.2) {
      EXPECT_TRUE(reason_of(verdict).ends_with("check --boundary")) << reason_of(verdict);
    }
  }
  EXPECT_GT(cut.wrong, 10);
}

TEST_F(Doubts, AGuessThatFitsOrChangesNothingIsTrusted) {
  for (const FieldKind kind : {FieldKind::o3, FieldKind::cpn}) {
    const Recipe recipe{.kind = kind, .side = 32, .count = 200, .noise = 0.1F};
    const Fields fields = generated(recipe);
    Score score;
    for (const Verdict& verdict :
         verdicts_of(cpu_workers(1), fields.lattice, fields.values, {}, kGuessed)) {
      score.add(verdict, recipe.charge(score.fields));
    }
    EXPECT_TRUE(score.keeps_trust()) << score.trusted;
  }
  const Fields tilted = spins(24, 24, false, 0, [](Complex place) {
    return bubble(place - Complex(12, 12), 4) + 0.03 * (place.real() - 12);
  });
  EXPECT_EQ(reason_of(verdict_with(tilted, kGuessed)), "ok");
}

TEST_F(Doubts, ATorusThatIsReadAsAFilmNamesTheFlag) {
  Fields field = skyrmion(20, 20, 0.7, 9, 5);
  field.lattice.open = true;
  EXPECT_EQ(field.verdict().doubt, Doubt::open_edge);
  EXPECT_FALSE(field.verdict().blames_boundary);
  EXPECT_TRUE(verdict_with(field, kGuessed).blames_boundary);
}

TEST_F(Doubts, ACoreBetweenTheSitesIsDoubtedAndAResolvedOneIsNot) {
  const auto lump = [&](double size, double sigma) {
    const Complex centre(between(15, 16), between(15, 16));
    return spins(32, 32, false, sigma, [=](Complex place) {
      const Complex r = place - centre;
      return size / std::conj(r) * std::max(1 - std::norm(r) / 200, 0.0);
    });
  };
  Score tiny;
  Score resolved;
  for (int i = 0; i < 200; ++i) {
    tiny.add(lump(between(0.35, 0.8), between(0, 0.05)).verdict(), -1);
    resolved.add(lump(between(1.5, 4), between(0, 0.15)).verdict(), -1);
  }
  EXPECT_GT(tiny.wrong, 50);
  EXPECT_TRUE(resolved.keeps_trust()) << resolved.trusted;
}

TEST_F(Doubts, ResolvedSkyrmionsDoNotHideACoreBetweenTheSites) {
  Score score;
  for (int i = 0; i < 50; ++i) {
    const Complex core(between(10, 11), between(10, 11));
    const Profile profile = [=](Complex place) {
      const Complex r = place - core;
      return 0.35 / std::conj(r) * std::max(1 - std::norm(r) / 80, 0.0) +
             bubble(place - Complex(32, 12), 4) + bubble(place - Complex(20, 32), 3);
    };
    score.add(spins(48, 48, false, between(0, 0.1), profile).verdict(), -3);
  }
  EXPECT_GT(score.wrong, 30);
}

TEST_F(Doubts, ADiracPointBetweenTheSitesIsDoubted) {
  const auto band = [&](int side, double mass) {
    const double shift = between(0.1, 0.9);
    Fields field = field_of({FieldKind::o3, 3, side, side}, [=](int x, int y) {
      const double kx = 2 * kPi * (x + shift) / side;
      const double ky = 2 * kPi * (y + 0.5) / side;
      return std::vector{std::sin(kx), std::sin(ky), mass + std::cos(kx) + std::cos(ky)};
    });
    normalize_fields(cpu_workers(1), field.lattice, field.values);
    return field.verdict();
  };
  const double chern = band(40, 1).raw;
  EXPECT_NEAR(std::abs(chern), 1, 1e-5);
  Score closing;
  Score gapped;
  for (int side = 12; side < 60; ++side) {
    closing.add(band(side, 2 - between(0, 0.03)), chern);
    gapped.add(band(side, 1), chern);
  }
  EXPECT_GT(closing.wrong, 5);
  EXPECT_EQ(gapped.trusted, gapped.fields);
}

TEST_F(Doubts, NoiseThatChangesAGeneratedChargeIsDoubted) {
  for (const FieldKind kind : {FieldKind::o3, FieldKind::u1}) {
    const Recipe recipe{.kind = kind, .side = 32, .count = 600, .noise = 0.4F};
    Score score;
    for (const Verdict& verdict : generated(recipe).verdicts())
      score.add(verdict, recipe.charge(score.fields));
    EXPECT_GT(score.wrong, 20);
  }
}

TEST_F(Doubts, JumpsAndKinksDoNotExcuseThemselves) {
  const auto verdict_on = [&](int sites, double sigma, const std::function<double(double)>& angle) {
    std::vector<double> angles(sites);
    for (int i = 0; i < sites; ++i) angles[i] = angle(i) + noise(sigma);
    const FieldBatch batch = batch_of({ring_of_angles(angles)});
    return verdicts_of(cpu_workers(1), batch.fields.lattice(), batch.values).front();
  };
  Score unresolved;
  Score resolved;
  for (int i = 0; i < 300; ++i) {
    const int sites = 32 << i % 3;
    const double centre = between(15, 16);
    const auto kink = [=](double width) {
      return [=](double x) { return 4 * std::atan(std::exp((x - centre) / width)); };
    };
    const int charge = 1 + i % 4;
    const auto in_units_of_pi = [=](double x) {
      return std::fmod(2 * charge * (x + centre) / sites, 2);
    };
    unresolved.add(verdict_on(sites, 0.02, kink(between(0.25, 0.5))), 1);
    unresolved.add(verdict_on(sites, 0.02, in_units_of_pi), charge);
    resolved.add(verdict_on(sites, between(0, 0.1), kink(between(1, 3))), 1);
  }
  EXPECT_GT(unresolved.wrong, 500);
  EXPECT_TRUE(resolved.keeps_trust()) << resolved.trusted;
}

TEST_F(Doubts, AnXyVortexCountsInAFilmAndIsDoubtedOnAGuessedTorus) {
  const auto vortex = [](Complex core, bool open) {
    return field_of({*kind_named("xy"), 2, 12, 16, open}, [=](int x, int y) {
      const Complex r = Complex(x, y) - core;
      return r == 0.0 ? std::vector(2, 0.0) : std::vector{r.real() / abs(r), r.imag() / abs(r)};
    });
  };
  EXPECT_EQ(vortex({5.5, 6.02}, true).verdict().raw, 1);
  EXPECT_EQ(reason_of(vortex({5.5, 6.02}, true).verdict()), "ok");
  EXPECT_EQ(vortex({5.5, 0.02}, true).verdict().doubt, Doubt::open_edge);
  EXPECT_EQ(vortex({5, 6}, true).verdict().doubt, Doubt::open_edge);
  EXPECT_EQ(verdict_with(vortex({5.5, 6.5}, false), kGuessed).doubt, Doubt::edges_differ);
}

TEST(DoubtSummary, CountsByCauseAndWarnsOfBias) {
  EXPECT_EQ(summary_of_doubts({{}, {}}), "");
  const std::string text =
      summary_of_doubts({{.doubt = Doubt::large_step},
                         {},
                         {.doubt = Doubt::unresolved_core},
                         {.doubt = Doubt::open_edge, .blames_boundary = true}});
  for (const char* part : {"Doubted 3 of 4", "2 for noise", "1 for a guessed boundary", "biases"})
    EXPECT_NE(text.find(part), std::string::npos) << text;
}

}  // namespace
}  // namespace winding::test
